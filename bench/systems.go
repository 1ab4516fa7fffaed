package main

import (
	"cmp"
	"math"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/world"
)

// crowdRow compares whole runs of a crowd in one region, on one core and on two.
func (r *runner) crowdRow() row {
	crowd := scene{count: 20_000, width: 256, depth: 256, spawn: boids, nodes: 1}
	best := [...]float64{math.Inf(1), math.Inf(1)}
	for range r.rounds {
		for i := range best {
			r.cores = 1 + i
			seconds, _, _ := r.once(crowd, 100)
			best[i] = min(best[i], seconds)
		}
	}
	r.cores = 0
	speedUp := tickRatio("20,000 boids in one region: one core's time to two's", best[0], best[1], 1.65)
	speedUp.floor = true
	return speedUp
}

var scoreType = ecs.Define("Score", codec.Long)

// eachRow times whole ticks of one region, in this process, whose only system adds to a component of each entity.
func (r *runner) eachRow() row {
	const entities, passes = 16384, 500
	each := row{work: "an Each system that changes one component: ns an entity", target: 8}
	score := func(e world.Entity) { *world.Get(e, scoreType)++ }
	game, err := world.NewGame(world.Plugin{
		Name: "score", Components: []ecs.Component{scoreType},
		Parts: []world.Part{world.System{Name: "score", Query: ecs.All(scoreType), Each: score}},
	})
	var w *world.World
	if err == nil {
		w, err = game.World(world.Spec{Name: "bench"})
	}
	if r.err = cmp.Or(r.err, err); err != nil {
		return each
	}
	patch := engine.NewPatch(w, engine.RegionAt(w, ecs.Vec3{}), engine.PatchConfig{})
	h := ecs.NewHolder(scoreType.With(0), ecs.TransformType.With(ecs.Transform{}))
	for range entities {
		h.Ref = ecs.NewRef()
		_, err := patch.Accept(engine.Arrival(w, h, ecs.Spawn))
		r.err = cmp.Or(r.err, err)
	}
	var tick int64
	each.figure = float64(fastest(func() { tick++; patch.Tick(tick) }, passes)) / entities
	return each
}
