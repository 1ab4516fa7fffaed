package actors

import (
	"context"
	"slices"
	"strconv"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/node/bulk"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
)

// importCheck looks for a draft's UUIDs in the cluster. The homes are frozen meanwhile, and until the import is over,
// so a UUID that is free stays free, and an offline player stays offline.
type importCheck struct {
	*importJob
	draft   *bulk.Draft
	outcome *bulk.Outcome
	homes   region.HomeSet
	// mayReplace is set if an export may take the place of all that its world holds.
	mayReplace bool
	// overlaps is set once the world is known to have one of the export's entities.
	overlaps atomic.Bool
	// online has the connected players, and visitor is the first of the export's who is in its world.
	online  map[ecs.Ref]bool
	visitor error
	// last is the UUID of the last subject that was decided.
	last ecs.Ref
}

// check decides about each of a draft's UUIDs, and whether its world is to be replaced.
func (try *importCluster) check(draft *bulk.Draft, outcome *bulk.Outcome) error {
	ctx, w := try.live, try.anchor
	c := &importCheck{importJob: try.importJob, draft: draft, outcome: outcome, online: map[ecs.Ref]bool{}}
	err := within(ctx, func(ctx context.Context) (err error) {
		c.homes, err = c.tellHomes(ctx, wire.Freeze)
		return err
	})
	if err == nil && draft.Kind == bulk.Export {
		err = try.Settle()
	}
	if err != nil {
		return err
	}
	c.mayReplace = draft.Kind == bulk.Export && (draft.Replace || draft.Clear)
	for _, player := range c.shard.Universe.Players() {
		c.online[player.UUID] = true
	}
	for subjects, err := range draft.Subjects() {
		if err != nil {
			return wire.Refuse(wire.Failed, "%v", err)
		}
		if err := within(ctx, func(ctx context.Context) error { return c.decide(ctx, subjects) }); err != nil {
			return err
		}
	}
	if draft.Kind != bulk.Export {
		return nil
	}
	return c.decideWorld(ctx, w)
}

// decideWorld has an export replace its world if it may, and is of that world: they share an entity, or the world has
// its name and no entities to tell by.
func (c *importCheck) decideWorld(ctx context.Context, w *hostedWorld) error {
	asleep, err := w.countSleepers(ctx)
	hasEntities := asleep.Entities > 0 ||
		slices.ContainsFunc(w.spreadClock(ctx), func(s shard.Status) bool { return s.Entities > 0 })
	c.outcome.Replaced = c.draft.Clear || c.mayReplace && (c.overlaps.Load() || c.draft.SameName && !hasEntities)
	if c.outcome.Joined = hasEntities && !c.outcome.Replaced; c.visitor != nil && !c.outcome.Replaced {
		return c.visitor
	}
	return retriable(err)
}

// decide admits or refuses each of some subjects.
func (c *importCheck) decide(ctx context.Context, subjects []bulk.Subject) error {
	likeness, err := c.compare(ctx, subjects)
	if err != nil {
		return err
	}
	places, err := c.locate(ctx, subjects, likeness)
	for i := 0; i < len(subjects) && err == nil; i++ {
		if s := subjects[i]; len(s.Player) > 0 {
			err = c.decidePlayer(s, likeness[i], places[i])
		} else {
			err = c.decideEntity(s, places[i])
		}
	}
	return err
}

func (c *importCheck) decideEntity(s bulk.Subject, at region.Key) error {
	switch {
	case c.online[s.Ref]:
		return c.exists(s, "as a player who is online")
	case at == region.Key{}, at.World == c.world && c.mayReplace:
		return nil
	case at.World == c.world:
		return c.exists(s, "in this world, which --replace would replace with the export")
	}
	return c.existsAt(s, at)
}

func (c *importCheck) decidePlayer(s bulk.Subject, likeness wire.Likeness, at region.Key) error {
	again, replace := s.Ref == c.last, c.draft.Replace
	c.last = s.Ref
	switch {
	case c.draft.Kind == bulk.Players && (at != region.Key{} || !replace && (again || likeness != wire.NoSuchPlayer)):
		c.outcome.Refused = append(c.outcome.Refused, bulk.Refusal{Line: s.Line, World: region.NameOf(at.World)})
		return nil
	case likeness == wire.OtherPlayer && !replace:
		return c.exists(s, "as an offline player who differs, and whom --replace would overwrite")
	case at.World == c.world && replace: // Replacing the world sends them home first.
		if c.visitor == nil {
			c.visitor = c.existsAt(s, at)
		}
	case at != region.Key{}:
		return c.existsAt(s, at)
	}
	if c.outcome.Players++; likeness != wire.SamePlayer || again {
		c.draft.Admit(s, c.homes.Of(s.Ref))
	}
	return nil
}

func (c *importCheck) existsAt(s bulk.Subject, at region.Key) error {
	if at.World == "" {
		return c.exists(s, "as an offline player")
	}
	return c.exists(s, "in world "+strconv.Quote(region.NameOf(at.World)))
}

func (c *importCheck) exists(s bulk.Subject, where string) error {
	return wire.Refuse(wire.Exists, "%v: %v exists already, %s", c.draft.Place(s), s.Ref, where)
}

// compare asks the homes about the players among some subjects.
func (c *importCheck) compare(ctx context.Context, subjects []bulk.Subject) ([]wire.Likeness, error) {
	likeness, byHome := make([]wire.Likeness, len(subjects)), map[region.Key][]int{}
	for i, s := range subjects {
		if len(s.Player) > 0 {
			home := c.homes.Of(s.Ref)
			byHome[home] = append(byHome[home], i)
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	for home, asked := range byHome {
		group.Go(func() error {
			batch := wire.Batch{Step: wire.Compare}
			for _, i := range asked {
				batch.Body = subjects[i].AppendPlayer(batch.Body)
			}
			outcome := c.call(ctx, home, batch)
			if outcome.Cause == wire.Absent || outcome.Cause == 0 && len(outcome.Body) != len(asked) {
				return errImportGoesOn
			} else if outcome.Cause != 0 {
				return outcome.Err()
			}
			for n, i := range asked {
				likeness[i] = outcome.Body[n]
			}
			return nil
		})
	}
	return likeness, group.Wait()
}

// locate returns a region that has each subject, or the zero key. It passes over the offline players and, once that can
// change nothing, the entities that only the export's world may have.
func (c *importCheck) locate(
	ctx context.Context, subjects []bulk.Subject, likeness []wire.Likeness,
) ([]region.Key, error) {
	refs := make([]ecs.Ref, len(subjects))
	for i, s := range subjects {
		refs[i] = s.Ref
	}
	elsewhere := func(key region.Key) bool { return key.World != c.world }
	return c.locator.locateAll(ctx, refs, func(i int, leads []region.Key) (region.Key, error) {
		entity := len(subjects[i].Player) == 0
		if likeness[i] != wire.NoSuchPlayer || entity && c.overlaps.Load() && !slices.ContainsFunc(leads, elsewhere) {
			return region.Key{}, nil
		}
		at, err := c.locator.settleOn(ctx, refs[i])
		if entity && at.World == c.world {
			c.overlaps.Store(true)
		}
		return at, err
	})
}
