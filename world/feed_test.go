package world_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/combat"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/game/progress"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

// feedCopy is what a subscriber knows, by network id and field.
type feedCopy map[[2]uint64]string

func (c feedCopy) read(t *testing.T, body []byte) feedCopy {
	var u wire.Update
	for r := (wire.Reader{Rest: body}); len(r.Rest) > 0; {
		if r.Update(&u); r.Err != nil {
			t.Fatal(r.Err)
		}
		for field, value := range map[wire.Fields]string{
			wire.FieldIdentity: fmt.Sprint(u.Ref, u.Hops, string(u.Kind)),
			wire.FieldPosition: fmt.Sprint(u.Position), wire.FieldVisible: string(u.Visible),
		} {
			if key := [2]uint64{u.ID, uint64(field)}; u.Fields == wire.FieldGone {
				delete(c, key)
			} else if u.Fields&field != 0 {
				c[key] = value
			}
		}
	}
	return c
}

func TestFeedsChangesAddUpToItsSnapshot(t *testing.T) {
	game, err := world.NewGame(motion.Plugin, combat.Plugin, progress.Plugin)
	if err != nil {
		t.Fatal(err)
	}
	w, err := game.World(world.Spec{Name: "w", RegionChunks: 1})
	if err != nil {
		t.Fatal(err)
	}
	p, chance := engine.NewPatch(w, region.Cell(0, 0), engine.PatchConfig{}), rand.New(rand.NewPCG(1, 2))
	feed, known, nowhere := p.NewFeed(), feedCopy{}, func(ecs.Ref) region.ID { return 0 }
	for tick := range int64(600) {
		value := chance.IntN(3)
		edit := []wire.Edit{
			{Verb: wire.Spawn, Body: []byte(`{"Components": {"Transform": {"Position": {"X": 30}}}}`)},
			{Verb: wire.PutComponent, Name: "Velocity", Body: fmt.Appendf(nil, `{"Velocity": {"X": %d}}`, value)},
			{Verb: wire.PutComponent, Name: "Health", Body: fmt.Appendf(nil, `{"Value": %d}`, value+1)},
			{Verb: wire.RemoveComponent, Name: "Health"},
			{Verb: wire.Remove},
		}[chance.IntN(5)]
		edit.Ref = engine.DeriveRef(w, "test", chance.Uint64N(6))
		_, _ = p.Apply(&edit) // One that does not fit the entity changes nothing.
		p.Tick(tick + 1)
		if p.Drain(); chance.IntN(3) == 0 {
			continue
		}
		depth := wire.FeedDepth(chance.IntN(3))
		if known.read(t, feed.AppendChanges(nil, depth, nowhere)); depth != wire.FeedContinuous {
			continue
		}
		if want := (feedCopy{}).read(t, feed.AppendSnapshot(nil)); !maps.Equal(known, want) || len(want) != 3*p.Len() {
			t.Fatalf("at tick %d the changes add up to\n%v\nand the snapshot of %d is\n%v", tick, known, p.Len(), want)
		}
		if again := feed.AppendChanges(nil, depth, nowhere); len(again) > 0 {
			t.Fatalf("at tick %d, %d bytes say that nothing has changed", tick, len(again))
		}
	}
}

func TestComponentCannotBeBothVisibleAndPrivate(t *testing.T) {
	shy := world.Plugin{Name: "shy", Parts: []world.Part{world.Private(motion.VelocityType)}}
	_, err := world.NewGame(motion.Plugin, shy)
	if err == nil || !strings.Contains(err.Error(), "both visible and private") {
		t.Errorf("got %v", err)
	}
}
