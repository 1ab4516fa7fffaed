// Package export writes and reads the state of a world as JSON Lines: a header, the lines in the order of their keys,
// and a last line that counts them. Nothing in an export depends on how the world was cut.
package export

import (
	"fmt"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/world"
)

// The format that this build writes. It reads this version and earlier ones.
const (
	Format  = "worldmesh-export"
	Version = 1
)

// Header is an export's first line.
type Header struct {
	Format  string
	Version int
	// Tick is the last tick that ran.
	Tick int64

	World    string
	Seed     int64
	TickRate int
	// Map describes the world's edges, as in "torus 0,0 to 512,512".
	Map string
}

var headerCodec = codec.Builder(Header{},
	codec.Field("Format", codec.String, func(h *Header) *string { return &h.Format }).Required(),
	codec.Field("Version", codec.Int, func(h *Header) *int { return &h.Version }, codec.AtLeast(1)).Required(),
	codec.Field("Tick", codec.Long, func(h *Header) *int64 { return &h.Tick }, codec.Range[int64](0, 1<<53)).Required(),
	codec.Field("World", codec.String, func(h *Header) *string { return &h.World }).Required(),
	codec.Field("Seed", codec.Long, func(h *Header) *int64 { return &h.Seed }),
	codec.Field("TickRate", codec.Int, func(h *Header) *int { return &h.TickRate }),
	codec.Field("Map", codec.String, func(h *Header) *string { return &h.Map }).Required(),
)

// footer is an export's last line, without which one cut short at the end of a line would pass for whole.
type footer struct{ Lines int64 }

const footerKey = "End"

var footerCodec = codec.KeyedRequired(footerKey, codec.Builder(footer{},
	codec.Field("Lines", codec.Long, func(f *footer) *int64 { return &f.Lines }).Required(),
))

// HeaderOf returns the header of an export of w after a tick.
func HeaderOf(w *world.World, tick int64) Header {
	spec := w.Spec()
	h := Header{
		Format: Format, Version: Version, Tick: tick,
		World: spec.Name, Seed: spec.Seed, TickRate: spec.TickRate, Map: "unbounded",
	}
	if b := spec.Bounds; b != nil {
		shape := "bounded"
		if spec.Wrap {
			shape = "torus"
		}
		h.Map = fmt.Sprintf("%s %d,%d to %d,%d", shape, b.MinX, b.MinZ, b.MaxX, b.MaxZ)
	}
	return h
}

// Warnings says why resuming in w would not continue the run that was exported. That may be meant, as when
// experiments branch from one state.
func (h Header) Warnings(w *world.World) (warnings []string) {
	const format = "the export was made with %s %d and resumes with %d, so the result will differ from a straight run's"
	spec := w.Spec()
	if h.Seed != spec.Seed {
		warnings = append(warnings, fmt.Sprintf(format, "Seed", h.Seed, spec.Seed))
	}
	if h.TickRate != spec.TickRate {
		warnings = append(warnings, fmt.Sprintf(format, "TickRate", h.TickRate, spec.TickRate))
	}
	return warnings
}
