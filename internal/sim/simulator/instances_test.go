package simulator_test

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/sim/simulator"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
)

var instanceSeeds = flag.Uint64("instance-seeds", 5, "how many clusters make and delete instances")

var ghoulType = ecs.Define("Ghoul", world.Empty)

// crypt is a template of three regions, each with a ghoul.
type crypt struct{}

func (crypt) Spec([]byte) (world.Spec, error) {
	return world.Spec{TickRate: 10, RegionChunks: 1, Wrap: true, Bounds: &world.Bounds{MaxX: 96, MaxZ: 32}}, nil
}

func (crypt) Populate(w *world.World, emit func(wire.Parcel)) error {
	for n := range 3 {
		h := ecs.NewHolder(ghoulType.With(struct{}{}), ecs.TransformType.With(ecs.Transform{Position: ecs.Vec3{X: float64(32 * n)}}))
		h.Ref = engine.DeriveRef(w, "ghoul", uint64(n))
		emit(engine.Arrival(w, h, ecs.Spawn))
	}
	return nil
}

// delve is a game in which walkers and players wander among crypts that come and go under a few names. Walkers pay each
// other, and offer coins to ghouls, who take none.
type delve struct {
	calm                           bool
	made, deleted, ejected, asleep int
}

func cryptSpec(n int) world.InstanceSpec {
	return world.InstanceSpec{Template: "crypt", Name: fmt.Sprint("crypt-", n), EmptySeconds: n}
}

func (d *delve) game() *world.Game {
	pay := world.DefineMessage("Pay", world.Empty)
	gain := func(e world.Entity, _ ecs.Ref, _ struct{}) { world.Get(e, walkerType).Coins++ }
	dig := world.DefineService("Dig", codec.Int, world.Empty, func(ctx context.Context, key string, n int) (struct{}, error) {
		return struct{}{}, world.MakeInstance(ctx, key, cryptSpec(n))
	})
	fill := world.DefineService("Fill", codec.String, world.Empty, func(ctx context.Context, _, id string) (struct{}, error) {
		return struct{}{}, world.DeleteWorld(ctx, id)
	})
	act := func(e world.Entity) {
		r, worlds := e.Rand(), e.Universe().Worlds()
		to := worlds[r.IntN(len(worlds))]
		switch roll, coins := r.IntN(60), world.Get(e, walkerType); {
		case d.calm:
		case roll < 10 && to != e.World():
			_ = e.Teleport(to, ecs.Vec3{X: 96 * r.Float64(), Z: 5}) // It is within the bounds.
		case roll == 10:
			e.GoBack()
		case coins == nil:
		case roll == 11 && r.IntN(3) == 0: // The reply must find its caller, wherever the call has had to go.
			coins.Coins--
			dig.Call(e, r.IntN(3))
		case roll == 12 && r.IntN(3) == 0 && e.World().Template() != "":
			fill.Call(e, e.World().ID())
		case roll > 50:
			coins.Coins--
			pay.Send(e, refOf(r.IntN(walkers)), struct{}{})
		case roll > 45:
			coins.Coins--
			pay.Send(e, engine.DeriveRef(to, "ghoul", r.Uint64N(3)), struct{}{})
		}
	}
	return must(world.NewGame(world.Players, world.Plugin{
		Name: "delve", Components: []ecs.Component{walkerType, ghoulType}, Parts: []world.Part{
			pay.Handle(walking, gain), pay.Returned(gain), fill,
			dig.Replied(walking, func(e world.Entity, _ world.Reply[int, struct{}]) { world.Get(e, walkerType).Coins++ }),
			world.System{Name: "act", Query: ecs.All(ecs.TransformType).None(ghoulType), Each: act},
			world.System{Name: "walk", Query: walking, Each: func(e world.Entity) {
				if !d.calm {
					world.Get(e, ecs.TransformType).Position.X += float64(world.Get(e, walkerType).Pace)
				}
			}},
		},
	}))
}

func TestInstancesComeAndGoWithPlayersInThemWhateverFails(t *testing.T) {
	d := &delve{}
	game := d.game()
	for seed := range *instanceSeeds {
		if err := d.run(game, seed); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
	if seeds := int(*instanceSeeds); d.made < seeds || d.deleted < seeds/2 || d.ejected < seeds/2 ||
		d.asleep < 9*seeds {
		t.Errorf("only %d were made and %d deleted by callers, with %d players in them; %d regions slept",
			d.made, d.deleted, d.ejected, d.asleep)
	}
}

func (d *delve) run(game *world.Game, seed uint64) error {
	meadow, populate := newWorld(game, "meadow", 10, 0)
	c := must(simulator.New(meadow, seed, populate))
	c.AddTemplate("crypt", crypt{})
	history := c.KeepHistory()
	sessions := []*simulator.Session{join(c, refOf(walkers)), join(c, refOf(walkers+1)), join(c, refOf(walkers+2))}
	joined := uint64(c.Now().UnixMicro())
	everyone := func(audit *shard.Audit) error { // The audit itself finds a second copy.
		for n := range walkers + len(sessions) {
			if _, ok := audit.Entities[refOf(n)]; !ok {
				return fmt.Errorf("storage has lost entity %d", n)
			}
		}
		return errors.Join(audit.Problems...)
	}
	d.calm, c.Check, c.Faults = false, everyone, storm(c)
	c.Faults.Stall, c.Faults.Haunt, c.Faults.Skew = 0.05*c.Rand.Float64(), 0.02*c.Rand.Float64(), time.Millisecond
	open := 0
	for i := range sessions { // Each player logs out, perhaps in a crypt, and comes back when that may have gone.
		open++
		c.After(time.Duration(c.Rand.Int64N(int64(3*time.Second))), func() {
			sessions[i].Leave(func(shard.Outcome) {
				c.After(time.Duration(c.Rand.Int64N(int64(time.Second))), func() {
					sessions[i] = c.Join(world.PlayerRef{UUID: sessions[i].Ref}, func(outcome shard.Outcome) {
						if open--; outcome.Cause != 0 {
							c.Failf("a login: %v", outcome.Err())
						}
					})
				})
			})
		})
	}
	for range 20 {
		d.makeOrDelete(c, sessions)
		if _ = c.Run(200 * time.Millisecond); c.Rand.IntN(20) == 0 { // An error stays, and is returned below.
			c.RestartNode(c.Rand.IntN(3))
		}
	}

	d.calm, c.Faults = true, simulator.Faults{}
	_ = c.RunUntil("every login has an outcome", 2*time.Minute, func() bool { return open == 0 })
	for range 3 { // These are left alone until they sleep, and are then swept in a storm.
		c.MakeInstance("", world.InstanceSpec{Template: "crypt", Name: fmt.Sprint("tomb-", c.Rand.Uint32())}, func(error) {})
	}
	_ = c.Run(32 * time.Second) // For whatever was frozen, or is late.
	d.asleep, c.Faults = d.asleep+c.Asleep(), storm(c)
	for _, w := range c.Worlds()[1:] {
		c.DeleteWorld(w.Build().ID(), func(error) {})
	}
	_ = c.Run(3 * time.Second)
	c.Faults = simulator.Faults{}
	_ = c.RunUntil("nothing is left of any crypt", 2*time.Minute, func() bool {
		for _, w := range c.Worlds()[1:] {
			c.DeleteWorld(w.Build().ID(), func(error) {})
		}
		return len(c.Worlds()) == 1 && c.Leftovers() == 0
	})
	checkHomecoming(c, sessions)
	return cmp.Or(c.Run(0), history.EachInstant(func(at *simulator.Instant) error {
		contents, err := at.Contents()
		if err != nil || at.Stamp < joined {
			return err
		}
		return everyone(shard.NewAudit(contents))
	}))
}

func (d *delve) makeOrDelete(c *simulator.Cluster, sessions []*simulator.Session) {
	spec := cryptSpec(c.Rand.IntN(3))
	count := func(counter *int) func(error) {
		return func(err error) {
			if err == nil {
				*counter++
			}
		}
	}
	if c.Rand.IntN(3) > 0 {
		c.MakeInstance("", spec, count(&d.made))
		return
	}
	for _, s := range sessions {
		if region.NameOf(s.Region().World) == spec.Name {
			d.ejected++
		}
	}
	c.DeleteWorld(spec.Name, count(&d.deleted))
}

// checkHomecoming checks that the meadow has every walker and coin, and every player that a session still claims.
func checkHomecoming(c *simulator.Cluster, sessions []*simulator.Session) {
	_ = c.PauseAll() // An error stays.
	lines, _ := c.Export()
	var found, coins int64
	for _, walker := range walkersIn(lines) {
		found, coins = found+1, coins+walker.Coins
	}
	audit := c.Audit()
	if found != walkers || coins != 10*found || c.DeadLetters() > 0 || len(audit.Entities) != walkers+len(sessions) {
		c.Failf("%d walkers have %d coins, among %d entities and %d dead letters",
			found, coins, len(audit.Entities), c.DeadLetters())
	}
	for _, s := range sessions { // One whose region was frozen for long has been logged out, and told.
		if at := audit.Entities[s.Ref]; s.Region() != at && len(s.Heard) == 0 {
			c.Failf("a player is in %v, and their session says %v", at, s.Region())
		}
	}
}
