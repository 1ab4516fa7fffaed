package main

import (
	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/activity"
	"github.com/worldmesh/worldmesh/game/combat"
	"github.com/worldmesh/worldmesh/game/physics"
	"github.com/worldmesh/worldmesh/game/spawner"
	"github.com/worldmesh/worldmesh/game/trade"
	"github.com/worldmesh/worldmesh/world"
)

// beast chases a player whom it sees.
type beast struct {
	// Speed is in blocks a second, Sight in blocks, and Bite in health.
	Speed, Sight, Bite float64
	// Bounty is the coins, and the renown, that its killer gets.
	Bounty int64
	// Guards has it stand still until then. Any other wanders about.
	Guards bool
}

var beastType = ecs.Define("Beast", codec.Derive(beast{}))

var kinds = map[string]struct {
	beast
	width, height, health float64
}{
	"Sheep":    {beast{Speed: 2, Bounty: 1}, 0.9, 1, 20},
	"Wolf":     {beast{Speed: 4.5, Sight: 14, Bite: 6, Bounty: 5}, 0.9, 1, 40},
	"Skeleton": {beast{Speed: 3, Sight: 12, Bite: 8, Bounty: 10, Guards: true}, 0.7, 1.9, 50},
	"Lich":     {beast{Speed: 3.5, Sight: 12, Bite: 20, Bounty: 100, Guards: true}, 1, 2.9, 300},
}

// makeBeast fills in a holder that has a Transform.
func makeBeast(h *ecs.Holder, name string) {
	kind, body := kinds[name], physics.Person
	body.Width, body.Height = kind.width, kind.height
	lookType.In(h).Put(name)
	beastType.In(h).Put(kind.beast)
	physics.BodyType.In(h).Put(body)
	combat.HealthType.In(h).Put(combat.Health{Value: kind.health, Max: kind.health})
	activity.AmbientType.In(h).Ensure()
}

var (
	prey   = world.DefineView("Prey", ecs.All(world.PlayerRefType)).In3D()
	bounty = world.DefineMessage("Bounty", codec.Long.With(codec.AtLeast[int64](0)))
)

var beasts = []world.Part{
	// Each player brings their own wolves, so the land has them wherever anybody goes.
	world.OnJoin(func(join *world.Join) error {
		spawner.SpawnerType.In(join.Holder).Put(spawner.Spawner{Kind: "Wolf", Max: 3, Seconds: 8, Radius: 16})
		return nil
	}),
	spawner.Spawning.Listen(func(e world.Entity, s *spawner.Spawn) {
		if _, known := kinds[s.Kind]; known {
			makeBeast(s.Holder, s.Kind)
			s.Prevented = s.Kind == "Wolf" && (e.World().Template() != "" || inCamp(e.World(), e.Position()))
		}
	}),
	world.System{
		Name: "hunt", Query: ecs.All(beastType, ecs.TransformType), Before: []string{"physics.Route"},
		Sees: []*world.View{prey}, Each: hunt,
	},
	combat.Dying.Listen(func(e world.Entity, death *combat.Death) {
		if b := world.Get(e, beastType); b != nil && !death.Killer.IsZero() {
			bounty.Send(e, death.Killer, b.Bounty)
		}
	}),
	bounty.Handle(ecs.All(trade.WalletType, renownType), func(e world.Entity, _ ecs.Ref, coins int64) {
		world.Get(e, trade.WalletType).Coins += coins
		*world.Get(e, renownType) += coins
		e.Tell("You earn a bounty of %s.", trade.FormatCoins(coins))
	}),
}

// inCamp reports whether a place is safe from beasts.
func inCamp(w *world.World, at ecs.Vec3) bool {
	return w.Spec().Name == "frontier" && fromCamp(at.X, at.Z) < campRadius
}

const biteRange = 2.5

// hunt has a beast think three times a second, each at ticks of its own. Physics does the walking.
func hunt(e world.Entity) {
	rate := int64(e.World().Spec().TickRate)
	if (e.Now()+int64(e.Ref()[0]))%max(rate/3, 1) != 0 {
		return
	}
	b := world.Get(e, beastType)
	switch target := prey.Nearest(e, b.Sight); {
	case target == nil || inCamp(e.World(), target.Position()):
		if dice := e.Rand(); !b.Guards && dice.IntN(12) == 0 {
			stroll := ecs.Vec3{X: float64(dice.IntN(11) - 5), Z: float64(dice.IntN(11) - 5)}
			world.Put(e, physics.RouteType, physics.Route{To: e.Position().Add(stroll), Speed: b.Speed / 2})
		}
	case target.DistanceSquared > biteRange*biteRange:
		world.Put(e, physics.RouteType, physics.Route{To: target.Position(), Speed: b.Speed})
	default:
		if world.Remove(e, physics.RouteType); combat.Use(e, "bite", rate) {
			combat.Damage.Send(e, target.Ref(), combat.Hit{Amount: b.Bite, Source: e.Ref()})
		}
	}
}
