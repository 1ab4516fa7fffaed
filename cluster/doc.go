// Package cluster is a node's view of the outside: where regions are stored, who else is running, and who is watching.
// Games do not need it: they are written against package world. Package actors builds a node from it.
//
// # Storing regions
//
// [Storage] is the contract on which safety rests: fenced, atomic commits of a region's log. [OpenRedis] and
// [OpenFile] both keep it, and [InspectRedis] and [InspectFile] open the same stores for reading alone. Everything else
// here decides only how fast the world recovers, and may be lost at any time.
//
// # Joining a cluster
//
// [ConnectNATS] reaches a NATS server, which [StartNATS] can embed. [Join] announces a node there, and
// [Membership.Leave] takes it out.
//
// # Placing regions
//
// One elected node assigns regions to members, and every node reads the result as a [View]. A node asks for a region
// that is not yet planned with [Membership.Want], says what its own cost with [Membership.Report], and gives them all
// up with [Membership.Drain]. An [Area] limits it to a part of the map.
//
// # Finding an entity
//
// A [Directory] remembers where an entity was last seen. Its answers are hints, to be checked with the region named.
//
// # Watching a node
//
// [StartTelemetry] sets up one node's traces and metrics from the standard OTEL_* variables, and [WithTraceIDs] ties
// its log to them.
package cluster
