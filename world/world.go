package world

import (
	"fmt"
	"math"
	"sync"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/patch/field"
	"github.com/worldmesh/worldmesh/internal/patch/plane"
	"github.com/worldmesh/worldmesh/internal/patch/seed"
	"github.com/worldmesh/worldmesh/internal/region"
)

// Limits on a [Spec].
const (
	MaxTickRate     = 1000
	MaxRegionChunks = 4096
)

// Spec is what a world file says of the world itself. A zero TickRate, RegionChunks or Reach takes its default: 30, 8
// and 16.
type Spec struct {
	Name         string
	Seed         int64
	TickRate     int
	RegionChunks int
	// Reach is how far an entity sees others: at most one region's width.
	Reach float64
	// Bounds are nil for a world with no edge.
	Bounds *Bounds
	// Wrap joins opposite edges. Without it an entity stops at the edge.
	Wrap       bool
	SpawnPoint ecs.Vec3
	// NoTerrain turns the game's [Terrain] off, as in a world that brings its own map.
	NoTerrain bool
	// Plugins names the plugins that run in this world, along with those that they need. Nil is all of the game's.
	Plugins []string
	// Settings holds JSON, by the name of the plugin that reads it.
	Settings map[string][]byte
}

// World is a game with a map and settings. It holds no entities and never changes, so goroutines may share it.
type World struct {
	game     *Game
	spec     Spec
	settings []any // each a *settingsValue
	dt       float64
	// madeID is "" for a world from a file, and template is "" unless it is an instance.
	madeID, template string
	// layout is the seed of [World.Rand]. It differs from that of everything else only in a made world.
	seed, layout seed.Seed

	edge  Bounds // the bounds, or else the coordinate limit
	x, z  plane.Axis
	width int64 // of a region, in blocks
	// seamSquared is the square of half the shorter way round a torus, or infinite.
	seamSquared float64
	// The neighbour grid has cells of 1<<cellShift blocks, and Reach spans margin of them. Neither depends on the
	// regions' width, so that neighbours come in one order however the world is cut.
	cellShift uint8
	margin    int

	fields field.Plan

	// alone is a universe of this world and no players.
	alone          *Universe
	snapshotMemory sync.Pool
}

// World checks a spec and fills in its defaults. An error is a [*codec.Error] whose Path is the key in a world file.
func (g *Game) World(spec Spec) (*World, error) {
	spec.fill()
	if err := spec.check(); err != nil {
		return nil, err
	}
	g, err := g.only(spec.Plugins)
	if err != nil {
		return nil, err
	}
	settings, err := g.readSettings(spec.Settings)
	if err != nil {
		return nil, err
	}
	w := &World{
		game: g, spec: spec, settings: settings,
		dt: 1 / float64(spec.TickRate), seed: seed.OfWorld(spec.Seed, spec.Name),
		width: int64(spec.RegionChunks) * chunkWidth,
		edge:  Bounds{-MaxCoordinate, -MaxCoordinate, MaxCoordinate + chunkWidth, MaxCoordinate + chunkWidth},
	}
	w.layout = w.seed
	only := []*World{w}
	w.alone = newUniverse(func() []*World { return only }, nil)
	bounded := spec.Bounds != nil
	if bounded {
		w.edge = *spec.Bounds
		w.spec.Bounds = new(w.edge)
	}
	cell := 1
	for cell < chunkWidth && float64(2*cell) < spec.Reach {
		cell *= 2
		w.cellShift++
	}
	w.x = plane.NewAxis(w.edge.MinX, w.edge.MaxX, bounded, spec.Wrap, w.cellShift)
	w.z = plane.NewAxis(w.edge.MinZ, w.edge.MaxZ, bounded, spec.Wrap, w.cellShift)
	w.margin = int(math.Ceil((spec.Reach + float64(max(w.x.Gap, w.z.Gap))) / float64(cell)))
	half := min(w.x.Period, w.z.Period) / 2
	w.seamSquared = half * half
	if err := w.planFields(); err != nil {
		return nil, err
	}
	return w, nil
}

// Spec returns the world's spec, with its defaults filled in. Its bounds and settings are not to be changed.
func (w *World) Spec() Spec { return w.spec }

// Game returns the game that the world runs, which has only the plugins that its spec chose.
func (w *World) Game() *Game { return w.game }

// Reach returns how far an entity sees others.
func (w *World) Reach() float64 { return w.spec.Reach }

// looks reports whether any system or handler sees across borders.
func (w *World) looks() bool {
	return len(w.game.views) > 0 || w.game.blocks.looks() || w.game.fields.looks()
}

func (s *Spec) fill() {
	if s.TickRate == 0 {
		s.TickRate = 30
	}
	if s.RegionChunks == 0 {
		s.RegionChunks = 8
	}
	if s.Reach == 0 {
		s.Reach = 16
	}
}

func badSpec(path, format string, args ...any) error {
	return &codec.Error{Path: path, Cause: fmt.Sprintf(format, args...)}
}

func (s *Spec) check() error {
	switch width := float64(s.RegionChunks) * chunkWidth; {
	case s.Name == "":
		return badSpec("Name", "is required")
	case !region.IsName(s.Name):
		return badSpec("Name",
			`must be up to %d letters and digits, with "_", "-", "." or spaces among them, got %.80q`,
			region.MaxName, s.Name)
	case s.TickRate < 1 || s.TickRate > MaxTickRate:
		return badSpec("TickRate", "must be from 1 to %d, got %d", MaxTickRate, s.TickRate)
	case s.RegionChunks < 1 || s.RegionChunks > MaxRegionChunks:
		return badSpec("RegionChunks", "must be from 1 to %d, got %d", MaxRegionChunks, s.RegionChunks)
	case !(s.Reach > 0 && s.Reach <= width):
		return badSpec("Reach", "must be above 0 and at most a region's width (%g, with RegionChunks %d), got %g",
			width, s.RegionChunks, s.Reach)
	case s.Wrap && s.Bounds == nil:
		return badSpec("Wrap", "needs Bounds, whose edges it joins")
	}
	if err := checkPosition(s.SpawnPoint); err != nil {
		return badSpec("SpawnPoint", "%v", err)
	}
	if s.Bounds == nil {
		return nil
	}
	return s.Bounds.check()
}

func (b *Bounds) check() error {
	names := [...]string{"MinX", "MinZ", "MaxX", "MaxZ"}
	edges := [...]int64{b.MinX, b.MinZ, b.MaxX, b.MaxZ}
	for i, edge := range edges {
		switch path := "Bounds." + names[i]; {
		case edge < -MaxCoordinate || edge > MaxCoordinate:
			return badSpec(path, "must be within %d of the origin, got %d", MaxCoordinate, edge)
		case i >= 2 && edge <= edges[i-2]:
			return badSpec(path, "must be above %s (%d), got %d", names[i-2], edges[i-2], edge)
		}
	}
	return nil
}
