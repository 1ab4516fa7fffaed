package simulator

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/worldmesh/worldmesh/internal/node/catalog"
	"github.com/worldmesh/worldmesh/internal/node/lookup"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/table"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
)

// This file drives package catalog and the nodes' indexes, as actors/custodian.go does on a real node.

// Omission is a way of making the indexes list too little.
type Omission uint8

const (
	OmitArrivals Omission = iota + 1 // a node lists only what a region had when it was loaded
	OmitSleepers                     // the stored index lists nothing
	OmitOrphans                      // a node drops a region's list as soon as its owner stops
	OmitLeavers                      // a node stops listing an entity for a region as soon as another has it
)

// custodian is the process that has one node's index.
type custodian struct {
	id    string
	index *lookup.Index
}

func (n *custodian) name(subjects []wire.Identity) *lookup.Naming {
	return new(n.index.Naming(n.id, subjects))
}

// custodianAt returns the process that is now at the address of the one with an id.
func (c *Cluster) custodianAt(id string) *custodian { return c.custodians[id[0]-'0'] }

// RestartNode loses a node's index, with the owners whose regions it lists. Only what is in storage survives.
func (c *Cluster) RestartNode(node int) {
	old := c.custodians[node]
	c.replaceCustodian(node)
	for _, o := range slices.Clone(c.owners) {
		if o.custodian == old {
			c.kill(o)
		}
	}
}

func (c *Cluster) replaceCustodian(node int) {
	c.custodians[node] = &custodian{fmt.Sprintf("%d-%d", node, c.serial), lookup.NewIndex()}
}

func (c *Cluster) catalog() catalog.Catalog {
	c.table.Generation = c.generation
	return catalog.Catalog{Table: &c.table}
}

// startCustodians starts a new store's catalog, and the nodes' indexes.
func (c *Cluster) startCustodians() {
	c.fail(c.catalog().MarkBuilt(context.Background(), c.generation))
	for node := range nodes {
		c.RestartNode(node)
	}
	c.every(time.Second, func() bool {
		for _, n := range c.custodians {
			ended, _, err := c.catalog().Succeeded(context.Background(), n.id, n.index.Orphans())
			c.fail(err)
			n.index.Succeeded(ended, c.now)
			n.index.Tidy(c.now)
		}
		return true
	})
}

// enter gives the catalog a region that has just been created.
func (c *Cluster) enter(first *shard.Commit) {
	var sleeper *shard.Sleeper
	var err error
	if first.State == shard.Asleep {
		sleeper, err = shard.InspectSleeper(first.Fence.Region, first.Seq, [][]byte{first.Record})
	}
	c.fail(errors.Join(err, c.catalog().Enter(context.Background(), first.Fence.Region, 0, sleeper, first.WakeAt)))
}

// takeCustody reports whether an owner that has loaded its region may run it. Each owner of a region is listed by
// another node than the last.
func (c *Cluster) takeCustody(o *owner) bool {
	if c.chance(c.Faults.Crash) {
		return false
	}
	o.custodian = c.custodians[(o.node+int(o.fence.Epoch))%nodes]
	o.custodian.index.Hear(c.stampOn(Namings, o.Stamp()))
	o.custodian.index.Open(o.fence, o.Holdings())
	err := c.catalog().Register(context.Background(), o.fence, o.custodian.id)
	if err != nil && !c.Sabotage.any() {
		c.fail(err)
	}
	return true
}

func (c *Cluster) followHoldings(o *owner, ready *shard.Ready) {
	switch c.Sabotage.Omit {
	case OmitArrivals:
		return
	case OmitLeavers:
		for _, other := range c.owners {
			other.custodian.index.Update(other.fence, ready.Listed, nil)
		}
	}
	o.custodian.index.Update(o.fence, ready.Unlisted, ready.Listed)
}

func (c *Cluster) endCustody(o *owner) {
	if o.custodian.index.Close(o.fence); c.Sabotage.Omit == OmitOrphans {
		o.custodian.index.Succeeded([]shard.Fence{o.fence}, time.Unix(0, 0))
		o.custodian.index.Tidy(c.now)
	}
}

// finish follows each commit or check. It tells the catalog of an owner's last commit, unless the owner dies first.
func (c *Cluster) finish(o *owner, last *shard.Commit) {
	if last != nil {
		o.custodian.index.Hear(c.stampOn(Namings, last.Stamp))
	}
	if last == nil || last.State == shard.Running || last.State == shard.Released || o.dead {
		return
	}
	if c.chance(c.Faults.Crash) || !c.isOpenTo(o.fence) {
		c.kill(o)
		return
	}
	if err := c.catalog().Finish(context.Background(), last, nil); !errors.Is(err, catalog.ErrTaken) {
		c.fail(err)
	}
	if c.Sabotage.Omit == OmitSleepers {
		indexes := func(row table.Row) bool { return strings.HasPrefix(row.Key, "i") }
		c.table.SetRows(slices.DeleteFunc(c.table.Rows(), indexes))
	}
}

// wantAwake finds owners for the regions that the catalog says need one.
func (c *Cluster) wantAwake() {
	if c.isRewinding() {
		return
	}
	ctx := context.Background()
	awake, timers, err := c.catalog().Awake(ctx)
	c.fail(err)
	for _, w := range c.worlds {
		if _, ok := timers[w.name]; ok {
			due, err := c.catalog().Due(ctx, w.name, w.Tick())
			c.fail(err)
			awake = append(awake, due...)
		}
	}
	for _, fence := range awake {
		if c.mayPlan(fence) {
			c.want(fence.Region)
		}
	}
}

// checkListed fails the run unless an owner's node lists all that it has just committed. That finds any new way into a
// region which the index does not see, whether or not anything is looking for the entity.
func (c *Cluster) checkListed(o *owner) {
	l := c.logs[o.fence.Region]
	if l == nil || l.contents == nil || l.fence != o.fence || o.dead || o.world == nil || c.Sabotage.any() {
		return
	}
	ids := slices.Clone(l.contents.Residents)
	for _, id := range l.contents.Residents {
		ids = append(ids, wire.Identity{NetworkID: id.NetworkID})
	}
	for i, named := range o.custodian.index.Name(ids) {
		if !slices.Contains(named, o.fence.Region) {
			c.Failf("region %s holds %+v, and its node does not list that", o.fence.Region, ids[i])
		}
	}
}

// Listed returns the regions that any index, in a node or in storage, names for an entity.
func (c *Cluster) Listed(id wire.Identity) (named []region.Key) {
	leads, err := c.catalog().Consult(context.Background(), []wire.Identity{id})
	if c.fail(err); err == nil {
		named = leads.Named[0]
	}
	for _, n := range c.custodians {
		named = append(named, n.index.Name([]wire.Identity{id})[0]...)
	}
	return named
}
