package cli

import (
	"fmt"

	"github.com/zeebo/xxh3"

	"github.com/worldmesh/worldmesh/internal/app/worldfile"
	"github.com/worldmesh/worldmesh/internal/engine/lockstep"
	"github.com/worldmesh/worldmesh/internal/export"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

// origin is the state that a run starts from.
type origin struct {
	world    *world.World
	populate lockstep.Population
	tick     int64
	// digest is of the world file, and resumed of the export.
	digest, resumed string
	warnings        []string
}

// load reads the world file, and the export if the run resumes. All bad input is refused here.
func (c *runCommand) load(game *world.Game, regionChunks *int) (*origin, error) {
	overrides := worldfile.Overrides{Seed: c.Seed, Set: c.Set}
	if regionChunks != nil {
		overrides.RegionChunks = *regionChunks
	}
	file, err := worldfile.Load(c.World, game, overrides)
	if err != nil {
		return nil, err
	}
	start := &origin{world: file.World, populate: file.Populate, digest: file.Digest, resumed: "none"}
	start.warnings = file.Warnings
	if c.Resume != "" {
		var parcels packedParcels
		header, err := export.Read(c.Resume, file.World, parcels.add)
		if err != nil {
			return nil, err
		}
		if header.Tick+c.Ticks > maxTick {
			return nil, badUsage("--ticks %d would take the world past tick %d", c.Ticks, int64(maxTick))
		}
		start.populate, start.tick = parcels.yield, header.Tick
		start.resumed = fmt.Sprintf("tick %d, digest %016x", header.Tick, parcels.digest())
		start.warnings = append(start.warnings, header.Warnings(file.World)...)
	}
	return start, nil
}

// packedParcels holds an export that has been read, so that it is parsed once however many passes a run makes.
type packedParcels struct{ pages []wire.Writer }

func (pp *packedParcels) add(p wire.Parcel) {
	const pageSize = 1 << 20
	if n := len(pp.pages); n == 0 || len(pp.pages[n-1]) >= pageSize {
		pp.pages = append(pp.pages, nil)
	}
	pp.pages[len(pp.pages)-1].Parcel(&p)
}

func (pp *packedParcels) yield(to func(wire.Parcel)) error {
	for _, page := range pp.pages {
		for r := (wire.Reader{Rest: page}); len(r.Rest) > 0; {
			to(r.Parcel())
		}
	}
	return nil
}

func (pp *packedParcels) digest() (sum uint64) {
	for _, page := range pp.pages {
		sum = xxh3.HashSeed(page, sum)
	}
	return sum
}
