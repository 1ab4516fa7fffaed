// Package shard is the protocol between regions, as pure state machines with no goroutine, socket, disk or wall
// clock. It belongs to the engine: games import package world instead.
//
// Under the real-time clock a [Region] wraps one world.Patch. Its caller hands it inputs ([Region.Advance],
// [Region.Receive], [Region.Submit], [Region.Read], [Region.Ask], [Region.Located], [Region.Committed]) and then takes
// what is [Ready]: a record to commit, envelopes to send, replies to give. Three rules keep anything from being lost
// or doubled:
//
//   - Fence. A [Commit] lands only if its owner still holds the region's [Fence], and only once.
//   - Commit, then send. A parcel enters the outbox in the commit that records its cause, is sent only afterwards, and
//     is resent until it is acknowledged.
//   - Cursor. The receiver commits a parcel's effect together with its place in the sender's sequence, and
//     acknowledges only afterwards.
//
// Under the lockstep clock nothing is stored, and the same patches exchange the same parcels in counted rounds.
package shard
