package main

import (
	"math"

	"github.com/worldmesh/worldmesh/ecs"
)

// canvas is one chunk of terrain. It ignores whatever is drawn outside it, so each of the chunks that a tree or a
// house stands in can draw all of it.
type canvas struct {
	seed   uint64
	at     ecs.ChunkPos
	blocks *ecs.BlockChunk
}

// box fills from one corner to another, both included. The name "" clears, and "Water" floods.
func (c canvas) box(name string, x0, y0, z0, x1, y1, z1 int32) {
	cell, corner := ecs.Cell{Name: name}, c.at.Origin()
	if name == "Water" {
		cell = ecs.Cell{Fluid: ecs.Fluid{Name: name, Level: 8}}
	}
	for z := max(z0, corner.Z); z <= min(z1, corner.Z+ecs.ChunkSize-1); z++ {
		for x := max(x0, corner.X); x <= min(x1, corner.X+ecs.ChunkSize-1); x++ {
			for y := y0; y <= y1; y++ {
				c.blocks.Set(ecs.BlockPos{X: x, Y: y, Z: z}, cell)
			}
		}
	}
}

func (c canvas) column(name string, x, z, y0, y1 int32) { c.box(name, x, y0, z, x, y1, z) }

// chance returns a number from 0 to 1 that is always the same for one seed, purpose and place.
func (c canvas) chance(purpose uint64, x, z int32) float64 {
	n := (c.seed<<8+purpose)*0x9e3779b97f4a7c15 ^ uint64(uint32(x))<<32 ^ uint64(uint32(z))
	for range 3 {
		n = (n ^ n>>31) * 0xd6e8feb86659fd93
	}
	return float64(n>>11) / (1 << 53)
}

// noise returns a number from -1 to 1 that changes smoothly, over about so many blocks.
func (c canvas) noise(width uint64, x, z int32) float64 {
	u, v := float64(x)/float64(width), float64(z)/float64(width)
	west, north := math.Floor(u), math.Floor(v)
	row := func(z int32) float64 {
		return blend(c.chance(width, int32(west), z), c.chance(width, int32(west)+1, z), u-west)
	}
	return float64(2*blend(row(int32(north)), row(int32(north)+1), v-north)) - 1
}

// blend eases from a to b as t goes from 0 to 1. It rounds each product, so that every processor draws the same land.
func blend(a, b, t float64) float64 {
	t = min(max(t, 0), 1)
	return a + float64((b-a)*t*t*(3-float64(2*t)))
}
