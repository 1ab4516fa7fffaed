package hytalerig

import (
	"fmt"
	"math"

	"github.com/worldmesh/worldmesh/ecs"
)

// Flat is soil up to a height of 10.
func Flat(at ecs.BlockPos) ecs.Cell {
	if at.Y < 10 {
		return ecs.Cell{Name: "Soil_Grass"}
	}
	return ecs.Cell{}
}

// Land returns the cells of one chunk of hills, with lakes, caves, ores and plants. It has about as many cells and runs
// as a column that the game generates: 120,000 cells, in 10 kB.
func Land(chunk ecs.ChunkPos) func(ecs.BlockPos) ecs.Cell {
	const seaLevel = 114
	var heights [32][32]int32
	for i := range 32 * 32 {
		x, z := float64(int(chunk.X)*32+i%32), float64(int(chunk.Z)*32+i/32)
		heights[i/32][i%32] = int32(118 + 9*math.Sin(x/23)*math.Cos(z/31) + 3*math.Sin((x+2*z)/7))
	}
	return func(at ecs.BlockPos) ecs.Cell {
		height, p := heights[at.Z][at.X], chunk.Origin().Add(at.X, at.Y, at.Z)
		switch lump := hash(p.X/5, p.Y/3, p.Z/4); {
		case at.Y > height && at.Y <= seaLevel:
			return ecs.Cell{Fluid: ecs.Fluid{Name: "Water_Source", Level: 1}}
		case at.Y == height+1 && hash(p.X, 0, p.Z)%4 == 0:
			return ecs.Cell{Name: "Plant_Grass_Sharp", Rotation: int32(hash(p.X, 1, p.Z) % 4)}
		case at.Y > height, at.Y < height-8 && lump%9 == 0:
			return ecs.Cell{}
		case at.Y == height:
			return ecs.Cell{Name: "Soil_Grass"}
		case hash(p.X, p.Y, p.Z)%90 == 0:
			return ecs.Cell{Name: ores[lump%len(ores)]}
		case lump%4 == 0:
			return ecs.Cell{Name: "Rock_Basalt"}
		}
		return ecs.Cell{Name: "Rock_Stone"}
	}
}

var ores = func() (names []string) {
	for i := range 18 {
		names = append(names, fmt.Sprint("Ore_Kind", i))
	}
	return names
}()

func hash(x, y, z int32) int {
	h := uint32(x)*0x9e3779b1 ^ uint32(y)*0x85ebca6b ^ uint32(z)*0xc2b2ae35
	h = (h ^ h>>15) * 0x2c1b3c6d
	return int(h >> 12)
}

// Lands returns so many stored columns of [Land], in a square from the origin. A block of 4 by 4 is repeated.
func Lands(count int) map[ecs.ChunkPos][]byte {
	columns, side := map[ecs.ChunkPos][]byte{}, int(math.Ceil(math.Sqrt(float64(count))))
	for i := range count {
		at := ecs.ChunkPos{X: int32(i % side), Z: int32(i / side)}
		if columns[at] = columns[ecs.ChunkPos{X: at.X % 4, Z: at.Z % 4}]; columns[at] == nil {
			columns[at] = Stored(Column(Land(at)).BSON())
		}
	}
	return columns
}
