package main

import (
	"math"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/portable"
	"github.com/worldmesh/worldmesh/world"
)

// Vicsek's self-propelled particles. Each turns to the mean heading of those near it, give or take some noise. With
// little noise they all come to head one way: the means of the two figures then make a vector of length near 1.
var vicsek = world.Plugin{
	Name:       "vicsek",
	Parallel:   true,
	Components: []ecs.Component{headingType},
	Parts: []world.Part{
		world.RandomOrder, vicsekSettings, world.Populate(releaseParticles),
		world.System{
			Name: "align", Query: ecs.All(headingType, ecs.TransformType), Sees: []*world.View{particles}, Batch: align,
		},
		world.DefineFigure("HeadingX", headingType, func(h *Heading) float64 { return h.X }).OnDemand(),
		world.DefineFigure("HeadingZ", headingType, func(h *Heading) float64 { return h.Z }).OnDemand(),
	},
}

// Swarm is the model's settings. Speed is in blocks a tick. A turn errs by up to half of Noise, in radians, either way.
type Swarm struct {
	Particles            int     `codec:",min=0,max=50000000"`
	Radius, Speed, Noise float64 `codec:",min=0"`
}

// Heading has a length of 1.
type Heading struct{ X, Z float64 }

var (
	vicsekSettings = world.DefineSettings(codec.Derive(Swarm{Particles: 400, Radius: 1, Speed: 0.03, Noise: 1}))
	headingType    = ecs.Define("Heading", codec.Derive(Heading{X: 1}))
	particles      = world.DefineView("Particles", ecs.Query{}, world.Show(headingType))
)

func releaseParticles(p *world.Population) error {
	r, h, bounds := p.Rand(), ecs.NewHolder(), p.World().Spec().Bounds
	if bounds == nil {
		return errNoBounds
	}
	for range vicsekSettings.In(p.World()).Particles {
		cell := randomCell(r, bounds)
		sin, cos := portable.Sincos(2 * math.Pi * r.Float64())
		headingType.In(h).Put(Heading{cos, sin})
		at := &ecs.TransformType.In(h).Ensure().Position
		at.X, at.Z = float64(cell.X)+r.Float64(), float64(cell.Z)+r.Float64()
		p.Spawn(h)
	}
	return nil
}

// align rounds each product before it adds, so that every processor gives the same bits.
func align(b world.Batch) {
	s := vicsekSettings.In(b.World())
	headings, places := world.Column(b, headingType), world.Column(b, ecs.TransformType)
	for i := range headings {
		e, own := b.Entity(i), &headings[i]
		x, z := own.X, own.Z
		for _, other := range particles.Near(e, s.Radius) {
			theirs := world.Read(other, headingType)
			x, z = x+theirs.X, z+theirs.Z
		}
		if length := math.Sqrt(float64(x*x) + float64(z*z)); length > 0 {
			sin, cos := portable.Sincos(s.Noise * (e.Rand().Float64() - 0.5))
			*own = Heading{(float64(x*cos) - float64(z*sin)) / length, (float64(x*sin) + float64(z*cos)) / length}
		}
		places[i].Position = places[i].Position.Add(ecs.Vec3{X: own.X, Z: own.Z}.Scale(s.Speed))
	}
}
