package actors

import (
	"context"
	"fmt"
	"sync"

	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/shard"
)

// sleepers caches what storage holds of regions that no node runs.
type sleepers struct {
	store *store
	mu    sync.Mutex
	known map[region.Key]sleeper
}

type sleeper struct {
	*shard.Sleeper
	info cluster.Info
}

// read returns those of the listed regions that are still as the list says.
func (s *sleepers) read(ctx context.Context, listed []cluster.Info) map[region.Key]sleeper {
	found := make(map[region.Key]sleeper, len(listed))
	for _, info := range listed {
		key := info.Fence.Region
		s.mu.Lock()
		known := s.known[key]
		s.mu.Unlock()
		if known.info != info {
			log, err := s.store.Read(ctx, key)
			if err != nil || log.Fence.Epoch != info.Fence.Epoch || log.Seq != info.Seq {
				continue
			}
			if known.Sleeper, err = shard.InspectSleeper(key, log.Seq, log.Records); err != nil {
				s.store.trouble("reading a sleeping region", fmt.Errorf("%w: %w", cluster.ErrDamaged, err))
				continue
			}
			known.info = info
			s.mu.Lock()
			s.known[key] = known
			s.mu.Unlock()
		}
		found[key] = known
	}
	return found
}
