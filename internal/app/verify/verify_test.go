package verify

import (
	"slices"
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/progress"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/meta"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type camp struct{ X, Z int64 }

var _ = meta.RegisterPersistent(ecs.EntityMeta, "camp", codec.Derive(camp{}), func(ecs.Ref) camp { return camp{} })

// firstCommits returns those of a world with one entity in each of two regions.
func firstCommits(t *testing.T, game *world.Game, refs [2]ecs.Ref) []*shard.Commit {
	w, ids := must(game.World(world.Spec{Name: "w", RegionChunks: 1})), uint64(0)
	population := shard.NewPopulation(shard.Config{
		Game: game, Universe: engine.NewUniverse([]*world.World{w}, nil),
		NetworkID: func() uint64 { ids++; return ids },
	}, "w")
	for i, ref := range refs {
		h, _, err := game.Components().DecodeDocument([]byte(`{"Meta": {"xp": 5, "camp": {"X": 1}}}`))
		if err == nil {
			h.Ref = ref
			ecs.TransformType.In(h).Ensure().Position.X = float64(32 * i)
			err = population.Add(engine.Arrival(w, h, ecs.Spawn))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return slices.Collect(population.Commits())
}

func TestEachKindOfDamageIsReported(t *testing.T) {
	const record = `{"Version": 1, "RegionChunks": 1, "Clock": {"Rate": 30}}`
	game := must(world.NewGame(progress.Plugin))
	for name, c := range map[string]struct {
		second  ecs.Ref
		record  string
		spoil   func(*shard.Commit)
		problem string
	}{
		"none":            {ecs.Ref{2}, record, nil, ""},
		"a double":        {ecs.Ref{1}, record, nil, "is in both"},
		"a flipped bit":   {ecs.Ref{2}, record, func(c *shard.Commit) { c.Record[20] ^= 1 }, "checksum"},
		"a missing copy":  {ecs.Ref{2}, record, func(c *shard.Commit) { c.Meta = nil }, "its copy is"},
		"a stale copy":    {ecs.Ref{2}, record, func(c *shard.Commit) { c.Meta[0].JSON = []byte("{}") }, "its copy is"},
		"a stray copy":    {ecs.Ref{2}, record, func(c *shard.Commit) { c.Meta[0].Ref = ecs.Ref{9} }, "not in it"},
		"a damaged world": {ecs.Ref{2}, "{", nil, "damaged"},
		"a newer world":   {ecs.Ref{2}, `{"Version": 2, "Clock": []}`, nil, "format version 2"},
		"a copy from before a field was added": {ecs.Ref{2}, record, func(c *shard.Commit) {
			c.Meta[0].JSON = []byte(`{"camp":{"X":1},"xp":5}`)
		}, ""},
	} {
		storage := must(cluster.OpenFile(t.TempDir()))
		must(storage.Swap(t.Context(), "world/w", nil, []byte(c.record)))
		must(storage.Swap(t.Context(), "world/empty", nil, []byte(record)))
		for _, commit := range firstCommits(t, game, [2]ecs.Ref{{1}, c.second}) {
			if c.spoil != nil && commit.Fence.Region.ID == region.Cell(1, 0) {
				c.spoil(commit)
			}
			if err := storage.Create(t.Context(), commit); err != nil {
				t.Fatal(err)
			}
		}
		report := must(Storage(t.Context(), storage, game))
		storage.Close()
		found := strings.Join(report.Problems, "\n")
		if !strings.Contains(found, c.problem) ||
			c.problem == "" && (found != "" || report.Entities != 2 || report.Worlds != 2) {
			t.Errorf("%s: got %+v", name, report)
		}
	}
}
