package shard

import (
	"fmt"

	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// EnvelopeVersion is the version of an envelope's binary form.
const EnvelopeVersion = 1

// Envelope is one batch from one region to another. It may be lost, repeated, delayed or reordered.
type Envelope struct {
	From, To region.Key
	// Generation is the sender's. An envelope from another generation may speak of commits that storage has lost.
	Generation uint64
	// Tick is the last that the sender ran. A receiver that is about to run it does so first, or it would see the future.
	Tick int64

	// Posts holds encoded posts, which are numbered from First in the sender's sequence for this receiver.
	First uint64
	Posts []byte
	// Floor is the last number that the sender has seen acknowledged.
	Floor uint64
	// Ack is the last number in the opposite sequence whose effect the sender has committed.
	Ack uint64

	// Ghosts replaces what the sender showed before, if Shown is higher than it was then.
	Shown  Showing
	Ghosts []byte
	// WantsGhosts asks for the receiver's ghosts in return. Seen acknowledges them.
	WantsGhosts bool
	Seen        Showing
}

// Showing orders the ghosts that a region sends, across its owners. The zero Showing is none.
type Showing struct{ Epoch, Count uint64 }

func (s Showing) after(other Showing) bool {
	return s.Epoch > other.Epoch || s.Epoch == other.Epoch && s.Count > other.Count
}

// Encode returns the envelope's binary form.
func (e *Envelope) Encode() []byte {
	w := make(wire.Writer, 0, 96+len(e.Posts)+len(e.Ghosts))
	w.Byte(EnvelopeVersion)
	w.Key(e.From)
	w.Key(e.To)
	for _, n := range []uint64{
		e.Generation, e.First, e.Floor, e.Ack, e.Shown.Epoch, e.Shown.Count, e.Seen.Epoch, e.Seen.Count,
	} {
		w.Uint(n)
	}
	w.Int(e.Tick)
	w.Bool(e.WantsGhosts)
	w.Bytes(e.Posts)
	w.Bytes(e.Ghosts)
	return w
}

// DecodeEnvelope reverses [Envelope.Encode]. The envelope keeps parts of data.
func DecodeEnvelope(data []byte) (Envelope, error) {
	r := wire.Reader{Rest: data}
	if version := r.Byte(); version != EnvelopeVersion {
		return Envelope{}, fmt.Errorf("envelope has version %d, and this build reads %d", version, EnvelopeVersion)
	}
	e := Envelope{
		From: r.Key(), To: r.Key(), Generation: r.Uint(), First: r.Uint(), Floor: r.Uint(), Ack: r.Uint(),
		Shown: Showing{r.Uint(), r.Uint()}, Seen: Showing{r.Uint(), r.Uint()},
		Tick: r.Int(), WantsGhosts: r.Bool(), Posts: r.Bytes(), Ghosts: r.Bytes(),
	}
	return e, r.Err
}
