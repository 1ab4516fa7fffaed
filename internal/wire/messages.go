package wire

import (
	"encoding/binary"
	"slices"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/base/cache"
)

// Messages holds parcels of the kind [Message] end to end, in a fraction of their memory and with no pointers. Each is
// its target, the length of its body in four bytes, and the body. This form never leaves a process.
type Messages struct {
	data  []byte
	count int
}

const messageHeader = len(ecs.Ref{}) + 4

// Len returns the number of messages.
func (ms *Messages) Len() int { return ms.count }

// End returns the offset that the next message will have. That of the first is 0.
func (ms *Messages) End() int { return len(ms.data) }

// Reset forgets the messages, and keeps their memory for the next.
func (ms *Messages) Reset() { ms.data, ms.count = ms.data[:0], 0 }

// Add copies a message.
func (ms *Messages) Add(target *ecs.Ref, body []byte) {
	start := len(ms.data)
	end := start + messageHeader + len(body)
	if end > cap(ms.data) {
		ms.data = slices.Grow(ms.data, max(end-start, start/2))
	}
	ms.data = ms.data[:end]
	ms.count++
	record := ms.data[start:]
	*(*ecs.Ref)(record) = *target
	binary.LittleEndian.PutUint32(record[len(target):], uint32(len(body)))
	copy(record[messageHeader:], body)
}

// Append copies all the messages of another.
func (ms *Messages) Append(other *Messages) {
	ms.data, ms.count = append(ms.data, other.data...), ms.count+other.count
}

// At returns the message at an offset, not a copy, and the offset of the next.
func (ms *Messages) At(offset int) (target *ecs.Ref, body []byte, next int) {
	record := ms.data[offset:]
	end := messageHeader + int(binary.LittleEndian.Uint32(record[len(target):]))
	return (*ecs.Ref)(record), record[messageHeader:end:end], offset + end
}

// Prefetch says that the message at an offset will soon be read or written.
func (ms *Messages) Prefetch(offset int) {
	if offset < cap(ms.data) {
		cache.Prefetch(&ms.data[:offset+1][offset])
	}
}

// Parcels yields each message as a parcel with no address but its Target. Its Body is not a copy.
func (ms *Messages) Parcels(yield func(Parcel) bool) {
	for at := 0; at < ms.End(); {
		target, body, next := ms.At(at)
		if at = next; !yield(Parcel{Kind: Message, Target: *target, Body: body}) {
			return
		}
	}
}
