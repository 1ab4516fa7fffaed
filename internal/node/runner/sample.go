package runner

import (
	"context"

	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/engine/sample"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

// Sampling asks for some fields of every entity, at the multiples of a number, and at the last tick of a run that has
// an Until. The zero value asks for nothing.
type Sampling struct {
	Every  int64
	Fields []string
}

func (s Sampling) write(w *wire.Writer) {
	w.Int(s.Every)
	w.Count(len(s.Fields))
	for _, path := range s.Fields {
		w.Text(path)
	}
}

// sampler takes the samples that one node has asked for.
type sampler struct {
	every int64
	*sample.Sample
}

// readSampler returns nil for a [Sampling] of nothing.
func readSampler(r *wire.Reader, w *world.World) (*sampler, error) {
	every, paths := r.Int(), make([]string, r.Count())
	for i := range paths {
		paths[i] = r.Text()
	}
	if every <= 0 {
		return nil, nil
	}
	fields, err := sample.Choose(w.Game().Components(), paths)
	return &sampler{every, sample.New(fields)}, err
}

// sample brings a sample of the world to each node that wants one at this tick.
func (d *driver) sample(ctx context.Context, tick int64, last bool) error {
	for node, s := range d.samplers {
		if s == nil || tick%s.every != 0 && (!last || d.run.Until == nil) {
			continue
		}
		s.Table.Reset()
		if err := d.node.Read(func(_ region.ID, patch engine.Patch) { s.Add(patch) }); err != nil {
			return err
		}
		var others pages
		for row := 0; row < s.Table.Rows && node != d.link.self; row++ {
			s.WriteRow(others.last(), row)
		}
		wanted := make([]bool, len(d.samplers))
		wanted[node] = true
		err := others.gather(ctx, d.link, wanted, s.ReadRow)
		if err == nil && node == d.link.self {
			err = d.call(ctx, func() error { return d.run.Sample(tick, &s.Table) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}
