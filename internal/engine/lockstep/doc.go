// Package lockstep is the clock of "worldmesh run": every region finishes a tick before any begins the next, so the
// result is the same however the world is cut. Nothing is stored. The caller brings the network and the threads.
//
// A [Plan] divides the regions among nodes. Each [Node] is offered the [Population], and then runs a tick at each call
// of [Node.Advance]. A [World] does all that in memory.
//
// Start reading at tick.go, which has a tick from top to bottom. It uses two verbs:
//
//   - work has some regions do a job (region.go), perhaps all at once, and routes what they send (route.go).
//   - exchange is a round (rounds.go): each node sends each other one frame, with all that it has for that node.
//
// The other files each answer one question. How do messages travel? mail.go. Where is an entity? directory.go, or
// failing that seek.go. What does every region know of the whole world? worldwide.go. Which regions need no visit?
// roster.go. Which may put their ticks off? coast.go.
package lockstep
