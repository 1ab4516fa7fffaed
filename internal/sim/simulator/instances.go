package simulator

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/node/instancing"
	"github.com/worldmesh/worldmesh/internal/node/worldrecord"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
)

// This file drives package instancing, as actors/instances.go and actors/madeworlds.go do on a real node.

// making is what a cluster has for the worlds that are made and deleted.
type making struct {
	templates instancing.Templates
	vacancies instancing.Vacancies
	// madeRecords holds their stored records, by the name in storage.
	madeRecords map[string][]byte
	// living has the ID of each process that the others take to be alive.
	living map[string]bool
}

// AddTemplate lets instances of a template be made.
func (c *Cluster) AddTemplate(name string, template instancing.Template) {
	if c.templates == nil {
		c.making = making{templates: instancing.Templates{}, madeRecords: map[string][]byte{}, living: map[string]bool{}}
		c.every(time.Second, c.tendMade)
	}
	c.templates[name] = template
}

// MakeInstance starts one attempt, which any fault may cut short, and calls done with its outcome.
func (c *Cluster) MakeInstance(key string, spec world.InstanceSpec, done func(error)) {
	c.spawn(func(p *process) error { return p.MakeInstance(context.Background(), key, spec) }, done)
}

// DeleteWorld is [Cluster.MakeInstance] for deleting the world with a name or an ID.
func (c *Cluster) DeleteWorld(name string, done func(error)) {
	c.spawn(func(p *process) error { return p.DeleteWorld(context.Background(), name) }, done)
}

// Leftovers returns how many regions, records and rows storage has of worlds that are not open.
func (c *Cluster) Leftovers() (count int) {
	ids, err := c.catalog().MadeWorlds(context.Background())
	c.fail(err)
	for _, key := range c.keys {
		ids = append(ids, key.World)
	}
	for _, name := range c.madeNames() {
		ids = append(ids, c.recordOf(name).ID())
	}
	for _, id := range ids {
		if region.IsMade(id) && c.recordOf(id).OpenID() == "" {
			count++
		}
	}
	return count
}

// MakeInstance and DeleteWorld are what the game's services can ask.
func (p *process) MakeInstance(ctx context.Context, key string, spec world.InstanceSpec) error {
	c := p.cluster
	made, template, err := c.templates.Resolve(key, spec)
	if err != nil {
		return err
	}
	c.lastNetworkID++
	made.ID = region.MadeID(spec.Name, c.lastNetworkID)
	built, err := instancing.Check(engine.WholeGame(c.build), &made, len(c.worlds))
	if err != nil {
		return err
	}
	defer c.tellAll(spec.Name)
	record, err := p.keeper().Begin(ctx, made)
	if errors.Is(err, instancing.ErrFilling) {
		return wire.Refuse(wire.Unavailable, "%v", err)
	} else if err != nil || record.Stage() == worldrecord.Open {
		return err
	}
	config := c.configOf(c.build, 0)
	config.Universe = engine.NewUniverse([]*world.World{built}, nil)
	config.Date = func() time.Time { return time.UnixMicro(int64(record.Clock.Stamp) + 1) }
	firsts, err := firstsOf(config, made.ID, func(emit func(wire.Parcel)) error { return template.Populate(built, emit) })
	if err != nil {
		return wire.Refuse(wire.Failed, "populating world %q: %v", spec.Name, err)
	}
	for _, first := range firsts {
		if err := p.call(func() { c.storeFirst(first) }); err != nil {
			return err
		}
		if err := p.call(func() { c.enter(first) }); err != nil {
			return err
		}
	}
	return p.keeper().Open(ctx, record)
}

func (p *process) DeleteWorld(ctx context.Context, world string) error {
	id, err := p.keeper().Find(ctx, world)
	if err != nil {
		return err
	}
	defer p.cluster.tellAll(region.NameOf(id))
	return p.keeper().Close(ctx, id)
}

func (p *process) keeper() *instancing.Keeper {
	c, storage := p.cluster, processStorage{process: p}
	return &instancing.Keeper{
		Storage: storage, Catalog: storage.catalog(), Shard: c.configOf(c.build, 0), Node: p.id, Now: c.Now, Wake: c.want,
		Alive: func(id string) bool { return c.living[id] },
		Spread: func(n int, do func(int) error) (err error) {
			for i := range n {
				err = cmp.Or(err, do(i))
			}
			return err
		},
	}
}

// tendMade has the nodes read the records, and the leader do its chores. A sweep may still be under way at the next, as
// a former leader's may.
func (c *Cluster) tendMade() bool {
	names := c.madeNames()
	for _, w := range c.worlds {
		names = append(names, w.build.Spec().Name)
	}
	for _, name := range names {
		c.tellAll(name)
	}
	if c.closeEmpty(); c.Leftovers() > 0 {
		c.spawn(func(p *process) error {
			_, err := p.keeper().Sweep(context.Background())
			return cmp.Or(err, p.keeper().FindStrays(context.Background()))
		}, func(err error) {
			if !errors.Is(err, errUnknown) {
				c.fail(err)
			}
		})
	}
	return true
}

// closeEmpty goes by the first world's ticks, so that no time passes while a test has the worlds stand still.
func (c *Cluster) closeEmpty() {
	var open []*worldrecord.Made
	for _, w := range c.Worlds() {
		if w.made != nil {
			open = append(open, w.made)
		}
	}
	now := time.Time{}.Add(time.Duration(c.Tick()) * time.Second / time.Duration(c.clock.Rate))
	for _, id := range c.vacancies.Due(open, c.roster.Players(c.now), now) {
		_ = host{c}.DeleteWorld(context.Background(), id) // It stays due.
	}
}

// recordOf returns the stored record of the world with a name or an ID, or nil.
func (c *Cluster) recordOf(world string) *worldrecord.Record {
	record, err := worldrecord.Read(context.Background(), processStorage{process: &process{cluster: c, safe: true}}, world)
	c.fail(err)
	return record
}

func (c *Cluster) madeNames() (names []string) {
	for _, stored := range slices.Sorted(maps.Keys(c.madeRecords)) {
		names = append(names, stored[len(worldrecord.Prefix):])
	}
	return names
}

// tellAll has every node that gets the word read the record with a name.
func (c *Cluster) tellAll(name string) {
	for node := range nodes {
		c.tell(func() { c.learn(node, name) })
	}
}

// learn has a node host what the record with a name says, and returns that.
func (c *Cluster) learn(node int, name string) *worldrecord.Record {
	record := c.recordOf(name)
	if id := record.OpenID(); id != "" && c.worldOf(region.Key{World: id}) == nil {
		built, err := record.World(engine.WholeGame(c.build))
		if c.fail(err); err == nil {
			w := c.host(built, record.Clock)
			w.made, w.unknown = record.Made, [nodes]bool{true, true, true}
		}
	}
	for _, w := range c.worlds {
		if w.made == nil || w.made.Spec.Name != name {
			continue
		}
		was := !w.unknown[node]
		w.deleted = w.name != record.OpenID()
		w.unknown[node] = w.deleted
		for _, o := range c.owners {
			if was && w.deleted && o.world == w && o.node == node {
				c.After(0, func() { c.input(o, func() { o.Release(true) }) })
			}
		}
	}
	c.worlds = slices.DeleteFunc(slices.Clone(c.worlds), func(w *World) bool { return !slices.Contains(w.unknown[:], false) })
	return record
}

// isFilling reports whether a world's entities do not exist yet, or never did.
func (c *Cluster) isFilling(id string) bool {
	if !region.IsMade(id) {
		return false
	}
	record := c.recordOf(id)
	return record != nil && !record.Populated
}

// stageFor returns that of a region's world, and its stamp, once the node that will take the region has acted on it.
func (c *Cluster) stageFor(key region.Key) (worldrecord.Stage, uint64) {
	if !region.IsMade(key.World) {
		return worldrecord.Open, 0
	}
	return c.learn(nodeOf(key), region.NameOf(key.World)).StageOf(key.World)
}

// mayPlan reports whether the leader would find an owner for a region that the catalog has as awake.
func (c *Cluster) mayPlan(fence shard.Fence) bool {
	if fence.Epoch > 0 || !region.IsMade(fence.Region.World) {
		return true
	}
	record := c.recordOf(fence.Region.World)
	return record != nil && record.Populated
}

// host is the cluster as a service sees it. Each call is a process that takes no time.
type host struct{ *Cluster }

func (h host) MakeInstance(ctx context.Context, key string, spec world.InstanceSpec) error {
	return h.runNow(func(p *process) error { return p.MakeInstance(ctx, key, spec) })
}

func (h host) DeleteWorld(ctx context.Context, world string) error {
	return h.runNow(func(p *process) error { return p.DeleteWorld(ctx, world) })
}
