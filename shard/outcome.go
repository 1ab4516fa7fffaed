package shard

import (
	"errors"

	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// Outcome is how a request ended.
type Outcome struct {
	// Cause is zero for success. Otherwise Body says what went wrong.
	Cause wire.Cause
	Body  []byte
	// Region is where it ended. With [wire.Unavailable] it is where to try next, if that is known.
	Region region.Key
}

// NewOutcome returns the outcome of a request that ended in a region with a reply or an error.
func NewOutcome(at region.Key, reply []byte, err error) Outcome {
	if err == nil {
		return Outcome{Body: reply, Region: at}
	}
	outcome := Outcome{Cause: wire.Failed, Body: []byte(err.Error()), Region: at}
	if refusal, ok := errors.AsType[*wire.Refusal](err); ok {
		outcome.Cause = refusal.Cause
	}
	return outcome
}

// Err returns the refusal, or nil for success.
func (o Outcome) Err() error {
	if o.Cause == 0 {
		return nil
	}
	return &wire.Refusal{Cause: o.Cause, Detail: string(o.Body)}
}

// Encode appends the outcome's binary form.
func (o Outcome) Encode(w *wire.Writer) {
	w.Byte(byte(o.Cause))
	w.Bytes(o.Body)
	w.Key(o.Region)
}

// DecodeOutcome reverses [Outcome.Encode].
func DecodeOutcome(r *wire.Reader) Outcome {
	return Outcome{Cause: wire.Cause(r.Byte()), Body: r.Bytes(), Region: r.Key()}
}
