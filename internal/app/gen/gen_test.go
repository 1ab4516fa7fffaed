package gen_test

import (
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/interaction"
	"github.com/worldmesh/worldmesh/internal/app/gen"
	"github.com/worldmesh/worldmesh/world"
)

// Package sdktest compiles what is written, and plays with it. These need no compiler.

type cast struct {
	Spell string `codec:",required"`
	Power int32
	Seed  int64
}

func newGame(t *testing.T) *world.Game {
	t.Helper()
	shown, alike := ecs.Define("magic.Aura", codec.Integer), ecs.Define("MagicAura", codec.Integer)
	own, secret := ecs.Define("Mana", codec.Integer), ecs.Define("Curse", codec.Integer)
	casts := codec.Derive(cast{Power: 3})
	game, err := world.NewGame(world.Players, world.Plugin{
		Name: "magic", Components: []ecs.Component{shown, alike, own, secret},
		Parts: []world.Part{
			world.Visible(shown), world.Visible(alike), world.Private(own), world.DefineOutput("Flash", casts),
			world.DefineMessage("Cast", casts).Input(func(world.Entity, cast) {}),
			world.DefineMessage("Smite", casts).Handle(ecs.All(own), func(world.Entity, ecs.Ref, cast) {}),
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	return game
}

func TestTypesAreWrittenOnlyForWhatClientsSeeOrSend(t *testing.T) {
	game := newGame(t)
	for source, wanted := range map[string][]string{
		gen.TypeScript(game): {
			"MagicAura?: MagicAura;", `"magic.Aura"?: MagicAura2;`, "Mana?: Mana;", "Cast: CastInput;",
			"Flash: FlashOutput;", "/** @default 3 */\n  Power?: number;", "Seed: number | bigint;",
		},
		gen.CSharp(game, "Studio.Game"): {
			"namespace Studio.Game", "Kind<int> MagicAura2 =", "Kind<int> Mana =", "Kind<CastInput> Cast =",
			"Kind<FlashOutput> Flash =", "public int Power { get; set; } = 3;", "public long Seed",
		},
	} {
		for _, want := range wanted {
			if !strings.Contains(source, want) {
				t.Errorf("there is no %q in:\n%s", want, source)
			}
		}
		if strings.Contains(source, "Curse") || strings.Contains(source, "Smite") ||
			strings.Contains(source, world.CommandInput) {
			t.Errorf("what is the server's own is given away in:\n%s", source)
		}
	}
}

func TestAGoTypeIsOneClassWhereverItIsUsed(t *testing.T) {
	type (
		gem    struct{ Carats int32 }
		player struct{ Level int32 } // The SDK has a class of this name.
		speed  struct{ Speed float64 }
		chest  struct {
			Best  gem
			Rest  []gem
			Last  *gem
			Owner player
			Thief ecs.Ref
			Speed speed
		}
	)
	chests, speeds := ecs.Define("Chest", codec.Derive(chest{Best: gem{9}})), ecs.Define("Speed", codec.Derive(speed{}))
	game, err := world.NewGame(world.Players, world.Plugin{
		Name: "loot", Components: []ecs.Component{chests, speeds},
		Parts: []world.Part{
			world.Visible(chests), world.Visible(speeds),
			interaction.Interact.Input(func(world.Entity, interaction.Request) {}),
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	source := gen.CSharp(game, "Game") + gen.TypeScript(game)
	for _, want := range []string{
		`Gem Best { get; set; } = Forms.ReadGem(global::Worldmesh.Value.Parse("{\"Carats\":9}"))`, "List<Gem> Rest",
		"Gem? Last", "int Carats { get; set; } = 0;", "ChestOwner Owner", "System.Guid Thief", "public Speed Speed",
		"double Value", "BlockPos? TargetBlock", "target_entity?: string;",
	} {
		if !strings.Contains(source, want) {
			t.Errorf("there is no %q in:\n%s", want, source)
		}
	}
}
