package actors_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/actors"
	"github.com/worldmesh/worldmesh/internal/rigs/pouch"
	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

func TestARegionWithNewerDataWaitsForANodeThatCanReadIt(t *testing.T) {
	r := plainRig(t)
	var miners []string
	for n := range 4 {
		miners = append(miners, fmt.Sprintf(
			`{"UUID": "%v", "Components": {"Transform": {"Position": {"X": %d}}, "Pouch": {}}}`, refOf(n), 32*n))
	}
	r.files = []string{`{"Name": "w", "RegionChunks": 1, "Entities": [` + strings.Join(miners, ",") + `]}`}
	start := func(name string, build *pouch.Build) *actors.Node {
		r.plugins = []world.Plugin{build.Plugin}
		return must(r.tryStart(t.Context(), name))
	}
	gather := wire.Edit{Verb: wire.Deliver, Name: "Gather"}
	gatherAll := func() {
		for n := range miners {
			must(r.write(id(n), gather))
		}
	}
	first := start("first", pouch.New)
	gatherAll()
	if err := first.Stop(t.Context(), false); err != nil {
		t.Fatal(err)
	}

	old := start("old", pouch.Old)
	testrig.Until(t, "the status names every region that waits", func() bool {
		regions := slices.DeleteFunc(old.Status(t.Context()).Regions, func(region actors.RegionStatus) bool {
			return !strings.Contains(region.Unreadable, "Pouch.Version: is 2, and this build reads up to 1")
		})
		return len(regions) == len(miners)
	})

	start("new", pouch.New) // Balance alone would give it half.
	gatherAll()
	for n := range miners {
		if got := must(r.read(id(n))); got.Node != "new" || !strings.Contains(string(got.JSON), `"Shards":20}`) {
			t.Errorf("node %q has %s", got.Node, got.JSON)
		}
	}
}
