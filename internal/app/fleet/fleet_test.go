package fleet

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/actors"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/internal/app/worldfile"
	"github.com/worldmesh/worldmesh/world"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestChangedWorldFileIsReportedOnceAtStart(t *testing.T) {
	game, data := must(world.NewGame(motion.Plugin)), t.TempDir()
	for start, c := range []struct{ count, reports int }{{1, 0}, {1, 0}, {2, 1}} {
		content := fmt.Appendf(nil, `{"Name": "w", "Bounds": {"MinX": 0, "MinZ": 0, "MaxX": 256, "MaxZ": 256},
			"Spawns": [{"Count": %d}]}`, c.count)
		file := must(worldfile.Parse("world.json", content, game, worldfile.Overrides{}))
		var log bytes.Buffer
		f := New(Config{Data: data, Nodes: 2, Node: actors.Config{
			Name: "node", Game: game, Log: slog.New(slog.NewTextHandler(&log, nil)),
			Worlds: []actors.World{{World: file.World, Digest: file.Digest, Populate: file.Populate}},
		}})
		must(0, errors.Join(f.Start(t.Context()), f.Stop(t.Context())))
		if strings.Count(log.String(), "has changed since it populated") != c.reports {
			t.Errorf("start %d logged:\n%s", start, &log)
		}
	}
}
