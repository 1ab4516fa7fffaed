package game_test

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/combat"
	"github.com/worldmesh/worldmesh/game/flock"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/game/poison"
	"github.com/worldmesh/worldmesh/game/progress"
	"github.com/worldmesh/worldmesh/game/trade"
	"github.com/worldmesh/worldmesh/internal/rigs/scene"
	"github.com/worldmesh/worldmesh/world"
)

var id, at = scene.ID, scene.At

func stock(entities []*ecs.Holder, parts ...world.Part) scene.Scene {
	return scene.Scene{
		Plugins: []world.Plugin{
			motion.Plugin, progress.Plugin, combat.Plugin, poison.Plugin, trade.Plugin, flock.Plugin,
			{Name: "test", Parts: parts},
		},
		Spec:     world.Spec{TickRate: 16},
		Entities: entities,
	}
}

func moving(x, z float64) ecs.Value {
	return motion.VelocityType.With(motion.Velocity{Velocity: ecs.Vec3{X: x, Z: z}})
}

func health(value float64) ecs.Value {
	return combat.HealthType.With(combat.Health{Value: value, Max: 100})
}
func coins(n int64) ecs.Value { return trade.WalletType.With(trade.Wallet{Coins: n}) }

func trader(every int64, partners ...ecs.Ref) ecs.Value {
	return trade.TraderType.With(trade.Trader{Every: every, Partners: partners})
}

// opening runs for entity n in the first tick.
func opening(n int, do func(world.Entity)) world.Part {
	return world.System{Name: "opening", Each: func(e world.Entity) {
		if e.Now() == 1 && e.Ref() == id(n) {
			do(e)
		}
	}}
}

func wantMeta(t *testing.T, s scene.State, n int, want string) {
	t.Helper()
	if got := string(ecs.EntityMeta.AppendJSON(nil, s.Entities[id(n)].Meta(), true)); got != want {
		t.Errorf("the meta of entity %d:\n got %s\nwant %s", n, got, want)
	}
}

func TestPoisonCooldownAndAttackerCrossBordersIntact(t *testing.T) {
	s := stock([]*ecs.Holder{at(1, 1, 1, moving(90, 50), health(100),
		poison.PoisonType.With(poison.PoisonType.Default()))},
		opening(1, func(e world.Entity) {
			if !combat.Use(e, "dash", 500) || combat.Use(e, "dash", 500) {
				t.Error("an action should work once, and then cool down")
			}
			combat.Damage.Send(e, e.Ref(), combat.Hit{Amount: 1, Source: id(7)})
		}))
	early := s.Run(t, 40)
	left, p := scene.Get(t, early, 1, combat.HealthType).Value, scene.Get(t, early, 1, poison.PoisonType)
	if left != 89 || p.RemainingTicks != 8 || p.ElapsedTime != 0.5 {
		t.Errorf("after 2.5 s, health is %v with %+v", left, p)
	}
	wantMeta(t, early, 1, `{"cooldowns":{"dash":501},"last_attack_time":2,"last_attacker":"`+id(7).String()+`"}`)

	late := s.Run(t, 200)
	if scene.Get(t, late, 1, combat.HealthType).Value != 49 || late.Entities[id(1)].Has(poison.PoisonType) {
		t.Errorf("once it has worn off: %s", late.Export)
	}
}

func TestDeathRewardsTheLastAttackerOnceUnlessPrevented(t *testing.T) {
	attack := opening(1, func(e world.Entity) {
		progress.Grant(e, 290)
		for range 3 {
			combat.Damage.Send(e, id(2), combat.Hit{Amount: 6, Source: e.Ref()})
		}
	})
	fighters := []*ecs.Holder{at(1, 900, 900), at(2, 0, 0, health(10))}
	s := stock(fighters, attack).Run(t, 3)
	if wantMeta(t, s, 1, `{"level":4,"xp":300}`); len(s.Entities) != 1 {
		t.Error("the victim lives")
	}
	for meta, death := range map[string]combat.Death{
		`{"level":3,"xp":290}`: {Prevented: true},
		`{"level":4,"xp":300}`: {Respawns: true},
	} {
		s = stock(fighters, attack, combat.Dying.Listen(func(e world.Entity, d *combat.Death) {
			d.Prevented, d.Respawns, world.Get(e, combat.HealthType).Value = death.Prevented, death.Respawns, 100
		})).Run(t, 3)
		if wantMeta(t, s, 1, meta); scene.Get(t, s, 2, combat.HealthType).Value != 94 {
			t.Errorf("with %+v: %s", death, s.Export)
		}
	}
}

func TestHugeGainNeitherOverflowsNorLoops(t *testing.T) {
	var promotions []progress.Promotion
	s := stock([]*ecs.Holder{at(1, 0, 0)},
		opening(1, func(e world.Entity) {
			promotions = nil
			progress.Grant(e, 99)
			progress.Grant(e, math.MaxInt64)
		}),
		progress.Promoted.Listen(func(_ world.Entity, p *progress.Promotion) { promotions = append(promotions, *p) }),
	).Run(t, 1)
	wantMeta(t, s, 1, `{"level":92233720368547759,"xp":9223372036854775807}`)
	if len(promotions) != 1 || promotions[0].From != 1 {
		t.Errorf("got %v", promotions)
	}
}

func TestCoinsAddUpWhoeverIsPaid(t *testing.T) {
	s := stock([]*ecs.Holder{
		at(1, 31, 0, coins(50), trader(1)), at(2, 33, 0, coins(0)), // a bare wallet across a border
		at(3, 500, 0, coins(5), trader(1, id(77), id(4))), at(4, 900, 0), // partners who cannot be paid
		at(5, -500, 0, coins(5), trader(1)), // nobody in reach
		at(6, 0, 500, coins(9), trader(4, id(7))), at(7, 0, 900, coins(0), moving(3000, 0)),
	}).Run(t, 13)
	total := int64(strings.Count(string(s.Export), `"Message":"Pay"`))
	for _, h := range s.Entities {
		if wallet := trade.WalletType.In(h).Get(); wallet != nil {
			total += wallet.Coins
		}
	}
	held := func(n int) int64 { return scene.Get(t, s, n, trade.WalletType).Coins }
	if total != 69 || held(2) != 12 || held(3) != 3 || held(5) != 5 || held(7) != 3 {
		t.Errorf("%d coins of 69 in:\n%s", total, s.Export)
	}
}

type boid struct{ x, z, vx, vz float64 }

// flockStep is the rule over all pairs, on a torus.
func flockStep(boids []boid, size float64) (next []boid) {
	for i, b := range boids {
		var pullX, pullZ, n float64
		for j, other := range boids {
			dx, dz := math.Remainder(other.x-b.x, size), math.Remainder(other.z-b.z, size)
			if distance, weight := math.Hypot(dx, dz), 0.03; i != j && distance < 8 {
				if distance < 2 {
					weight -= 0.015
				}
				pullX, pullZ, n = pullX+weight*dx+0.05*other.vx, pullZ+weight*dz+0.05*other.vz, n+1
			}
		}
		vx, vz := b.vx+pullX/max(n, 1), b.vz+pullZ/max(n, 1)
		scale := 4 / math.Hypot(vx, vz)
		next = append(next, boid{b.x + vx*scale/16, b.z + vz*scale/16, vx * scale, vz * scale})
	}
	return next
}

func TestFlockFollowsItsRuleAcrossBordersAndTheWrap(t *testing.T) {
	const size, ticks = 96, 15
	r := rand.New(rand.NewPCG(1, 1))
	var boids []boid
	var entities []*ecs.Holder
	for n := range 200 {
		b := boid{size*r.Float64() - 32, size*r.Float64() - 32, r.NormFloat64(), r.NormFloat64()}
		boids = append(boids, b)
		entities = append(entities, at(n+1, b.x, b.z, moving(b.vx, b.vz),
			flock.BoidType.With(flock.BoidType.Default())))
	}
	s := stock(entities)
	s.Spec.Bounds, s.Spec.Wrap = &world.Bounds{MinX: -32, MinZ: -32, MaxX: 64, MaxZ: 64}, true
	state := s.Run(t, ticks)
	for range ticks {
		boids = flockStep(boids, size)
	}
	for n, b := range boids {
		got := scene.Get(t, state, n+1, ecs.TransformType).Position
		if math.Hypot(math.Remainder(got.X-b.x, size), math.Remainder(got.Z-b.z, size)) > 1e-9 {
			t.Fatalf("boid %d is at %v, want %v", n+1, got, b)
		}
	}
}

// benchmark times a tick of many entities on a square torus, on one thread.
func benchmark(b *testing.B, width int64, count int, components ...ecs.Value) {
	s := stock(nil, world.Populate(func(p *world.Population) error {
		for range count {
			sin, cos := math.Sincos(2 * math.Pi * p.Rand().Float64())
			x, z := float64(width)*p.Rand().Float64(), float64(width)*p.Rand().Float64()
			p.Spawn(at(0, x, z, append(components, moving(4*cos, 4*sin))...))
		}
		return nil
	}))
	s.Spec = world.Spec{Bounds: &world.Bounds{MaxX: width, MaxZ: width}, Wrap: true}
	run := s.Start(b, 8, 1)
	b.ReportAllocs()
	for b.Loop() {
		if err := run.Run(1); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*count), "ns/entity")
}

func BenchmarkDrift(b *testing.B) { benchmark(b, 4096, 1_000_000) }
func BenchmarkFlock(b *testing.B) {
	benchmark(b, 2048, 100_000, flock.BoidType.With(flock.BoidType.Default()))
}

func BenchmarkCrowd(b *testing.B) {
	benchmark(b, 256, 20_000, flock.BoidType.With(flock.BoidType.Default()))
}

func BenchmarkTrade(b *testing.B) { benchmark(b, 1024, 25_000, coins(100), trader(1)) }
