package actors

// growStack gives a new goroutine a stack with room for a region's work. Its argument is always 0.
//
// Proto.Actor starts a goroutine whenever an empty mailbox gets a message, which for a region is at most ticks and
// inputs. Left to itself that stack doubles several times, deep in the work, where moving it costs the most.
//
//go:noinline
func growStack(i int) byte {
	if i == 0 {
		return 0
	}
	var room [12 << 10]byte
	return room[i]
}
