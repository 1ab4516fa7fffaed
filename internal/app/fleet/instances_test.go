package fleet

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/actors"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/app/worldfile"
	"github.com/worldmesh/worldmesh/internal/node/worldrecord"
	"github.com/worldmesh/worldmesh/internal/objects"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
)

func startWithCrypt(t *testing.T, spawn string) *Fleet {
	config := configOf(t, herd(64, `{"Count": 5}`), objects.Folder(t.TempDir()))
	crypt := `{"Name": "crypt", "Template": true, "Bounds": {"MaxX": 64, "MaxZ": 64}, "Spawns": [` + spawn + `]}`
	config.Data, config.Node.Templates = t.TempDir(), map[string]actors.Template{
		"crypt": must(worldfile.Parse("crypt.json", []byte(crypt), config.Node.Game, worldfile.Overrides{})).Template,
	}
	return start(t, config)
}

func TestVisitorAsleepInAnInstanceComesHomeAfterARewind(t *testing.T) {
	t.Parallel()
	f := startWithCrypt(t, `{"Count": 7}`)
	node := must(f.Node())
	must(0, node.MakeInstance(t.Context(), "", world.InstanceSpec{Template: "crypt", Name: "den"}))
	var pet struct{ UUID string }
	must(0, json.Unmarshal(must(node.Entities(t.Context(), "w"))[0].JSON, &pet))
	id := wire.Identity{Ref: must(ecs.ParseRef(pet.UUID))}
	enter := wire.Edit{Verb: wire.Teleport, World: "den", Body: []byte(`{"X": 5}`)}
	must(node.Write(t.Context(), actors.Once{}, id, enter))
	den := region.Key{World: node.World("den").ID(), ID: region.Cell(0, 0)}
	testrig.Until(t, "the instance to sleep with its visitor", func() bool {
		return must(f.storage.Read(t.Context(), den)).State == shard.Asleep &&
			len(must(node.Entities(t.Context(), "den"))) == 8
	})
	must(f.Rewind(t.Context(), "", kept(t, f)))
	node = must(f.Node())
	must(0, node.DeleteWorld(t.Context(), actors.Once{}, "den"))
	testrig.Until(t, "its record to go", func() bool { return must(worldrecord.Read(t.Context(), f.storage, "den")) == nil })
	if _, err := node.Read(t.Context(), id, wire.Edit{Verb: wire.GetEntity}); err != nil {
		t.Errorf("the visitor: %v", err)
	}
}

func TestARewindBringsBackDeletedInstancesAndTakesAwayLaterOnes(t *testing.T) {
	t.Parallel()
	f := startWithCrypt(t, `{"Count": 7, "Speed": 3}`)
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
	if _, err := must(node.At(t.Context(), kept(t, f))).Export(t.Context(), "swept"); err == nil {
		t.Error("a world that had been deleted was exported")
	}
	then := must(must(node.At(t.Context(), before)).Export(t.Context(), "swept"))
	var text strings.Builder
	if err := then.Write(&text); err != nil || strings.Count(text.String(), `"Transform"`) != 7 {
		t.Errorf("the export of a deleted world as it was is %s, and ends in %v", &text, err)
	}
	then.Close()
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
