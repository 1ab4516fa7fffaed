package shard

import (
	"time"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// queued is a parcel in a region's inbox or outbox, with what routing it needs.
type queued struct {
	wire.Parcel
	cause
	// origin is the world that the parcel came from, which can return it.
	origin string
	// hops counts the regions that the parcel has been sent to. After the first, hints have proved stale.
	hops uint8
	// gone is set once its target is known to be absent.
	gone bool
	// follow is the Unix time until which the directory wants to hear of the entities inside, or 0.
	follow int64

	// serial orders the parcels that wait in one region, and names their rows. saved is set once there is such a row.
	serial uint64
	saved  bool
	// claim is the UUID that an order must have to itself, while it waits at that UUID's home.
	claim ecs.Ref
	since time.Time
}

// cause is what a parcel inherits from whatever made it.
type cause struct {
	// trace is a W3C traceparent, or empty.
	trace string
	// depth counts the messages that have led to this one with no tick between them.
	depth uint8
}

// ofGame reports whether the parcel is part of the world's state, not of a caller's request.
func (p *queued) ofGame() bool { return p.Kind != wire.Order && p.Kind != wire.Receipt }

// size is roughly the memory that the parcel holds.
func (p *queued) size() int { return len(p.Body) + 200 }

func (p *queued) encode(w *wire.Writer) {
	w.Parcel(&p.Parcel)
	w.Text(p.trace)
	w.Byte(p.depth)
	w.Text(p.origin)
	w.Byte(p.hops)
	w.Bool(p.gone)
	w.Int(p.follow)
}

func decodeQueued(r *wire.Reader) *queued {
	return &queued{
		Parcel: r.Parcel(), cause: cause{trace: r.Text(), depth: r.Byte()},
		origin: r.Text(), hops: r.Byte(), gone: r.Bool(), follow: r.Int(),
	}
}
