// Package field has the two rules that most fields of floats need: spreading and fading. Each is a system to list in a
// plugin's Parts. They use vector instructions where there are any, and give the same bits everywhere.
package field

import (
	"fmt"

	"github.com/worldmesh/worldmesh/world"
)

// Float is what a field must hold to spread or fade.
type Float interface{ float32 | float64 }

// Rate gives a share from 0 to 1 for each tick. It may come from the world's settings.
type Rate func(*world.World) float64

// Fixed returns a rate that is the same in every world.
func Fixed(share float64) Rate { return func(*world.World) float64 { return share } }

func (r Rate) in(w *world.World) float64 {
	share := r(w)
	if !(share >= 0 && share <= 1) {
		panic(fmt.Sprintf("field: a rate is the share that moves in one tick, and must be from 0 to 1, got %v", share))
	}
	return share
}

// Diffuse returns the system "diffuse.NAME". At each tick a cell gives a share of its value, in equal parts, to its
// four neighbours. At an edge that does not wrap it keeps the part that has nowhere to go, so nothing is lost.
func Diffuse[T Float](f *world.Field[T], rate Rate) world.FieldSystem {
	each := func(t world.Tile) {
		part, walls := T(rate.in(t.World())/4), wallsOf(t)
		up, here := f.Row(t, 0, -1), f.Row(t, 0, 0)
		var s stencil[T] // It is set in place: copying a new one for each row costs a tenth of the time.
		for z := range t.Depth {
			down := f.Row(t, 0, z+1)
			s.next, s.here, s.left, s.right, s.up, s.down = f.Next(t, z), here, f.Row(t, -1, z), f.Row(t, 1, z), up, down
			if walls.up && z == 0 {
				s.up = here
			}
			if walls.down && z == t.Depth-1 {
				s.down = here
			}
			if s.spread(part); walls.left || walls.right {
				s.reflect(walls, part)
			}
			up, here = here, down
		}
	}
	return world.FieldSystem{Name: "diffuse." + f.Name(), Writes: []world.AnyField{f}, Margin: 1, Each: each}
}

// Decay returns the system "fade.NAME", which runs after that of [Diffuse]. At each tick a cell goes a share of the way
// to the field's default. One that comes nearer than least goes all the way, which lets a field shrink again.
func Decay[T Float](f *world.Field[T], rate Rate, least T) world.FieldSystem {
	each := func(t world.Tile) {
		keep := T(1 - rate.in(t.World()))
		for z := range t.Depth {
			fade(f.Next(t, z), f.Default(), keep, least)
		}
	}
	// Its name sorts after "diffuse.", which After could not name in a game that has no such system.
	return world.FieldSystem{Name: "fade." + f.Name(), Writes: []world.AnyField{f}, Each: each}
}

// walls says which sides of a tile are edges of the world that do not wrap.
type walls struct{ left, right, up, down bool }

func wallsOf(t world.Tile) walls {
	spec := t.World().Spec()
	if spec.Bounds == nil || spec.Wrap {
		return walls{}
	}
	b, x, z := spec.Bounds, int64(t.X), int64(t.Z)
	return walls{x == b.MinX, x+int64(t.Width) == b.MaxX, z == b.MinZ, z+int64(t.Depth) == b.MaxZ}
}
