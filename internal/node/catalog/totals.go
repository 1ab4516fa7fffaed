package catalog

import (
	"context"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/table"
	"github.com/worldmesh/worldmesh/world"
)

// Extent is the least box of regions, by column and row, around some. The zero value has none.
type Extent struct {
	// The maxima are one past the last.
	MinX, MinZ, MaxX, MaxZ int32
}

// With returns the extent with one more region. A home has no place, and changes nothing.
func (e Extent) With(id region.ID) Extent {
	if id.IsHome() {
		return e
	}
	x, z := id.Cell()
	return e.Union(Extent{x, z, x + 1, z + 1})
}

// Union returns the extent around two.
func (e Extent) Union(other Extent) Extent {
	switch {
	case e == Extent{}:
		return other
	case other == Extent{}:
		return e
	}
	return Extent{min(e.MinX, other.MinX), min(e.MinZ, other.MinZ), max(e.MaxX, other.MaxX), max(e.MaxZ, other.MaxZ)}
}

// Bounds returns the extent in blocks, within those of its world. It returns nil for none.
func (e Extent) Bounds(spec world.Spec) *world.Bounds {
	if e == (Extent{}) {
		return nil
	}
	at := func(regions int32) int64 { return int64(regions) * int64(spec.RegionChunks) * ecs.ChunkSize }
	b := world.Bounds{MinX: at(e.MinX), MinZ: at(e.MinZ), MaxX: at(e.MaxX), MaxZ: at(e.MaxZ)}
	if limit := spec.Bounds; limit != nil {
		b.MinX, b.MinZ = max(b.MinX, limit.MinX), max(b.MinZ, limit.MinZ)
		b.MaxX, b.MaxZ = min(b.MaxX, limit.MaxX), min(b.MaxZ, limit.MaxZ)
	}
	return &b
}

// Sum is what some sleeping regions add up to.
type Sum struct {
	Regions, Entities int
	// Extent is that of the regions with an entity.
	Extent  Extent
	Figures []byte
}

// Totals follows the [Sum] of a world's sleepers. It keeps one for each group, and reads a group again only when that
// has changed. The zero value is ready for use, by one goroutine at a time.
type Totals struct {
	Sum
	generation uint64
	version    string
	groups     map[string]groupSum
}

type groupSum struct {
	Sum
	version string
}

// Refresh brings the sum up to date. While no region has woken or gone to sleep, that is one read of one row.
func (t *Totals) Refresh(ctx context.Context, c Catalog, w *world.World) error {
	versions := rowVersion + worldName(w.ID())
	found, err := c.Table.Scan(ctx, table.Only(versions))
	if err != nil || found.Generation == t.generation && found.Value(0) == t.version {
		return err
	}
	if found, err = c.Table.Scan(ctx, table.Prefix(versions)); err != nil {
		return err
	}
	if found.Generation != t.generation || t.groups == nil {
		*t = Totals{Sum: t.Sum, generation: found.Generation, version: "unknown", groups: map[string]groupSum{}}
	}
	var sums []Sum
	for _, row := range found.Rows[0] {
		if row.Key == versions {
			continue
		}
		if t.groups[row.Key].version != row.Value {
			sum, err := c.sumGroup(ctx, w, row.Key[len(rowVersion):])
			if err != nil {
				return err
			}
			t.groups[row.Key] = groupSum{sum, row.Value}
		}
		sums = append(sums, t.groups[row.Key].Sum)
	}
	t.Sum, t.version = add(w, sums), found.Value(0)
	return nil
}

func (c Catalog) sumGroup(ctx context.Context, w *world.World, group string) (Sum, error) {
	var sums []Sum
	err := c.each(ctx, rowEntry+group, func(e Entry) {
		sum := Sum{Regions: 1, Entities: e.Entities, Figures: e.Figures}
		if e.Entities > 0 {
			sum.Extent = Extent{}.With(e.Region.ID)
		}
		sums = append(sums, sum)
	})
	return add(w, sums), err
}

func add(w *world.World, sums []Sum) (total Sum) {
	figures := make([][]byte, len(sums))
	for i, sum := range sums {
		total.Regions, total.Entities = total.Regions+sum.Regions, total.Entities+sum.Entities
		total.Extent, figures[i] = total.Extent.Union(sum.Extent), sum.Figures
	}
	total.Figures = engine.MergeFigures(w, figures)
	return total
}
