package worldfile

import (
	"fmt"
	"slices"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/internal/wire/jsonfile"
	"github.com/worldmesh/worldmesh/world"
)

// Prefab is a prefab file that has been read for a world. It never changes, and may be placed any number of times.
type Prefab struct {
	Warnings []string

	world    *world.World
	name     string
	digest   string
	anchor   ecs.BlockPos
	cells    cells
	palette  []world.Block
	entities []prefabEntity
	// named gives the index of the entity that had a UUID in the file. Of several that had one, it is the first.
	named map[ecs.Ref]int
	// linkedKinds lists the blocks of the palette whose data names an entity.
	linkedKinds []int

	cellSpan, entitySpan span
}

type prefabEntity struct {
	// binary is its holder.
	binary []byte
	// saved holds the UUIDs that the file gives it: that of its document, and that of its UUID component.
	saved [2]ecs.Ref
	// linked is set if it names an entity of the prefab, other than in its UUID component.
	linked bool
	// tier is how many of the prefab's entities it rides on, one upon another.
	tier int
}

// span is the box around some points: no corners, or the lowest and the highest.
type span []ecs.Vec3

func (s *span) include(p ecs.Vec3) {
	if len(*s) == 0 {
		*s = span{p, p}
	}
	low, high := &(*s)[0], &(*s)[1]
	*low = ecs.Vec3{X: min(low.X, p.X), Y: min(low.Y, p.Y), Z: min(low.Z, p.Z)}
	*high = ecs.Vec3{X: max(high.X, p.X), Y: max(high.Y, p.Y), Z: max(high.Z, p.Z)}
}

func corner(p ecs.BlockPos) ecs.Vec3 {
	return ecs.Vec3{X: float64(p.X), Y: float64(p.Y), Z: float64(p.Z)}
}

// blockAt is for whole coordinates that are within the limit.
func blockAt(p ecs.Vec3) ecs.BlockPos {
	return ecs.BlockPos{X: int32(p.X), Y: int32(p.Y), Z: int32(p.Z)}
}

// Entities returns how many entities each placing adds.
func (p *Prefab) Entities() int { return len(p.entities) }

// Tier returns how many of the prefab's entities the nth rides on. In a running world a rider that arrives before its
// mount is set down, so lower tiers must arrive first.
func (p *Prefab) Tier(n int) int { return p.entities[n].tier }

// Cells returns how many blocks and fluids each placing writes, empty ones included.
func (p *Prefab) Cells() int { return p.cells.len() }

// Close frees the disk that a large prefab takes. The garbage collector does so too.
func (p *Prefab) Close() { p.cells.file.Close() }

// Check refuses a place for the anchor that would leave a part of the prefab outside the world.
func (p *Prefab) Check(at ecs.BlockPos) error {
	shift := corner(at).Sub(corner(p.anchor))
	for i, point := range slices.Concat(p.cellSpan, p.entitySpan) {
		point = point.Add(shift)
		err := p.world.CheckPosition(point)
		if err == nil && i < len(p.cellSpan) {
			err = p.world.CheckBlock(&world.Block{At: blockAt(point)})
		}
		if err != nil {
			return jsonfile.Place{File: p.name}.Refuse("", "does not fit at %d,%d,%d: %v", at.X, at.Y, at.Z, err)
		}
	}
	return nil
}

// Place passes the prefab's blocks and entities to emit, with its anchor at a position. Each entity takes its UUID from
// fresh, and whatever named it in the file names it by that. If the prefab does not pass [Prefab.Check], nothing is
// emitted.
func (p *Prefab) Place(at ecs.BlockPos, fresh func() ecs.Ref, emit func(wire.Parcel)) error {
	if err := p.Check(at); err != nil {
		return err
	}
	shift, refs := corner(at).Sub(corner(p.anchor)), make([]ecs.Ref, len(p.entities))
	for i := range refs {
		refs[i] = fresh()
	}
	palette, err := p.renamedPalette(refs)
	if err != nil {
		return fmt.Errorf("placing %s: %w", p.name, err)
	}
	batch := make([]world.Block, 0, min(batchSize, p.cells.len()))
	err = p.cells.inBatches(batchSize, func(cells []cell) {
		batch = batch[:0]
		for _, c := range cells {
			block := palette[c.kind]
			block.At = blockAt(corner(c.at).Add(shift))
			batch = append(batch, block)
		}
		for _, parcel := range engine.Placement(p.world, batch) {
			emit(parcel)
		}
	})
	if err != nil {
		return fmt.Errorf("placing %s: %w", p.name, err)
	}
	for i := range p.entities {
		h, err := p.renamedEntity(i, refs)
		if err != nil {
			return fmt.Errorf("placing %s: %w", p.name, err)
		}
		if t := ecs.TransformType.In(h).Get(); t != nil {
			t.Position = t.Position.Add(shift)
		}
		emit(engine.Arrival(p.world, h, ecs.Spawn))
	}
	return nil
}
