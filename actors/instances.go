package actors

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/node/catalog"
	"github.com/worldmesh/worldmesh/internal/node/instancing"
	"github.com/worldmesh/worldmesh/internal/node/worldrecord"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

// This file makes and deletes worlds, as package instancing decides. madeworlds.go follows what any node has done.

// maxFilling is how many worlds a node populates at once. The others wait.
const maxFilling = 16

// Template is what a world is made from while the cluster runs.
type Template = instancing.Template

// MakeInstance makes a world from one of [Config.Templates], and returns once it is open. A name that is taken is
// refused as [wire.Exists], unless it was taken with the same key, which may be empty.
func (n *Node) MakeInstance(ctx context.Context, key string, spec world.InstanceSpec) error {
	return n.instances.MakeInstance(ctx, key, spec)
}

// MakeWorld is [Node.MakeInstance] for a lasting world, which has its template's own name. The UUIDs that the template
// states are kept, so it is refused if the cluster has one of them.
func (n *Node) MakeWorld(ctx context.Context, key string, from Template, stated []ecs.Ref) error {
	spec, err := from.Spec(nil)
	if err != nil {
		return err
	}
	return n.instances.make(ctx, worldrecord.Made{Spec: spec, Key: key}, from, stated)
}

// DeleteWorld deletes an instance or a lasting world, and returns once no request can find it. Its players are then on
// their way back, and its storage soon goes.
func (n *Node) DeleteWorld(ctx context.Context, once Once, world string) error {
	id, err := n.instances.keeper().Find(ctx, world)
	if err != nil && !refusedAs(err, wire.Absent) {
		return retriable(err)
	}
	// A repeat must not take a later world of that name.
	switch first, failed := n.Remember(ctx, once, []byte(id)); {
	case failed != nil:
		return failed
	case len(first) == 0:
		return wire.Refuse(wire.Absent, "there is no world %.100q", world)
	default:
		return n.instances.close(ctx, string(first))
	}
}

// Templates returns the names of [Config.Templates], in order.
func (n *Node) Templates() []string { return slices.Sorted(maps.Keys(n.config.Templates)) }

// instances is a node's part in making and deleting worlds.
type instances struct {
	*parts
	templates instancing.Templates
	slots     *semaphore.Weighted
	imports   *importer
	// filling has the ID of each world that this node is making, from before its record is stored.
	filling sync.Map
}

func newInstances(p *parts, templates map[string]Template) *instances {
	return &instances{parts: p, templates: templates, slots: semaphore.NewWeighted(maxFilling)}
}

func (in *instances) keeper() *instancing.Keeper {
	return &instancing.Keeper{
		Storage: in.store, Catalog: in.store.catalog, Shard: in.shard, Node: in.peers.id, Now: in.time.now,
		Alive: func(node string) bool { return !in.peers.members.Fresh() || in.peers.members.View().Alive(node) },
		Wake:  in.peers.members.Want, Spread: spread,
	}
}

// spread calls do with each number below n, several at once, and returns the first error.
func spread(n int, do func(i int) error) error {
	var group errgroup.Group
	group.SetLimit(sleeperReads)
	for i := range n {
		group.Go(func() error { return do(i) })
	}
	return group.Wait()
}

// MakeInstance and DeleteWorld are what the game's services can ask.
func (in *instances) MakeInstance(ctx context.Context, key string, spec world.InstanceSpec) error {
	made, template, err := in.templates.Resolve(key, spec)
	if err != nil {
		return err
	}
	return in.make(ctx, made, template, nil)
}

func (in *instances) DeleteWorld(ctx context.Context, world string) error {
	id, err := in.keeper().Find(ctx, world)
	if err != nil {
		return retriable(err)
	}
	return in.close(ctx, id)
}

func (in *instances) close(ctx context.Context, id string) error {
	if err := in.keeper().Close(ctx, id); err != nil {
		return retriable(err)
	}
	return in.tellAll(ctx, region.NameOf(id))
}

func (in *instances) make(ctx context.Context, made worldrecord.Made, from Template, stated []ecs.Ref) error {
	if err := in.slots.Acquire(ctx, 1); err != nil {
		return wire.Refuse(wire.Unavailable, "the node is busy making other worlds")
	}
	defer in.slots.Release(1)
	made.ID = region.MadeID(made.Spec.Name, in.shard.NetworkID()) // No two are alike, even after a rewind.
	built, err := instancing.Check(in.shard.Game, &made, len(in.worlds.all()))
	if err != nil {
		return err
	}
	opened := false
	in.filling.Store(made.ID, nil)
	defer func() {
		if in.filling.Delete(made.ID); !opened {
			in.giveUp(made.Spec.Name)
		}
	}()
	record, err := in.begin(ctx, made)
	if err == nil && record.Stage() == worldrecord.Filling {
		err = in.fill(ctx, record, built, from, stated)
	}
	if opened = err == nil; opened {
		return in.start(ctx, record)
	} else if refusedAs(err, wire.Exists) { // The caller may go on to use the world that has the name.
		_ = in.tellAll(ctx, made.Spec.Name)
	}
	return retriable(err)
}

// begin takes a world's name. If another is being made under it, it waits to see what comes of that.
func (in *instances) begin(ctx context.Context, made worldrecord.Made) (*worldrecord.Record, error) {
	for r := (retry{}); ; {
		record, err := in.keeper().Begin(ctx, made)
		if !errors.Is(err, instancing.ErrFilling) {
			return record, err
		}
		if !r.again(ctx, in.life) {
			return nil, wire.Refuse(wire.Unavailable, "a world named %q is still being made", made.Spec.Name)
		}
	}
}

// fill stores a world's regions, and opens it.
func (in *instances) fill(
	ctx context.Context, record *worldrecord.Record, built *world.World, from Template, stated []ecs.Ref,
) error {
	claims := instancing.Claims{Refs: slices.Clip(stated)}
	w := newMadeWorld(in.parts, record, built)
	w.contents = func(emit func(wire.Parcel)) error { return from.Populate(built, claims.Gather(built, emit)) }
	defer w.end()
	defer context.AfterFunc(ctx, w.end)()
	if err := w.populate(); err != nil {
		return err
	}
	return in.imports.claim(ctx, claims.Refs, func(ctx context.Context) error { return in.keeper().Open(ctx, record) })
}

// start has every node host a world that has opened, and its regions run without waiting for the leader to list them.
func (in *instances) start(ctx context.Context, record *worldrecord.Record) error {
	if err := in.tellAll(ctx, record.Name); err != nil {
		return err
	}
	_ = in.store.catalog.Each(ctx, record.ID(), func(e catalog.Entry) { // The listing is only later.
		if !e.Asleep {
			in.peers.members.Want(e.Region)
		}
	})
	return nil
}

// giveUp frees the name of a world that this node could not fill. If storage is away, [madeWorlds.tend] does it later.
func (in *instances) giveUp(name string) {
	ctx, cancel := context.WithTimeout(in.life, time.Second)
	defer cancel()
	_, _ = in.made.learn(ctx, name)
}

// tellAll has every node read the record with a name. One that does not answer in time reads it later by itself.
func (in *instances) tellAll(ctx context.Context, name string) error {
	if _, err := in.made.learn(ctx, name); err != nil {
		return retriable(err)
	}
	for range poll[bool](ctx, in.peers, statusLimit, methodWorld, name) {
	}
	return nil
}
