// Package instancing decides how a world is made and deleted while the cluster runs. It reads no clock and starts no
// goroutine: package actors drives it on a real node, and the simulator in tests.
//
// A made world is an instance of a [Template], or else a lasting world. It has an ID that is never used again, and one
// record, which is stored under its name. Each step of its life is one compare-and-set of that record:
//
//  1. [Keeper.Begin] takes the name. The world is filling, and one node stores its regions, which nobody can see.
//  2. [Keeper.Open] starts its clock. Every node hosts it as soon as it has read the record.
//  3. [Keeper.Close] deletes it, and frees the name. So does the death of the node that was filling it.
//
// A region is closed unless the record of its name has its ID and says otherwise. Its next owner then sends the visitors
// back and retires it: see shard/closed.go. That needs no word from anybody, so a crash at any point leaves nothing to
// resume. [Keeper.Sweep] only sees to it that every closed region gets an owner, and at last removes the record.
package instancing
