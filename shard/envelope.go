package shard

import (
	"fmt"

	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// Envelope is one batch from one region to another. It may be lost, repeated, delayed or reordered.
type Envelope struct {
	// To is where the caller must take it.
	To, from region.Key
	// Optional is set if the envelope is no reason to make a region. If storage has none, send [Envelope.Bounce].
	Optional bool
	// generation and timeline are the sender's. An envelope with others may speak of commits that have been undone.
	generation, timeline uint64
	// stamp is at least that of every commit that the envelope speaks of.
	stamp uint64
	// tick is the last that the sender ran. A receiver that is about to run it does so first, or would see the future.
	tick int64

	// parcels are encoded, and are numbered from first in the sender's stream to this receiver.
	stream, first uint64
	parcels       []byte
	// floor is the last number that the sender has seen acknowledged. closes says that no other will follow it.
	floor  uint64
	closes bool
	// ack is the last parcel in the opposite direction whose effect the sender has committed.
	ack cursor
	// ended is a stream in the opposite direction from which the sender will take nothing more, or 0.
	ended uint64

	// ghosts replaces what the sender showed before, if shown is higher than it was then.
	shown  edition
	ghosts []byte
	// wantsGhosts asks for the receiver's ghosts in return. seen acknowledges them.
	wantsGhosts bool
	seen        edition
	// vacant says that the envelope stands in for a region that is not stored, to which seen was sent.
	vacant bool
}

// edition orders the ghosts that a region sends, across its owners and incarnations. The zero edition is none.
type edition struct{ epoch, count uint64 }

func (s edition) after(other edition) bool {
	return s.epoch > other.epoch || s.epoch == other.epoch && s.count > other.count
}

// Bounce returns the answer, if one is needed, to an optional envelope whose region is not stored. Storage must have
// been read after the envelope was made, and stamp must be at least that of the region's retirement, if it had one.
func (e *Envelope) Bounce(stamp uint64) (_ Envelope, needed bool) {
	return Envelope{
		To: e.from, from: e.To, Optional: true, generation: e.generation, timeline: e.timeline,
		stamp: stamp, seen: e.shown, vacant: true,
	}, e.shown != edition{}
}

// Size returns the bytes that the envelope carries.
func (e *Envelope) Size() int { return len(e.parcels) + len(e.ghosts) }

// Encode returns the envelope's binary form.
func (e *Envelope) Encode() []byte {
	w := make(wire.Writer, 0, 128+e.Size())
	w.Byte(wire.EnvelopeVersion)
	w.Key(e.from)
	w.Key(e.To)
	for _, n := range []uint64{
		e.generation, e.timeline, e.stamp, e.stream, e.first, e.floor, e.ack.stream, e.ack.number, e.ended,
		e.shown.epoch, e.shown.count, e.seen.epoch, e.seen.count,
	} {
		w.Uint(n)
	}
	w.Int(e.tick)
	for _, flag := range []bool{e.Optional, e.closes, e.wantsGhosts, e.vacant} {
		w.Bool(flag)
	}
	w.Bytes(e.parcels)
	w.Bytes(e.ghosts)
	return w
}

// DecodeEnvelope reverses [Envelope.Encode]. The envelope keeps parts of data.
func DecodeEnvelope(data []byte) (Envelope, error) {
	r := wire.Reader{Rest: data}
	if version := r.Byte(); version != wire.EnvelopeVersion {
		return Envelope{}, fmt.Errorf("envelope has version %d, and this build reads %d", version, wire.EnvelopeVersion)
	}
	e := Envelope{
		from: r.Key(), To: r.Key(), generation: r.Uint(), timeline: r.Uint(), stamp: r.Uint(),
		stream: r.Uint(), first: r.Uint(), floor: r.Uint(), ack: cursor{r.Uint(), r.Uint()}, ended: r.Uint(),
		shown: edition{r.Uint(), r.Uint()}, seen: edition{r.Uint(), r.Uint()},
		tick: r.Int(), Optional: r.Bool(), closes: r.Bool(), wantsGhosts: r.Bool(), vacant: r.Bool(),
		parcels: r.Bytes(), ghosts: r.Bytes(),
	}
	if e.stamp > maxStamp || e.stream > e.stamp {
		return e, wire.ErrMalformed
	}
	return e, r.Err
}
