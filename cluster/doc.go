// Package cluster is a node's view of the outside: where regions are stored, who else is running, and who is watching.
// It belongs to the engine: games import package world instead.
//
// # Storage
//
// [Storage] is the contract on which safety rests: fenced, atomic commits of a region's log. [OpenRedis] and
// [OpenFile] both keep it. Everything else here decides only how fast the world recovers, and may be lost at any time.
//
// # Membership and placement
//
// [ConnectNATS] reaches a NATS server, which [StartNATS] can embed. [Join] announces a node there. One elected node
// assigns regions to members, and every node reads the result as a [View]. A node asks for a region that is not yet
// planned with [Membership.Want], and gives up all of its own with [Membership.Drain].
//
// # The directory
//
// A [Directory] remembers where an entity was last seen. Its answers are hints, to be checked with the region named.
//
// # Telemetry
//
// [StartTelemetry] sets up one node's traces and metrics from the standard OTEL_* variables.
package cluster
