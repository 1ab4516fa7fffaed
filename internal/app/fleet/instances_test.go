package fleet

import (
	"fmt"
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/actors"
	"github.com/worldmesh/worldmesh/internal/app/worldfile"
	"github.com/worldmesh/worldmesh/internal/node/worldrecord"
	"github.com/worldmesh/worldmesh/internal/objects"
	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
	"github.com/worldmesh/worldmesh/world"
)

func TestARewindBringsBackDeletedInstancesAndTakesAwayLaterOnes(t *testing.T) {
	t.Parallel()
	config := configOf(t, herd(64, `{"Count": 5}`), objects.Folder(t.TempDir()))
	crypt := `{"Name": "crypt", "Template": true, "Bounds": {"MaxX": 64, "MaxZ": 64}, "Spawns": [{"Count": 7, "Speed": 3}]}`
	config.Data, config.Node.Templates = t.TempDir(), map[string]actors.Template{
		"crypt": must(worldfile.Parse("crypt.json", []byte(crypt), config.Node.Game, worldfile.Overrides{})).Template,
	}
	f := start(t, config)
	node := must(f.Node())
	open := func(name string) string {
		must(0, must(f.Node()).MakeInstance(t.Context(), "", world.InstanceSpec{Template: "crypt", Name: name}))
		return must(f.Node()).World(name).ID()
	}
	awaitWorlds := func(want ...string) {
		t.Helper()
		testrig.Eventually(t, "the worlds of that time", func() error {
			node, err := f.Node()
			if err != nil {
				return err
			}
			for _, id := range want {
				if entities, err := node.Entities(t.Context(), id); len(entities) != 7 {
					return fmt.Errorf("%s has %d entities: %w", id, len(entities), err)
				}
			}
			if worlds := node.Worlds(); len(worlds) != 1+len(want) {
				return fmt.Errorf("there are %d", len(worlds))
			}
			return nil
		})
	}

	swept, replaced := open("swept"), open("replaced")
	before := kept(t, f)
	must(0, node.DeleteWorld(t.Context(), actors.Once{}, "swept"))
	must(0, node.DeleteWorld(t.Context(), actors.Once{}, "replaced"))
	successor, later := open("replaced"), open("later")
	testrig.Until(t, "a record to go", func() bool { return must(worldrecord.Read(t.Context(), f.storage, "swept")) == nil })
	after := kept(t, f)

	must(f.Rewind(t.Context(), "", before))
	awaitWorlds(swept, replaced)
	if again := open("later"); again == later || !strings.HasPrefix(again, "later") {
		t.Errorf("a world of the new future is %s, and that of the old was %s", again, later)
	}
	must(f.Rewind(t.Context(), "", after))
	awaitWorlds(successor, later)
}
