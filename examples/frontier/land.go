package main

import (
	"math"

	"github.com/worldmesh/worldmesh/ecs"
)

// These are the heights of surfaces. The camp is a level clearing round the origin, where four regions meet.
const (
	seaLevel, campLevel, treeLine, snowLine = 16, 18, 38, 45
	campRadius                              = 14
)

// The purposes of chance, beside the widths of noise.
const forPlants, forTrees = 1, 2

func fromCamp(x, z float64) float64 { return math.Sqrt(float64(x*x) + float64(z*z)) }

// height returns the level of the ground.
func (c canvas) height(x, z int32) int32 {
	far := fromCamp(float64(x), float64(z))
	hills := campLevel + float64(11*c.noise(56, x, z)) + float64(4*c.noise(21, x, z)) + c.noise(8, x, z)
	peaks := blend(0, 34+float64(12*c.noise(17, x, z)), c.noise(90, x, z))
	return int32(math.Round(blend(campLevel, hills+peaks, (far-campRadius)/24)))
}

func (c canvas) drawLand() {
	c.blocks.FillLayers(-ecs.ChunkSize, 0, ecs.Cell{Name: "Bedrock"})
	corner := c.at.Origin()
	for i := range int32(ecs.ChunkSize * ecs.ChunkSize) {
		c.drawGround(corner.X+i%ecs.ChunkSize, corner.Z+i/ecs.ChunkSize)
	}
	const crown = 3 // Trees that stand this far outside the chunk reach into it.
	for z := corner.Z - crown; z < corner.Z+ecs.ChunkSize+crown; z++ {
		for x := corner.X - crown; x < corner.X+ecs.ChunkSize+crown; x++ {
			if dice := c.chance(forTrees, x, z); dice < 0.02 && dice < blend(0.002, 0.02, c.noise(40, x, z)) {
				c.drawTree(x, c.height(x, z), z)
			}
		}
	}
	c.drawCamp()
}

func (c canvas) drawGround(x, z int32) {
	y, top, soil := c.height(x, z), "Grass", "Dirt"
	switch {
	case y <= seaLevel+1:
		top, soil = "Sand", "Sand"
	case y >= snowLine:
		top, soil = "Snow", "Snow"
	case y >= treeLine:
		top, soil = "Stone", "Stone"
	}
	c.column("Stone", x, z, 0, y-4)
	c.column(soil, x, z, y-3, y-2)
	c.column(top, x, z, y-1, y-1)
	c.column("Water", x, z, y, seaLevel-1)
	if dice := c.chance(forPlants, x, z); top == "Grass" && dice < 0.1 {
		plants := [...]string{"Plant_Poppy", "Plant_Daisy", "Plant_Iris", "Plant_Grass"}
		c.column(plants[min(int(dice*120), 3)], x, z, y, y)
	}
}

func (c canvas) drawTree(x, y, z int32) {
	if y <= seaLevel+1 || y >= treeLine || fromCamp(float64(x), float64(z)) < campRadius+4 {
		return
	}
	kind := c.chance(forPlants, x, z)
	leaves, tiers := "Leaves", []int32{2, 3, 3, 2, 1}
	if y > campLevel+6 {
		leaves, tiers = "Needles", []int32{3, 2, 1, 2, 1, 1, 0, 0}
	} else if kind < 0.25 {
		leaves = "Blossom"
	}
	trunk := 3 + int32(kind*20)%3
	for up, radius := range tiers {
		for across := -radius; across <= radius; across++ {
			half := int32(math.Sqrt(float64(radius*radius + radius/2 - across*across)))
			c.box(leaves, x-half, y+trunk+int32(up), z+across, x+half, y+trunk+int32(up), z+across)
		}
	}
	c.column("Log", x, z, y, y+trunk+1)
}

// drawCamp builds round the merchant and the gate, who are in world.json.
func (c canvas) drawCamp() {
	const y = campLevel
	for _, path := range [][4]int32{{1, -4, 3, 10}, {-9, -4, 11, -2}, {-9, -9, -4, -4}, {7, -10, 11, -4}} {
		c.box("Gravel", path[0], y-1, path[1], path[2], y-1, path[3])
		c.box("", path[0], y, path[1], path[2], y, path[3])
	}
	// The stall.
	c.box("Planks", -9, y, -9, -4, y+2, -9)
	for _, post := range [][2]int32{{-9, -9}, {-4, -9}, {-9, -5}, {-4, -5}} {
		c.column("Log", post[0], post[1], y, y+2)
	}
	for x := int32(-10); x <= -3; x++ {
		stripe := [...]string{"Canvas", "Awning"}[x&1]
		c.box(stripe, x, y+3, -10, x, y+3, -4)
		c.box(stripe, x, y+4, -8, x, y+4, -6)
	}
	c.column("Lamp", -8, -8, y, y)
	c.drawArch(9, y, -9)
}

// drawArch builds the frame of a gate, which faces along Z.
func (c canvas) drawArch(x, y, z int32) {
	c.box("Masonry", x-2, y, z, x+2, y+4, z)
	c.box("Masonry", x-1, y+5, z, x+1, y+5, z)
	c.box("", x-1, y, z, x+1, y+3, z)
	c.column("Lamp", x-2, z, y+5, y+5)
	c.column("Lamp", x+2, z, y+5, y+5)
}
