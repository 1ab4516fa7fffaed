// Package actors drives regions, and does their I/O. It belongs to the engine: games import package world instead.
//
// Each region is one Proto.Actor actor around a state machine from package shard. The actor decides nothing: it hands
// the machine what arrives, and stores and sends what the machine makes ready.
//
// Under the real-time clock a [Node] hosts the regions that placement gives it, and answers for the whole cluster:
// [Node.Read] and [Node.Write] reach an entity wherever it is. Under the lockstep clock a node keeps its regions for
// the whole run, and stores nothing.
package actors
