package hytale

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/wire/dense"
)

// The game keeps which blocks are solid in its assets, and not with a world. So this goes by parts of their names: a
// block stops nobody if its name has one of Passable, unless it also has one of Solid.
var (
	Passable = []string{
		"Plant_", "Rubble_", "_Torch", "_Candle", "_Ladder", "_Banner", "OpenDoor", "Spawner_Block",
		"Deco_SpiderWeb", "Deco_Rope", "Deco_Fire", "Deco_Coral_Shell",
	}
	Solid = []string{"Plant_Moss_Block", "Plant_Coral_Block", "Plant_Crop_Mushroom_Block", "Plant_Cactus", "Plant_Hay"}
)

func isSolid(name string) bool {
	has := func(part string) bool { return strings.Contains(name, part) }
	return name != "" && (!slices.ContainsFunc(Passable, has) || slices.ContainsFunc(Solid, has))
}

// footing says how good a place is to stand on. Higher is better.
type footing int

const (
	noFooting footing = iota
	underFluid
	onAnyBlock
	onOpenGround
)

// maxSearched is how many columns are searched for open ground, before something worse will do.
const maxSearched = 1024

// SpawnPoint returns the world's own or, if it has none among the wanted columns, the place nearest to the origin that
// is on open ground. Given reports which. A world with nothing to stand on gets the origin, at a height of 64.
func (w *World) SpawnPoint(wanted func(ecs.ChunkPos) bool) (at ecs.Vec3, given bool) {
	at = ecs.Vec3{Y: 64}
	var around ecs.BlockPos
	if point := w.spawn.point; point != nil {
		if around, _ = ecs.BlockAt(*point); wanted(around.Chunk()) && !w.spawn.grounded {
			return *point, true
		}
		at.X, at.Z = point.X, point.Z
	}
	best := noFooting
	for _, s := range w.nearest(around.Chunk(), wanted) {
		column, err := s.read()
		if err != nil { // It is reported when the columns are read.
			continue
		}
		if w.spawn.grounded && s.at == around.Chunk() {
			if y, f := column.standAt(around); f != noFooting {
				return ecs.Vec3{X: at.X, Y: float64(y), Z: at.Z}, true
			}
		}
		if place, f := column.bestPlace(); f > best {
			at, best = ecs.Vec3{X: float64(place.X) + 0.5, Y: float64(place.Y), Z: float64(place.Z) + 0.5}, f
		}
		if best == onOpenGround {
			break
		}
	}
	return at, false
}

func (w *World) nearest(to ecs.ChunkPos, wanted func(ecs.ChunkPos) bool) (slots []slot) {
	distance := func(s slot) int64 {
		x, z := int64(s.at.X-to.X), int64(s.at.Z-to.Z)
		return x*x + z*z
	}
	prune := func() {
		slices.SortStableFunc(slots, func(a, b slot) int { return cmp.Compare(distance(a), distance(b)) })
		slots = slots[:min(len(slots), maxSearched)]
	}
	for s, err := range w.slots(wanted) {
		if err != nil {
			continue
		}
		if slots = append(slots, s); len(slots) == 8*maxSearched {
			prune()
		}
	}
	prune()
	return slots
}

// bestPlace returns where the feet go. Of equal places it takes the nearest to the column's middle, since the map may
// end beside it.
func (c *Column) bestPlace() (place ecs.BlockPos, best footing) {
	var surface dense.Surface
	for level, section := range slices.Backward(c.Sections[:]) {
		if section.Runs != nil {
			surface.Add(int32(level), section.Runs)
		}
	}
	nearest := math.MaxInt
	for i, ground := range &surface.Ground {
		x, z := i%ecs.ChunkSize, i/ecs.ChunkSize
		distance := (x-16)*(x-16) + (z-16)*(z-16)
		if ground.Cell == nil || best == onOpenGround && distance >= nearest {
			continue
		}
		at := c.At.Origin().Add(int32(x), surface.Top[i].Y, int32(z))
		if y, f := c.standBelow(at); f > best || f == best && distance < nearest {
			place, best, nearest = ecs.BlockPos{X: at.X, Y: y, Z: at.Z}, f, distance
		}
	}
	return place, best
}

func (c *Column) standAt(at ecs.BlockPos) (y int32, _ footing) {
	at.Y = columnSections*ecs.ChunkSize - 1
	return c.standBelow(at)
}

// standBelow returns the height of the feet of one who falls from a cell.
func (c *Column) standBelow(at ecs.BlockPos) (y int32, f footing) {
	for f = onOpenGround; at.Y >= 0; at.Y-- {
		runs := c.Sections[at.Section().Y].Runs
		if runs == nil {
			continue
		}
		switch cell := runs.Get(at); {
		case isSolid(cell.Name) && (strings.HasPrefix(cell.Name, "Soil_") || strings.HasPrefix(cell.Name, "Rock_")):
			return at.Y + 1, f
		case isSolid(cell.Name):
			return at.Y + 1, min(f, onAnyBlock)
		case cell.Fluid.Name != "":
			f = underFluid
		case cell.Name != "":
			f = min(f, onAnyBlock)
		}
	}
	return 0, noFooting
}
