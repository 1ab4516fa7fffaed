package worldtest

import (
	"cmp"
	"encoding/json"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
)

// Field returns what a field holds at a position inside the world's bounds.
func Field[T world.Number](w *World, f *world.Field[T], at ecs.BlockPos) T {
	w.t.Helper()
	w.beforeLook()
	area := world.Bounds{MinX: int64(at.X), MinZ: int64(at.Z), MaxX: int64(at.X) + 1, MaxZ: int64(at.Z) + 1}
	text, err := engine.ReadField(w.build(), f.Name(), area, 1, func(edit *wire.Edit) ([]byte, error) {
		outcome, err := w.cluster.Do(shard.Order{Edit: *edit})
		return outcome.Body, cmp.Or(err, outcome.Err())
	})
	w.check(err)
	var reply struct{ Values [1]T }
	w.check(json.Unmarshal(text, &reply))
	return reply.Values[0]
}
