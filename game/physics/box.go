package physics

import "github.com/worldmesh/worldmesh/ecs"

// skin is how far a box may overlap a cell and still only touch it. It is more than rounding moves a coordinate by,
// anywhere in a world.
const skin = 1e-6

// box is a body on its way through the blocks. It moves along one axis at a time, and tests every layer of cells that
// it would enter, so no speed takes it through a wall.
type box struct {
	ground
	// at is the middle of its base.
	at           ecs.Vec3
	half, height float64
}

// contact says along which axes a move was cut short.
type contact struct{ x, y, z bool }

func (c contact) stop(v ecs.Vec3) ecs.Vec3 {
	if c.x {
		v.X = 0
	}
	if c.y {
		v.Y = 0
	}
	if c.z {
		v.Z = 0
	}
	return v
}

// cells returns the lowest and the highest of the cells that the box is in.
func (b *box) cells() (low, high ecs.BlockPos) {
	half := b.half - skin
	return ecs.BlockPos{X: floor(b.at.X - half), Y: floor(b.at.Y + skin), Z: floor(b.at.Z - half)},
		ecs.BlockPos{X: floor(b.at.X + half), Y: floor(b.at.Y + b.height - skin), Z: floor(b.at.Z + half)}
}

// probe reports whether any cell on the upright line through the box's middle is solid, and whether any is a fluid.
func (b *box) probe() (buried, wet bool) {
	at := ecs.BlockPos{X: floor(b.at.X), Y: floor(b.at.Y + skin), Z: floor(b.at.Z)}
	for top := floor(b.at.Y + b.height - skin); at.Y <= top; at.Y++ {
		if block, fluid := b.e.BlockNames(at); block != "" || fluid != "" {
			buried, wet = buried || b.rules.solid(block), wet || b.rules.wet(block, fluid)
		}
	}
	return buried, wet
}

// escape lifts a buried box onto the block that its feet are in, if there is room. Otherwise it waits to be dug out,
// since any other way might lead through a wall.
func (b *box) escape() {
	lifted := *b
	lifted.at.Y = float64(floor(b.at.Y+skin) + 1)
	if buried, _ := lifted.probe(); !buried {
		*b = lifted
	}
}

// move takes the box as far along a way as it can go, up a ledge of at most step if that gets it further.
func (b *box) move(way ecs.Vec3, step float64) (hit contact) {
	hit.y = b.moveY(way.Y)
	climber := *b
	if hit.x, hit.z = b.moveX(way.X), b.moveZ(way.Z); step == 0 || !hit.x && !hit.z {
		return hit
	}
	from := climber.at
	climber.moveY(step)
	above := contact{x: climber.moveX(way.X), z: climber.moveZ(way.Z)}
	above.y = climber.moveY(from.Y - climber.at.Y)
	if above.y && across(climber.at.Sub(from)) > across(b.at.Sub(from))+skin {
		*b = climber
		return above
	}
	return hit
}

func across(way ecs.Vec3) float64 { return length(ecs.Vec3{X: way.X, Z: way.Z}) }

func (b *box) moveX(by float64) (hit bool) {
	if by == 0 {
		return false
	}
	low, high := b.cells()
	b.at.X, hit = slide(b.at.X, floor(b.at.X), by, b.half, b.half, func(x int32) bool {
		low.X, high.X = x, x
		return b.anySolid(low, high)
	})
	return hit
}

func (b *box) moveZ(by float64) (hit bool) {
	if by == 0 {
		return false
	}
	low, high := b.cells()
	b.at.Z, hit = slide(b.at.Z, floor(b.at.Z), by, b.half, b.half, func(z int32) bool {
		low.Z, high.Z = z, z
		return b.anySolid(low, high)
	})
	return hit
}

func (b *box) moveY(by float64) (hit bool) {
	low, high := b.cells()
	in := low.Y
	if by > 0 {
		in = high.Y
	}
	b.at.Y, hit = slide(b.at.Y, in, by, 0, b.height, func(y int32) bool {
		low.Y, high.Y = y, y
		return b.anySolid(low, high)
	})
	return hit
}

// slide moves a coordinate of a box that reaches so far below and above it, up to the first blocked layer of cells past
// the one that it is in. A box that was put partly into a wall so gets no further into it.
func slide(at float64, in int32, by, below, above float64, blocked func(layer int32) bool) (_ float64, hit bool) {
	switch {
	case by > 0:
		for layer := in + 1; float64(layer) < at+above+by; layer++ {
			if blocked(layer) {
				return max(at, float64(layer)-above), true
			}
		}
	case by < 0:
		for layer := in - 1; float64(layer+1) > at-below+by; layer-- {
			if blocked(layer) {
				return min(at, float64(layer+1)+below), true
			}
		}
	}
	return at + by, false
}
