package actors_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/worldmesh/worldmesh/actors"
	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/instance"
	"github.com/worldmesh/worldmesh/internal/app/worldfile"
	"github.com/worldmesh/worldmesh/internal/node/worldrecord"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
	"github.com/worldmesh/worldmesh/internal/table"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
)

const cryptFile = `{"Name": "crypt", "Template": true, "TickRate": 10, "RegionChunks": 1, "Wrap": true,
	"Bounds": {"MaxX": 64, "MaxZ": 64}, "SpawnPoint": {"X": 3, "Z": 3}, "Spawns": [{"Count": 12%s}]}`

var delving = world.Plugin{Name: "delving", Parts: []world.Part{
	world.Command{Name: "delve", Run: func(call world.Call) error {
		instance.Enter(call.Entity, world.InstanceSpec{Template: call.Args[0], Name: call.Args[1], EmptySeconds: 3})
		return nil
	}},
	world.Command{Name: "collapse", Run: func(call world.Call) error {
		instance.Delete(call.Entity, call.World())
		return nil
	}},
}}

// withTemplate gives each node the template in a file.
func (r *rig) withTemplate(content string) *rig {
	r.configure = func(config *actors.Config) {
		file := must(worldfile.Parse("template.json", []byte(content), config.Game, worldfile.Overrides{}))
		config.Templates = map[string]actors.Template{file.World.Spec().Name: file.Template}
	}
	return r
}

// cryptRig has a template of a dozen entities, whose spawn has some more keys.
func cryptRig(t testing.TB, keys string) *rig {
	r := playerRig(t).withTemplate(fmt.Sprintf(cryptFile, keys))
	r.plugins = append(r.plugins, instance.Plugin, delving)
	return r
}

func (r *rig) makeCrypt(name string) {
	must(insist(r, func(ctx context.Context, n *actors.Node) (any, error) {
		return nil, n.MakeInstance(ctx, "key of "+name, world.InstanceSpec{Template: "crypt", Name: name})
	}))
}

func (r *rig) deleteWorld(name string) {
	must(insist(r, func(ctx context.Context, n *actors.Node) (any, error) {
		return nil, n.DeleteWorld(ctx, actors.Once{Key: "delete " + name}, name)
	}))
}

// leftovers lists what storage has of any made world.
func leftovers(ctx context.Context, storage cluster.Storage) (left []string) {
	for _, info := range must(storage.List(ctx)) {
		if region.IsMade(info.Fence.Region.World) {
			left = append(left, info.Fence.Region.String())
		}
	}
	for _, name := range must(worldrecord.Names(ctx, storage)) {
		if record := must(worldrecord.Read(ctx, storage, name)); record != nil && record.Made != nil {
			left = append(left, "the record of "+name)
		}
	}
	for _, name := range must(storage.Names(ctx)) {
		if region.IsMade(name) {
			left = append(left, "the record "+name)
		}
	}
	for _, row := range must(must(table.Find(ctx, storage)).Scan(ctx, table.Range{To: "\xff"})).Rows[0] {
		if strings.Contains(row.Key+row.Value, "party") {
			left = append(left, fmt.Sprintf("row %q", row.Key))
		}
	}
	return left
}

func (r *rig) awaitNoLeftovers() {
	r.t.Helper()
	storage := must(cluster.OpenRedis(r.t.Context(), r.redis, cluster.RedisOptions{Cluster: "test"}))
	defer storage.Close()
	testrig.Eventually(r.t, "the made worlds to leave storage", func() error {
		if left := leftovers(r.t.Context(), storage); len(left) > 0 {
			return fmt.Errorf("it has %d things, such as %q", len(left), left[:min(len(left), 8)])
		}
		return nil
	})
}

func (c *client) awaitWorld(name string) {
	c.t.Helper()
	testrig.Until(c.t, "the player in "+name, func() bool { return region.NameOf(c.Region().World) == name })
}

func TestPlayersComeBackFromADeletedInstanceOnlineOrNot(t *testing.T) {
	t.Parallel()
	r := cryptRig(t, `, "Speed": 20`)
	nodes := r.start("a", "b")
	ann, bob := r.join(nodes[0], 1, "Ann"), r.join(nodes[0], 2, "Bob")
	bob.run("/world moon")
	bob.awaitWorld("moon")
	r.makeCrypt("party")
	r.makeCrypt("party") // The same key.
	spec := world.InstanceSpec{Template: "crypt", Name: "party"}
	if err := nodes[1].MakeInstance(t.Context(), "another", spec); causeOf(err) != wire.Exists {
		t.Errorf("a name that is taken: %v", err)
	}
	first := nodes[1].World("party").ID()
	for _, c := range []*client{ann, bob} {
		c.run("/world party")
		c.awaitWorld("party")
		c.run("/xp 7")
	}
	must(0, bob.Leave(t.Context()))
	beast := must(nodes[0].Entities(t.Context(), "party"))
	beast = slices.DeleteFunc(beast, func(e actors.Result) bool { return strings.Contains(string(e.JSON), "Ann") })
	nodes[1].Kill()
	r.deleteWorld("party")
	if _, err := r.read(identityOf(beast[0])); causeOf(err) != wire.Absent {
		t.Errorf("an entity of the deleted world: %v", err)
	}

	// The name is free at once, and is another place.
	must(0, nodes[0].MakeInstance(t.Context(), "", spec))
	r.deleteWorld("party") // The same key, so it is the first that is meant.
	if w := nodes[0].World("party"); w == nil || w.ID() == first {
		t.Fatalf("the second world of that name is %v", w)
	}
	ann.awaitWorld("w")
	r.awaitEntity(1, `"xp":7`)
	r.awaitEntity(1, `"X":31`)
	if back := r.join(nodes[0], 2, "Bob"); back.Region().World != "moon" {
		t.Errorf("the offline player came back in %v", back.Region())
	}
	r.awaitEntity(2, `"xp":7`)
	must(0, nodes[0].DeleteWorld(t.Context(), actors.Once{}, "party"))
	r.awaitNoLeftovers()
	r.verify()
}

func identityOf(entity actors.Result) wire.Identity {
	return wire.Identity{Ref: must(ecs.ParseRef(string(entity.JSON[len(`{"UUID":"`):][:36])))}
}

func TestGameCodeMakesOneInstanceForAllWhoEnterAndItClosesWhenEmpty(t *testing.T) {
	t.Parallel()
	r := cryptRig(t, "")
	nodes := r.start("a", "b")
	ann, bob := r.join(nodes[0], 1, "Ann"), r.join(nodes[1], 2, "Bob")
	ann.run("/delve cript party")
	ann.await(wire.Said, `did you mean "crypt"`)
	ann.run("/delve crypt moon")
	ann.await(wire.Said, "already")

	var both sync.WaitGroup
	both.Go(func() { ann.run("/delve crypt party") })
	both.Go(func() { bob.run("/delve crypt party") })
	both.Wait()
	ann.awaitWorld("party")
	testrig.Until(t, "both in one instance", func() bool { return ann.Region() == bob.Region() })
	bob.run("/collapse")
	ann.awaitWorld("w")
	bob.awaitWorld("w")

	ann.run("/delve crypt party-2")
	ann.awaitWorld("party-2")
	must(0, ann.Leave(t.Context()))
	testrig.Until(t, "the empty one to close", func() bool { return len(nodes[0].Worlds())+len(nodes[1].Worlds()) == 4 })
	r.awaitNoLeftovers()
}

func TestInstancesOutliveEveryNodeAndAreSweptInTheirSleep(t *testing.T) {
	t.Parallel()
	r := cryptRig(t, "")
	node := r.start("a")[0]
	r.makeCrypt("party")
	beast := identityOf(must(node.Entities(t.Context(), "party"))[0])
	node.Kill()
	r.configure = nil // An instance needs its template only to be made.
	node = r.start("b")[0]
	if found := must(node.Entities(t.Context(), "party")); len(found) != 12 || node.World("party").Template() != "crypt" {
		t.Fatalf("after a restart the instance has %d entities", len(found))
	}
	testrig.Until(t, "it to sleep", func() bool {
		return !slices.ContainsFunc(node.Status(t.Context()).Regions, func(s actors.RegionStatus) bool { return s.World == "party" })
	})
	r.deleteWorld("party")
	if _, err := r.read(beast); causeOf(err) != wire.Absent {
		t.Errorf("a sleeper of the deleted world: %v", err)
	}
	r.awaitNoLeftovers()
	r.verify()
}

// stalling is storage that stores one first commit of a made world, and then hangs.
type stalling struct {
	cluster.Storage
	stalled *atomic.Int64
}

func (s stalling) Create(ctx context.Context, first *shard.Commit) error {
	err := s.Storage.Create(ctx, first)
	if region.IsMade(first.Fence.Region.World) && s.stalled.Add(1) > 1 {
		<-ctx.Done()
		return ctx.Err()
	}
	return err
}

func TestAWorldThatIsLeftHalfFilledIsNeverSeenAndLeavesNothing(t *testing.T) {
	t.Parallel()
	for name, interrupt := range map[string]func(*actors.Node, context.CancelFunc){
		"its node dies":       func(n *actors.Node, _ context.CancelFunc) { n.Kill() },
		"its caller gives up": func(_ *actors.Node, cancel context.CancelFunc) { cancel() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, stalled := cryptRig(t, ""), new(atomic.Int64)
			other := r.start("a")[0]
			r.wrap = func(s cluster.Storage) cluster.Storage { return stalling{s, stalled} }
			filler, failure := r.start("b")[0], make(chan error)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			spec := world.InstanceSpec{Template: "crypt", Name: "party"}
			go func() { failure <- filler.MakeInstance(ctx, "", spec) }()
			testrig.Until(t, "a part to be stored", func() bool { return stalled.Load() > 2 })
			if _, err := r.read(id(77)); causeOf(err) != wire.Absent || other.World("party") != nil {
				t.Errorf("while a world is filled, it is listed, or a lookup ends in %v", err)
			}
			if interrupt(filler, cancel); causeOf(<-failure) != wire.Unavailable {
				t.Error("the caller was not told to try again")
			}
			r.awaitNoLeftovers()
			must(0, other.MakeInstance(t.Context(), "", spec))
		})
	}
}

func TestAWideWorldThatIsGivenUpLeavesNothing(t *testing.T) {
	t.Parallel()
	r, stalled := cryptRig(t, ""), new(atomic.Int64)
	r.withTemplate(`{"Name": "crypt", "Template": true, "RegionChunks": 1, "Bounds": {"MaxX": 544, "MaxZ": 544},
		"Spawns": [{"Count": 1500}]}`)
	r.wrap = func(s cluster.Storage) cluster.Storage { return stalling{s, stalled} }
	node, failure := r.start("a")[0], make(chan error)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go func() { failure <- node.MakeInstance(ctx, "", world.InstanceSpec{Template: "crypt", Name: "party"}) }()
	testrig.Until(t, "most of its 289 regions to be stored", func() bool { return stalled.Load() > 260 })
	if cancel(); <-failure == nil {
		t.Fatal("the world was made")
	}
	r.awaitNoLeftovers()
}
