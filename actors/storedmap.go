package actors

import (
	"context"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/node/catalog"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/shard"
)

// StoredRegions lists the regions of a world's map that are in storage, awake or asleep.
func (n *Node) StoredRegions(ctx context.Context, world string) (ids []region.ID, _ error) {
	w, err := n.worlds.find(world)
	if err != nil {
		return nil, err
	}
	err = n.store.catalog.Each(ctx, w.ID(), func(e catalog.Entry) {
		if !e.Region.ID.IsHome() {
			ids = append(ids, e.Region.ID)
		}
	})
	if err != nil {
		return nil, retriable(err)
	}
	return ids, nil
}

// StoredSections returns a region's blocks as of its last commit, in their stored form. It wakes nothing.
func (n *Node) StoredSections(ctx context.Context, world string, id region.ID) (map[ecs.SectionPos][]byte, error) {
	w, err := n.worlds.find(world)
	if err != nil {
		return nil, err
	}
	key := region.Key{World: w.ID(), ID: id}
	log, err := n.store.Read(ctx, key)
	if err != nil {
		return nil, retriable(err)
	}
	return shard.InspectSections(key, log.Seq, log.Records)
}
