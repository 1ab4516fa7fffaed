package world

import (
	"fmt"
	"math"
	"slices"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/patch/field"
)

const (
	// maxFields is how many fields a world can have.
	maxFields = 64
	// maxFieldName leaves room for the prefixes of the names that are made from those of fields and takes.
	maxFieldName = 48
)

// Number is what a [Field] can hold.
type Number interface {
	~float32 | ~float64 | ~uint8 | ~int32 | ~int64
}

// Field is for what is spread over the ground, such as heat, scent or grass, which would be slow as entities. It has a
// number in each cell of the XZ plane, one to a block, and takes no room far from those that differ from its default.
// Wherever a cell is given as a position, Y is ignored.
//
// Entities read it as it stood at the start of the tick. A [FieldSystem] changes all its cells at once. What entities
// set, add and take lands after that, at any distance, in the order of the senders' UUIDs or in [RandomOrder].
//
// It is a [Part].
type Field[T Number] struct{ untyped }

// AnyField is a [Field] of any type.
type AnyField interface {
	Part
	base() *untyped
}

// untyped is all of a [Field] that does not depend on its type of number.
type untyped struct {
	kind *field.Kind
	view *View
}

// DefineField returns a field that holds def wherever nothing else has been put. Its type and default are stored with
// its cells, so to change either, change its name too. A name has at most 48 characters, and a world at most 64 fields.
func DefineField[T Number](name string, def T) *Field[T] {
	view := DefineView("world.field."+name, ecs.All(asideType)) // which no view ever shows
	return &Field[T]{untyped{field.NewKind(name, field.TypeOf[T](), field.ToBits(def)), view}}
}

func (f *untyped) base() *untyped { return f }

func (f *untyped) register(r *registrar) {
	k, rules := f.kind, &r.game.fields
	if !r.claim("field", k.Name, f) {
		return
	}
	switch rules.all = append(rules.all, f); {
	case len(k.Name) > maxFieldName:
		r.refuse("field name %q must have at most %d characters", k.Name, maxFieldName)
	case !k.Type.Valid(k.Default):
		r.refuse("the default of field %q must be finite, got %s", k.Name, k.Type.Text(k.Default))
	}
}

// Name returns the name that the field was defined with.
func (f *Field[T]) Name() string { return f.kind.Name }

// Default returns what a cell holds until something else is put there.
func (f *Field[T]) Default() T { return field.FromBits[T](f.kind.Default) }

// View returns the view that a [System] or a [Handler] lists in order to call [Field.Get]. It shows no entities.
func (f *Field[T]) View() *View { return f.view }

// Get returns a cell as it stood at the start of the tick, across borders and round a torus. Past the world's bounds
// cells have the default.
//
// It panics if the cell is more than Reach blocks, along X or Z, from where the entity stood at the start of the tick,
// or if the running code has not listed [Field.View]. A [Site] or a [Chunk] reads its own chunk, and no further.
func (f *Field[T]) Get(e Entity, at ecs.BlockPos) T { return field.FromBits[T](f.get(e, at)) }

// Set replaces a cell before the next tick. Outside the world's bounds it does nothing.
func (f *Field[T]) Set(e Entity, at ecs.BlockPos, value T) {
	f.write(e, at, fieldWrite{verb: fieldSet, value: field.ToBits(value)})
}

// Add adds to a cell before the next tick. Outside the world's bounds it does nothing. A sum that T cannot hold is a
// fault, and leaves the cell as it was. To subtract only what is there, use a [Take].
func (f *Field[T]) Add(e Entity, at ecs.BlockPos, amount T) {
	f.write(e, at, fieldWrite{verb: fieldAdd, value: field.ToBits(amount)})
}

func (f *untyped) get(e Entity, at ecs.BlockPos) field.Bits {
	p := e.live().patch
	layer := p.fields.layer(f)
	cell, inside := p.world.fields.Confine(int(at.X), int(at.Z))
	if !f.isNear(e, at) {
		f.checkReach(e, ecs.BlockPos{X: int32(cell.X), Z: int32(cell.Z)})
	}
	if !inside {
		return f.kind.Default
	}
	return layer.At(cell.X, cell.Z)
}

// isNear is a quick test that nearly every read passes. It knows nothing of a torus.
func (f *untyped) isNear(e Entity, at ecs.BlockPos) bool {
	w := e.worker
	if e.index == noRow || !slices.Contains(w.searches.allowed, f.view) {
		return false
	}
	from, reach := w.patch.snapshot.origin(w.rows.Slot(int(e.index))), w.world.spec.Reach
	return from != nil && math.Abs(float64(at.X)-math.Floor(from.X)) <= reach &&
		math.Abs(float64(at.Z)-math.Floor(from.Z)) <= reach
}

// checkReach panics unless the running code may read a cell, which has been wrapped.
func (f *untyped) checkReach(e Entity, at ecs.BlockPos) {
	p, name := e.worker.patch, f.kind.Name
	if e.index == noRow {
		if at.Chunk() != p.blocks.visit.chunk {
			panic(fmt.Sprintf("world: a block or a chunk reads field %q only in its own chunk; "+
				"to look further, use a FieldSystem with a Margin", name))
		}
		return
	}
	if !slices.Contains(e.worker.searches.allowed, f.view) {
		panic(fmt.Sprintf("world: field %q is not declared here; "+
			"list its View() in the system's Sees or the handler's Seeing", name))
	}
	origin := p.snapshot.origin(e.row().Slot())
	if origin == nil {
		e.undoIfOnTrial()
		panic(fmt.Sprintf("world: this entity cannot read field %q, since it had no Transform at the start of the "+
			"tick; read in the next tick, once it has one", name))
	}
	if far := p.world.apart(square(BlockAt(*origin), 1), square(at, 1)); far > p.world.blockReach() {
		e.refuseCell(fmt.Sprintf("field %q at X %d, Z %d", name, at.X, at.Z), at, far)
	}
}

func (f *untyped) notRegistered() string {
	return fmt.Sprintf("world: field %q is not registered; add it to a plugin's Parts", f.kind.Name)
}

func (f *untyped) mustHold(value field.Bits, at ecs.BlockPos) {
	if t := f.kind.Type; !t.Valid(value) {
		panic(fmt.Sprintf("world: field %q was given %s at X %d, Z %d; a value must be finite, "+
			"so look for a division by zero", f.kind.Name, t.Text(value), at.X, at.Z))
	}
}
