package actors_test

import (
	"context"
	"fmt"
	"log/slog"
	"os"

	"github.com/worldmesh/worldmesh/actors"
	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/progress"
	"github.com/worldmesh/worldmesh/internal/app/worldfile"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

const meadow = `{"Name": "meadow", "Entities": [
	{"UUID": "0b6f1c9e-52d4-4e0a-9d3b-7a1f0c2e8b45", "Components": {"Transform": {}}}
]}`

var hero = wire.Identity{Ref: must(ecs.ParseRef("0b6f1c9e-52d4-4e0a-9d3b-7a1f0c2e8b45"))}

// withNode gives use a node that hosts the meadow, on the embedded storage and NATS.
func withNode(use func(context.Context, *actors.Node)) {
	ctx, log := context.Background(), slog.New(slog.DiscardHandler)
	game := must(world.NewGame(world.Players, progress.Plugin))
	file := must(worldfile.Parse("meadow.json", []byte(meadow), game, worldfile.Overrides{}))

	dir := must(os.MkdirTemp("", "worldmesh"))
	defer os.RemoveAll(dir)
	storage := must(cluster.OpenFile(dir))
	defer storage.Close()
	server := must(cluster.StartNATS(dir))
	defer server.Close()
	conn := must(cluster.ConnectNATS(ctx, server.URL(), log))
	defer conn.Close()
	telemetry := must(cluster.StartTelemetry(ctx, "a", "example"))
	defer telemetry.Close()

	node := must(actors.Start(ctx, actors.Config{
		Name: "a", Game: game, Storage: storage, NATS: conn, Telemetry: telemetry, Log: log,
		Worlds: []actors.World{{World: file.World, Digest: file.Digest, Populate: file.Populate}},
	}))
	defer node.Kill()
	use(ctx, node)
}

// A write that is repeated with its key takes effect once.
func ExampleNode_Write() {
	withNode(func(ctx context.Context, node *actors.Node) {
		reward := wire.Edit{Verb: wire.PutMeta, Name: "xp", Body: []byte("5")}
		must(node.Write(ctx, actors.Once{Key: "reward"}, hero, reward))
		must(node.Write(ctx, actors.Once{}, hero, wire.Edit{Verb: wire.PutMeta, Name: "xp", Body: []byte("7")}))
		must(node.Write(ctx, actors.Once{Key: "reward"}, hero, reward))

		result := must(node.Read(ctx, hero, wire.Edit{Verb: wire.GetMeta, Name: "xp"}))
		fmt.Printf("%s, from %s on node %s\n", result.JSON, result.Region, result.Node)
	})
	// Output: 7, from meadow/0_0 on node a
}

func ExampleNode_Step() {
	withNode(func(ctx context.Context, node *actors.Node) {
		paused := must(node.Pause(ctx, "meadow"))
		stepped := must(node.Step(ctx, actors.Once{}, "meadow", 3))
		fmt.Println(stepped-paused, "ticks later, paused:", node.Status(ctx).Worlds[0].Paused)
	})
	// Output: 3 ticks later, paused: true
}

// A second login of one player takes them over from the first.
func ExampleNode_Join() {
	withNode(func(ctx context.Context, node *actors.Node) {
		login := actors.Login{UUID: ecs.Ref{7}, Username: "Ann"}
		first := must(node.Join(ctx, login, nil))
		second := must(node.Join(ctx, login, nil))
		fmt.Println(second.Username, "is in", second.Region(), "as the same entity:",
			first.NetworkID == second.NetworkID)
	})
	// Output: Ann is in meadow/0_0 as the same entity: true
}
