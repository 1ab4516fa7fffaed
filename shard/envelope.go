package shard

import (
	"fmt"

	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// envelopeVersion is the version of an envelope's binary form.
const envelopeVersion = 1

// Envelope is one batch from one region to another. It may be lost, repeated, delayed or reordered.
type Envelope struct {
	// To is where the caller must take it.
	To, from region.Key
	// generation is the sender's. An envelope from another generation may speak of commits that storage has lost.
	generation uint64
	// tick is the last that the sender ran. A receiver that is about to run it does so first, or would see the future.
	tick int64

	// parcels are encoded, and are numbered from first in the sender's sequence for this receiver.
	first   uint64
	parcels []byte
	// floor is the last number that the sender has seen acknowledged.
	floor uint64
	// ack is the last number in the opposite sequence whose effect the sender has committed.
	ack uint64

	// ghosts replaces what the sender showed before, if shown is higher than it was then.
	shown  edition
	ghosts []byte
	// wantsGhosts asks for the receiver's ghosts in return. seen acknowledges them.
	wantsGhosts bool
	seen        edition
}

// edition orders the ghosts that a region sends, across its owners. The zero edition is none.
type edition struct{ epoch, count uint64 }

func (s edition) after(other edition) bool {
	return s.epoch > other.epoch || s.epoch == other.epoch && s.count > other.count
}

// Size returns the bytes that the envelope carries.
func (e *Envelope) Size() int { return len(e.parcels) + len(e.ghosts) }

// Encode returns the envelope's binary form.
func (e *Envelope) Encode() []byte {
	w := make(wire.Writer, 0, 96+e.Size())
	w.Byte(envelopeVersion)
	w.Key(e.from)
	w.Key(e.To)
	for _, n := range []uint64{
		e.generation, e.first, e.floor, e.ack, e.shown.epoch, e.shown.count, e.seen.epoch, e.seen.count,
	} {
		w.Uint(n)
	}
	w.Int(e.tick)
	w.Bool(e.wantsGhosts)
	w.Bytes(e.parcels)
	w.Bytes(e.ghosts)
	return w
}

// DecodeEnvelope reverses [Envelope.Encode]. The envelope keeps parts of data.
func DecodeEnvelope(data []byte) (Envelope, error) {
	r := wire.Reader{Rest: data}
	if version := r.Byte(); version != envelopeVersion {
		return Envelope{}, fmt.Errorf("envelope has version %d, and this build reads %d", version, envelopeVersion)
	}
	e := Envelope{
		from: r.Key(), To: r.Key(), generation: r.Uint(), first: r.Uint(), floor: r.Uint(), ack: r.Uint(),
		shown: edition{r.Uint(), r.Uint()}, seen: edition{r.Uint(), r.Uint()},
		tick: r.Int(), wantsGhosts: r.Bool(), parcels: r.Bytes(), ghosts: r.Bytes(),
	}
	return e, r.Err
}
