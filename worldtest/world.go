package worldtest

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/app/worldfile"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/sim/simulator"
	"github.com/worldmesh/worldmesh/world"
)

// World is a world under test. It starts paused at tick 0. Only the test's own goroutine may use it.
//
// A test may have more: see [World.Add]. They share their nodes, players and time, and an entity is found through any.
type World struct {
	*rig
	here *simulator.World
}

// rig is what the worlds of one test share.
type rig struct {
	t       reporter
	cluster *simulator.Cluster
	// templates holds the names of those that have been added.
	templates []string
	// running is set from a Run until anything needs the world to stand still.
	running bool
	// seen holds the worlds as they were last looked at. It is nil if they may have changed since.
	seen map[*simulator.World]*snapshot
	down [Nodes]bool
	// builds holds the first world as each node's game makes it.
	builds [Nodes]*world.World
	// standIns holds what Reply was given, by service, for the games of later upgrades.
	standIns map[string]any
	// usernames has everybody who has joined.
	usernames map[ecs.Ref]string
	// serial numbers the orders and spawns.
	serial uint64
}

// New returns the world that a world file's text describes, such as `{"Name": "test"}`, with a game of some plugins.
// Where there is no test, as in an example, t may be nil, and a failure is then a panic.
func New(t testing.TB, text string, plugins ...world.Plugin) *World {
	w := &World{rig: &rig{t: reporterOf(t), usernames: map[ecs.Ref]string{}}}
	w.t.Helper()
	w.mustBeText(text, "Load")
	w.start(worldfile.Parse("world file", []byte(text), w.game(plugins), worldfile.Overrides{}))
	return w
}

// Load is [New] for the world file at a path.
func Load(t testing.TB, path string, plugins ...world.Plugin) *World {
	w := &World{rig: &rig{t: reporterOf(t), usernames: map[ecs.Ref]string{}}}
	w.t.Helper()
	w.start(worldfile.Load(path, w.game(plugins), worldfile.Overrides{}))
	return w
}

// mustBeText catches a path in the place of a world file's text.
func (w *World) mustBeText(text, forPaths string) {
	if strings.HasSuffix(text, ".json") && !strings.Contains(text, "{") {
		w.t.Helper()
		w.t.Fatalf("worldtest: %q is a path, not a world file's text; give it to %s", text, forPaths)
	}
}

func (w *World) game(plugins []world.Plugin) *world.Game {
	w.t.Helper()
	game, err := world.NewGame(plugins...)
	w.check(err)
	engine.OnWarning(game, w.warn)
	for service, do := range w.standIns {
		engine.StandIn(game, service, do)
	}
	return game
}

func (w *World) warn(warning string) { w.t.Logf("worldtest: warning: %s", warning) }

func (w *World) start(file *worldfile.File, err error) {
	w.t.Helper()
	w.check(err)
	for _, warning := range file.Warnings {
		w.warn(warning)
	}
	w.cluster, err = simulator.New(file.World, uint64(file.World.Spec().Seed), file.Populate)
	w.check(err)
	w.here, w.builds = w.cluster.World, [Nodes]*world.World{file.World, file.World, file.World}
	w.cluster.Unaudited, w.cluster.Builds = true, w.buildsFor
	w.t.Cleanup(w.checkDeadLetters)
	w.Step(0)
}

// Tick returns the number of the last tick that has run.
func (w *World) Tick() int64 { return w.here.Tick() }

// Step runs some ticks, with exactly the result that "run" gives. Every world of the test runs that many of its own.
func (w *World) Step(ticks int) {
	w.t.Helper()
	if ticks < 0 {
		w.t.Fatalf("worldtest: cannot step %d ticks", ticks)
	}
	w.beforeChange()
	w.running = false
	w.check(w.cluster.StepAll(ticks))
}

// Run lets some of the world's time pass as it does under "serve": regions do not wait for each other, and save about
// once a second. The world is left running, so a [World.Crash] that comes next loses what was not yet saved. Looking at
// a running world, or changing it, first settles it.
func (w *World) Run(d time.Duration) {
	w.t.Helper()
	if d < 0 {
		w.t.Fatalf("worldtest: cannot run for %v", d)
	}
	if !w.running {
		w.Settle()
		w.cluster.ResumeAll()
	}
	w.beforeChange()
	w.running = true
	w.check(w.cluster.Run(d))
}

// Settle pauses the world, and has it handle the messages that are on their way, and those that they cause. No system
// runs, except in the one more tick that a running world takes to stop.
func (w *World) Settle() {
	w.t.Helper()
	w.beforeChange()
	w.running = false
	w.check(w.cluster.PauseAll())
}

// beforeLook settles a running world. It leaves a paused world's messages on their way.
func (w *World) beforeLook() {
	w.t.Helper()
	if w.mustBeUp(); w.running {
		w.Settle()
	}
}

// beforeChange is called before anything that may change the world.
func (w *World) beforeChange() {
	w.t.Helper()
	w.mustBeUp()
	w.seen = nil
}

func (w *World) mustBeUp() {
	if w.up() == 0 {
		w.t.Helper()
		w.t.Fatalf("worldtest: every node is down; Restart one")
	}
}

func (w *World) check(err error) {
	if err != nil {
		w.t.Helper()
		w.t.Fatalf("worldtest: %v", err)
	}
}

// reporter is the part of [testing.TB] that a world needs.
type reporter interface {
	Helper()
	Cleanup(func())
	Failed() bool
	Logf(format string, args ...any)
	Fatalf(format string, args ...any)
}

func reporterOf(t testing.TB) reporter {
	if t == nil {
		return noTest{}
	}
	return t
}

type noTest struct{}

func (noTest) Helper()                           {}
func (noTest) Cleanup(func())                    {}
func (noTest) Failed() bool                      { return false }
func (noTest) Logf(string, ...any)               {}
func (noTest) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }
