// Package actors drives regions, and does their I/O. Games do not need it: they are written against package world, and
// worldmesh.Main starts their nodes.
//
// Each region is one Proto.Actor actor around a state machine from package shard. The actor hands the machine what
// arrives, and stores and sends what the machine makes ready. What a node does beyond its regions is decided likewise,
// in the packages under internal/node: pause, lookup, broadcast and session. To read the source, begin with start.go,
// which makes a node's parts.
//
// # Running a node
//
// [Start] joins a cluster as a [Node], which hosts the regions that placement gives it and answers for all the others.
// [Node.Stop] saves them, and [Node.Kill] does not. [Node.Status] describes the whole cluster.
//
// # Reading and writing
//
// [Node.Read] and [Node.Write] reach an entity or a block wherever it is, and [Once] makes a write safe to repeat.
// [Node.Entities] and [Node.Export] read a whole world, and [Node.Inject] brings one in.
//
// # Controlling time
//
// [Node.Pause], [Node.Step], [Node.Resume] and [Node.SkipTo] change a world's clock on every node.
//
// # Making worlds
//
// [Node.MakeInstance] and [Node.MakeWorld] add a world to the running cluster, and [Node.DeleteWorld] takes one away.
//
// # Serving players
//
// [Node.Join] brings a player online as a [Session], and a [Subscriber] follows the regions that players look into.
// [Node.StorePlayer], [Node.OfflinePlayer] and [Node.OfflinePlayers] reach those who are in no world.
//
// # Running in lockstep
//
// A [LockstepRun] keeps its regions for the whole run, and stores nothing. Nodes in several processes first find each
// other at a [LockstepMeeting].
package actors
