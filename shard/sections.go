package shard

import (
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// InspectSections returns the sections of blocks in a log whose last commit is seq, as they are stored. It decodes
// nothing.
func InspectSections(key region.Key, seq uint64, records [][]byte) (map[ecs.SectionPos][]byte, error) {
	stored, err := fold(key, seq, records)
	if err != nil {
		return nil, err
	}
	sections := map[ecs.SectionPos][]byte{}
	for name, value := range stored.rows {
		if kind, x, y, z := wire.ReadPlaceKey([]byte(name)); kind == wire.SectionKey {
			sections[ecs.SectionPos{X: x, Y: y, Z: z}] = value
		}
	}
	return sections, nil
}
