package wire

import "github.com/worldmesh/worldmesh/ecs"

// CallForm is the first byte of the body of a Write that carries a [Call], and of the key of its row.
const CallForm = 'x'

// IsCall reports whether the parcel is such a Write.
func (p *Parcel) IsCall() bool { return p.Kind == Write && len(p.Body) > 0 && p.Body[0] == CallForm }

// Call is a request to a service that has had no answer yet.
type Call struct {
	// Key is this call's alone, and the same for all of its attempts.
	Key     ecs.Ref
	Service string
	// From made the call in Tick, after sending Sequence other things in that tick.
	From     ecs.Ref
	Tick     int64
	Sequence uint64
	// Replies is set if the game handles the reply.
	Replies bool
	// Trace is a W3C traceparent, or empty.
	Trace string
	// Request is in binary.
	Request []byte
}

// Encode returns the body of the call's parcel, which is also its row.
func (c *Call) Encode() []byte {
	w := append(make(Writer, 0, 64+len(c.Service)+len(c.Trace)+len(c.Request)), CallForm)
	w.Ref(c.Key)
	w.Text(c.Service)
	w.Ref(c.From)
	w.Int(c.Tick)
	w.Uint(c.Sequence)
	w.Bool(c.Replies)
	w.Text(c.Trace)
	return append(w, c.Request...)
}

// DecodeCall reverses [Call.Encode]. The request is a part of the body.
func DecodeCall(body []byte) (Call, error) {
	r := Reader{Rest: body}
	r.Byte()
	c := Call{
		Key: r.Ref(), Service: r.Text(), From: r.Ref(), Tick: r.Int(), Sequence: r.Uint(), Replies: r.Bool(),
		Trace: r.Text(),
	}
	c.Request = r.Rest
	return c, r.Err
}
