package api

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire/dense"
	"github.com/worldmesh/worldmesh/world"
)

// maxSurfaceSide is the most samples along one region.
const maxSurfaceSide = 1024

func listMap(ctx context.Context, r *request) (reply, error) {
	ids, err := r.node.StoredRegions(ctx, r.PathValue("world"))
	if err != nil {
		return reply{}, err
	}
	regions := make([]struct{ X, Z int32 }, len(ids))
	for i, id := range ids {
		regions[i].X, regions[i].Z = id.Cell()
	}
	return replyValue(map[string]any{"Regions": regions})
}

// surface is a region from above. Each of its lists has a sample for every Step blocks, row by row.
type surface struct {
	Width, Step int
	// Tops and Grounds are places in Names, of which the first is "" for nothing. A top is the highest fluid or block,
	// and a ground the highest block.
	Names         []string
	Tops, Grounds []int
	// Heights are those of the tops, and Depths how far below them the grounds are.
	Heights, Depths []int32

	origin ecs.BlockPos
	places map[string]int
}

func getSurface(ctx context.Context, r *request) (reply, error) {
	w, err := r.world()
	if err != nil {
		return reply{}, err
	}
	width := w.Spec().RegionChunks * ecs.ChunkSize
	x, xErr := strconv.Atoi(r.PathValue("x"))
	z, zErr := strconv.Atoi(r.PathValue("z"))
	if most := world.MaxCoordinate/width + 1; xErr != nil || zErr != nil || min(x, z) < -most || max(x, z) > most {
		return reply{}, badRequest("a region's x and z must be whole numbers, from %d to %d", -most, most)
	}
	least := (width + maxSurfaceSide - 1) / maxSurfaceSide
	step, err := strconv.Atoi(cmp.Or(r.URL.Query().Get("step"), strconv.Itoa(least)))
	if err != nil || step < least || step > width {
		return reply{}, badRequest("the parameter step must be a whole number from %d to %d", least, width)
	}
	sections, err := r.node.StoredSections(ctx, r.PathValue("world"), region.Cell(int32(x), int32(z)))
	if err != nil {
		return reply{}, err
	}
	s := newSurface(ecs.BlockPos{X: int32(x * width), Z: int32(z * width)}, width, step)
	if err := s.addAll(sections); err != nil {
		return reply{}, err
	}
	return replyValue(s)
}

func newSurface(origin ecs.BlockPos, width, step int) *surface {
	side := (width + step - 1) / step
	n := side * side
	return &surface{
		Width: side, Step: step, Names: []string{""}, origin: origin, places: map[string]int{"": 0},
		Tops: make([]int, n), Grounds: make([]int, n), Heights: make([]int32, n), Depths: make([]int32, n),
	}
}

// addAll looks down through each chunk, and reads no section that lies hidden.
func (s *surface) addAll(sections map[ecs.SectionPos][]byte) error {
	order, seen := slices.SortedFunc(maps.Keys(sections), ecs.SectionPos.Compare), new(dense.Surface)
	for i, at := range slices.Backward(order) {
		if !seen.Complete() {
			runs, err := dense.ReadRuns(sections[at])
			if err != nil {
				return err
			}
			seen.Add(at.Y, runs)
		}
		if i == 0 || order[i-1].Chunk() != at.Chunk() {
			s.add(at.Chunk(), seen)
			*seen = dense.Surface{}
		}
	}
	return nil
}

func (s *surface) add(chunk ecs.ChunkPos, seen *dense.Surface) {
	corner := chunk.Origin().Add(-s.origin.X, 0, -s.origin.Z)
	for column, top := range &seen.Top {
		x, z := int(corner.X)+column%ecs.ChunkSize, int(corner.Z)+column/ecs.ChunkSize
		if top.Cell == nil || x%s.Step != 0 || z%s.Step != 0 {
			continue
		}
		i := z/s.Step*s.Width + x/s.Step
		s.Tops[i], s.Heights[i] = s.place(cmp.Or(top.Cell.Fluid.Name, top.Cell.Name)), top.Y
		if ground := seen.Ground[column]; ground.Cell != nil {
			s.Grounds[i], s.Depths[i] = s.place(ground.Cell.Name), top.Y-ground.Y
		}
	}
}

func (s *surface) place(name string) int {
	if _, known := s.places[name]; !known {
		s.places[name], s.Names = len(s.Names), append(s.Names, name)
	}
	return s.places[name]
}
