package main

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/activity"
	"github.com/worldmesh/worldmesh/game/combat"
	"github.com/worldmesh/worldmesh/game/interaction"
	"github.com/worldmesh/worldmesh/game/physics"
	"github.com/worldmesh/worldmesh/game/trade"
	"github.com/worldmesh/worldmesh/worldtest"
)

func newWorld(t *testing.T) *worldtest.World { return worldtest.Load(t, "world.json", plugins...) }

func looking(w *worldtest.World, look string) []ecs.Ref {
	return slices.DeleteFunc(w.Refs(lookType), func(ref ecs.Ref) bool { return worldtest.Get(w, ref, lookType) != look })
}

func spawnBeast(w *worldtest.World, kind string, at ecs.Value) ecs.Ref {
	h := ecs.NewHolder()
	makeBeast(h, kind)
	return w.Spawn(at, lookType.With(kind), beastType.With(kinds[kind].beast),
		physics.BodyType.With(*physics.BodyType.In(h).Get()), combat.HealthType.With(*combat.HealthType.In(h).Get()))
}

// move puts a player somewhere in or beside the camp, where the ground is level.
func move(w *worldtest.World, p *worldtest.Player, x, z int32) {
	at := ecs.Vec3{X: float64(x) + 0.5, Y: campLevel, Z: float64(z) + 0.5}
	worldtest.Put(w, p.Ref, ecs.TransformType, ecs.Transform{Position: at})
}

func interact(p *worldtest.Player, name string, target ecs.Ref) {
	request := interaction.Request{Name: name}
	interaction.TargetEntity.Put(&request.Meta, target)
	worldtest.Input(p, interaction.Interact, request)
}

func TestWolvesComeOnlyToAPlayerOutsideTheCamp(t *testing.T) {
	w := newWorld(t)
	ada := w.Join("ada")
	if w.Run(10 * time.Second); len(looking(w, "Wolf")) > 0 || len(looking(w, "Sheep")) == 0 {
		t.Fatalf("the camp has %d wolves and %d sheep", len(looking(w, "Wolf")), len(looking(w, "Sheep")))
	}
	move(w, ada, 2, 15)
	wolf := spawnBeast(w, "Wolf", worldtest.At(2, campLevel, 6))
	w.Run(9 * time.Second)
	if health := worldtest.Get(w, ada.Ref, combat.HealthType); health.Value == health.Max {
		t.Errorf("the wolf is at %v, and has not bitten", worldtest.Get(w, wolf, ecs.TransformType).Position)
	}
	if len(looking(w, "Wolf")) < 2 {
		t.Error("no wolf has appeared")
	}
}

func TestAnArrowEarnsABountyAndAPlaceOnTheLeaderboard(t *testing.T) {
	w := newWorld(t)
	ada := w.Join("ada")
	w.Join("bob").Leave()
	// The arrow flies over a border, to a skeleton that leaves the camp in peace.
	skeleton := spawnBeast(w, "Skeleton", worldtest.At(2.5, campLevel, -1))
	worldtest.Put(w, skeleton, combat.HealthType, combat.Health{Value: arrowDamage, Max: 50})
	interact(ada, "shoot", ecs.Ref{})
	w.Run(8 * time.Second)
	boards := worldtest.Received(ada, leaderboard)
	if len(boards) == 0 || !slices.Equal(boards[len(boards)-1], []standing{{"ada", 10}, {"bob", 0}}) {
		t.Errorf("the leaderboards were %v, and she was told %q", boards, ada.Told())
	}
	if coins := worldtest.Get(w, ada.Ref, trade.WalletType).Coins; coins != 40 {
		t.Errorf("she has %d coins", coins)
	}
}

func TestGuildChatStaysInTheGuild(t *testing.T) {
	w := newWorld(t)
	ada, bob, eve := w.Join("ada"), w.Join("bob"), w.Join("eve")
	if told := eve.Command("/g hello"); !strings.Contains(strings.Join(told, ""), "no guild") {
		t.Errorf("with no guild, she was told %q", told)
	}
	ada.Command("/guild Wolves")
	bob.Command("/guild Wolves")
	eve.Command("/guild Crows")
	ada.Command("/g north")
	want := guildLine{"Wolves", "ada", "north"}
	if !slices.Contains(worldtest.Received(bob, guildChat), want) ||
		slices.Contains(worldtest.Received(eve, guildChat), want) {
		t.Error("only bob should hear it")
	}
}

func TestAGuildSharesACryptAndLeavesByItsGate(t *testing.T) {
	w := newWorld(t)
	w.AddFile("crypt.json")
	ada, bob, far := w.Join("ada"), w.Join("bob"), w.Join("far")
	move(w, ada, 9, -5)
	move(w, bob, 8, -5)
	for _, p := range []*worldtest.Player{ada, bob, far} {
		p.Command("/guild Wolves")
		interact(p, "enter", looking(w, "Gate")[0])
	}
	where := func() string { return w.WorldOf(ada.Ref) + " " + w.WorldOf(bob.Ref) + " " + w.WorldOf(far.Ref) }
	if w.Run(2 * time.Second); where() != "crypt-Wolves crypt-Wolves frontier" {
		t.Fatalf("they are in %s", where())
	}
	crypt := w.In("crypt-Wolves")
	if len(looking(crypt, "Skeleton")) != 9 || len(looking(crypt, "Lich")) != 1 {
		t.Errorf("the crypt has %d beasts", len(crypt.Refs(beastType)))
	}
	interact(ada, "enter", looking(crypt, "Gate")[0])
	if w.Run(2 * time.Second); where() != "frontier crypt-Wolves frontier" {
		t.Errorf("they are in %s", where())
	}
}

// The second crypt has the first one's name, and a clock that starts again.
func TestNoCooldownOutlastsItsCrypt(t *testing.T) {
	w := newWorld(t)
	w.AddFile("crypt.json")
	ada := w.Join("ada")
	ada.Command("/guild Wolves")
	move(w, ada, 9, -5)
	for _, stay := range []time.Duration{5 * time.Second, 2 * time.Second} {
		interact(ada, "enter", looking(w, "Gate")[0])
		w.Run(stay)
		interact(ada, "enter", looking(w.In("crypt-Wolves"), "Gate")[0])
		if w.Run(time.Second); w.WorldOf(ada.Ref) != "frontier" {
			t.Fatalf("she cannot leave after %v, and is told %q", stay, ada.Told())
		}
		w.In("crypt-Wolves").Delete()
	}
}

func TestAFallOffAMapEndsAtTheSpawnPoint(t *testing.T) {
	w := worldtest.New(t, `{"Name": "isle", "Terrain": false, "SpawnPoint": {"X": 0.5, "Y": 1, "Z": 0.5},
		"Blocks": [{"X": 0, "Y": 0, "Z": 0, "Name": "Rock"}]}`, plugins...)
	ada := w.Join("ada")
	move(w, ada, 5, 5)
	w.Run(6 * time.Second)
	at, health := worldtest.Get(w, ada.Ref, ecs.TransformType).Position, worldtest.Get(w, ada.Ref, combat.HealthType)
	if told := ada.Told(); at.Y != 1 || health.Value != health.Max || len(told) != 1 {
		t.Errorf("she is at %v with health %v, and was told %q", at, health.Value, told)
	}
}

func TestTheGameIsTheSameOnAnyCut(t *testing.T) {
	w := newWorld(t)
	w.Spawn(worldtest.At(0, campLevel, 0), activity.KeeperType.With(activity.Keeper{Distance: 32}))
	w.CheckCuts(200)
}
