package actors

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/node/catalog"
	"github.com/worldmesh/worldmesh/internal/node/lookup"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/table"
	"github.com/worldmesh/worldmesh/shard"
)

// This file brings storage to this build's layout, which has a catalog. Each step can be repeated after a crash, and
// made by several nodes at once.

const (
	// bulkCalls is how many calls to storage a job over many regions makes at once. They share transactions.
	bulkCalls = 2048
	// upgrader is the owner of the regions that were running when the catalog was built. No node has that ID.
	upgrader = "upgrade"
)

// openCatalog finds the store's table, upgrades a store of an earlier layout, and builds the catalog if need be.
func (n *Node) openCatalog(ctx context.Context) error {
	var stored table.Store
	var outdated bool
	if err := n.store.insist("reading the layout", func() (err error) {
		if stored, err = table.Find(ctx, n.store); err == nil {
			outdated, err = stored.Outdated(ctx)
		}
		return err
	}); err != nil {
		return err
	}
	if n.store.catalog = (catalog.Catalog{Table: stored}); outdated {
		// Joining fails while nodes of an earlier build run, and an upgrade under them would stop their worlds.
		self := cluster.Member{Name: n.peers.name, Address: n.peers.mesh.Address(), Draining: true}
		visitor, err := cluster.Join(ctx, n.config.NATS, cluster.JoinConfig{Cluster: n.config.Cluster, Self: self})
		if err != nil {
			return fmt.Errorf("storage needs an upgrade, so every node of an earlier build must stop first: %w", err)
		}
		visitor.Leave()
		n.log.Info("upgrading the layout of storage; earlier builds will no longer open it")
		if err := n.store.insist("upgrading the layout", func() error { return stored.Upgrade(ctx) }); err != nil {
			return err
		}
	}
	return n.store.insist("building the catalog", func() error { return n.store.buildCatalog(ctx) })
}

// buildCatalog enters every stored region that has no entry, unless that has been done.
func (s *store) buildCatalog(ctx context.Context) error {
	built, generation, err := s.catalog.Built(ctx)
	if err != nil || built {
		return err
	}
	stored, err := s.List(ctx)
	if err != nil {
		return err
	}
	for some := range slices.Chunk(stored, bulkCalls) {
		if err := s.enterMissing(ctx, some); err != nil {
			return err
		}
	}
	return s.catalog.MarkBuilt(ctx, generation)
}

func (s *store) enterMissing(ctx context.Context, stored []cluster.Info) error {
	keys := make([]region.Key, len(stored))
	for i, info := range stored {
		keys[i] = info.Fence.Region
	}
	entries, _, err := s.catalog.Entries(ctx, keys)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(sleeperReads)
	for i, info := range stored {
		if !entries[i].Exists() {
			group.Go(func() error { return s.enter(ctx, info) })
		}
	}
	return group.Wait()
}

// enter gives a region its entry in the catalog. A damaged one is entered as awake, so that operators hear of it.
func (s *store) enter(ctx context.Context, info cluster.Info) error {
	key := info.Fence.Region
	var sleeper *shard.Sleeper
	switch info.State {
	case shard.Running: // Its owner is not its custodian, so must commit no more.
		_, err := s.Take(ctx, key, upgrader, info.Owner)
		if err != nil && !errors.Is(err, cluster.ErrOwned) && !errors.Is(err, cluster.ErrDamaged) {
			return err
		}
	case shard.Asleep, shard.Retired:
		// What another node stored of a new world has other network ids, so only the log can say what to index.
		switch log, err := s.Read(ctx, key); {
		case errors.Is(err, cluster.ErrDamaged):
		case err != nil:
			return err
		case log.State == shard.Asleep:
			info = log.Info
			sleeper, _ = shard.InspectSleeper(key, log.Seq, log.Records)
		case lookup.InStorage(log.State):
			return nil
		}
	}
	return s.catalog.EnterNew(ctx, info.Fence, sleeper, info.WakeAt)
}
