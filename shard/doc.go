// Package shard is the protocol between regions, as pure state machines with no goroutine, socket, disk or wall
// clock. Games do not need it: they are written against package world. Package actors drives it.
//
// # Running a region in real time
//
// [Load] makes a [Region] from its stored log. Its caller hands it inputs, and after each takes what is [Ready]: a
// record to commit, envelopes to send, replies to give.
//
//   - Time: [Region.Advance], on the world's [Clock].
//   - Other regions: [Region.Receive] takes an [Envelope].
//   - Storage: [Region.Committed] follows each [Commit] or [Check]. [Region.Release] ends with a last commit.
//
// Three rules keep anything from being lost or doubled:
//
//   - Fence. A commit lands only if its owner still holds the region's [Fence], and only once.
//   - Commit, then send. A parcel enters the outbox in the commit that records its cause, is sent only afterwards, and
//     is resent until it is acknowledged.
//   - Cursor. The receiver commits a parcel's effect together with its place in the sender's stream, and
//     acknowledges only afterwards.
//
// A Region is made of two things. Its delivery keeps those rules, with an inbox, a router, an outbox and a saver, each
// in the file of that name. Its role acts on the parcels that stop there: a map region runs a world's patch, a home
// keeps named keys and offline players, and a dormant region minds the data of a world that is not hosted.
//
// Nothing is kept for a peer or a region that is no longer used. stream.go says how two regions forget each other, and
// a region that holds nothing ends with a commit that leaves it [Retired].
//
// # Reading and writing
//
// A request has a [Ticket], and ends in a [Reply]. [Region.Read], [Region.List] and [Region.Export] read. A write is an
// [Order], which [Region.Submit] gives to its keeper. [Login], [Act] and [Logout] make those of players.
//
// # Finding an entity
//
// A region that has lost track of one makes a [Search] ready. Its caller keeps an index of every region's
// [Region.Holdings]. It puts the question to those that the index names, with [Region.Ask] or [Sleeper.Ask], weighs
// the answers in an [Inquiry], and gives the finding to [Region.Located].
//
// # Pausing
//
// A paused clock may have a [Hold]. A [Census] of the regions' [Status] tells when the world has come to rest.
//
// # Filling and checking storage
//
// A [Population] makes a new world's first commits. [Inspect] reads a log without taking its region, and an [Audit]
// of them all finds what is doubled or dangling.
//
// # Running in lockstep
//
// Nothing is stored, and the same parcels are exchanged in counted rounds. A [LockstepWorld] runs a whole world in one
// process, and a [LockstepNode] is one node's part of a run.
package shard
