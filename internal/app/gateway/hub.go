package gateway

import (
	"context"
	"errors"
	"log/slog"
	"runtime"
	"sync"
	"time"

	"github.com/coder/websocket"
	"golang.org/x/time/rate"

	"github.com/worldmesh/worldmesh/actors"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/internal/wire/protocol"
	"github.com/worldmesh/worldmesh/world"
)

var (
	errNodeDied = errors.New("the node has died")
	errStopping = errors.New("the node is stopping")
)

// hub is one node's connections, and what they see.
type hub struct {
	node       *actors.Node
	viewChunks int
	words      *protocol.Vocabulary
	newScene   func(*world.World) *scene
	// life ends with what clients are to be told, or with errNodeDied if the node ends first.
	life context.Context
	stop context.CancelCauseFunc

	// mu guards all that follows, and every scene, viewer and watcher.
	mu       sync.Mutex
	scenes   map[string]*scene // by their worlds' IDs
	viewers  map[*viewer]struct{}
	watchers map[*watcher]struct{}
	frame    frame
	// latest holds each player's newest connection, by network id.
	latest map[uint64]*viewer
	// now is the time of the last beat. Times count from a second before the hub began, so zero is long ago.
	now      time.Duration
	schedule schedule
}

func startHub(node *actors.Node, viewChunks int, log *slog.Logger) *hub {
	h := &hub{
		node: node, viewChunks: viewChunks, words: protocol.NewVocabulary(engine.Vocabulary(node.Game())),
		scenes: map[string]*scene{}, viewers: map[*viewer]struct{}{}, watchers: map[*watcher]struct{}{},
		latest: map[uint64]*viewer{},
	}
	h.life, h.stop = context.WithCancelCause(context.Background())
	h.mu.Lock()
	defer h.mu.Unlock()
	feeds, complaints := node.Subscriber(h.receive), &rate.Sometimes{Interval: time.Minute}
	complain := func(err error) { complaints.Do(func() { log.Error("blocks cannot be shown", "error", err) }) }
	h.newScene = func(w *world.World) *scene { return newScene(w, feeds, complain) }
	go h.run()
	return h
}

func (h *hub) run() {
	defer h.stop(errNodeDied)
	origin, timer := time.Now().Add(-time.Second), time.NewTimer(beatEvery)
	for {
		select {
		case <-h.life.Done():
			return
		case <-h.node.Done():
			return
		case <-timer.C:
			// A timer's goroutine jumps the scheduler's queue, and gets only the rest of another's time slice. It would
			// not notice that the node is busy, and would often be preempted with the lock that feeds need.
			runtime.Gosched()
			timer.Reset(h.beat(time.Since(origin))) // Unlike a ticker, this leaves a gap however long a beat takes.
		}
	}
}

// dismiss ends a connection once the hub's life has. A node that has died says nothing, as if its process had crashed.
func (h *hub) dismiss(c *conn) {
	if cause := context.Cause(h.life); errors.Is(cause, errNodeDied) {
		c.close(0, "")
	} else {
		c.close(websocket.StatusServiceRestart, "%v", cause)
	}
}

// beat sends the frames that have come due, and returns how long to wait for the next beat.
func (h *hub) beat(now time.Duration) time.Duration {
	h.mu.Lock()
	defer h.mu.Unlock()
	elapsed, players := max(now-h.now, 1), len(h.viewers)
	h.now += elapsed
	for _, s := range h.scenes {
		s.now = h.now
	}
	due := h.schedule.advance(elapsed, players)
	for v := range h.viewers {
		if due.has(v.phase) {
			v.view.budget.earn(frameInterval(players), players)
			v.show(&h.frame, h.scene(v.session.Region().World))
		}
	}
	if due.has(0) { // This comes round once in each interval between frames.
		h.endScenes()
		for w := range h.watchers {
			w.show(&h.frame)
		}
		for _, s := range h.scenes {
			s.expire()
		}
	}
	if players+len(h.watchers) == 0 {
		return frameEvery
	}
	return beatEvery
}

// scene returns that of the world with a name or an ID, or nil if there is no such world.
func (h *hub) scene(name string) *scene {
	w := h.node.World(name)
	if w == nil {
		return nil
	}
	id := w.ID()
	if h.scenes[id] == nil {
		h.scenes[id] = h.newScene(w)
		h.scenes[id].now = h.now
	}
	return h.scenes[id]
}

// endScenes drops those of the worlds that have been deleted. Their players are on their way to another.
func (h *hub) endScenes() {
	for id, s := range h.scenes {
		if h.node.World(id) != nil {
			continue
		}
		for w := range h.watchers {
			if w.scene == s {
				w.leaveScene()
			}
		}
		s.end()
		delete(h.scenes, id)
	}
}

func (h *hub) receive(topic wire.Topic, snapshot bool, body []byte) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	s := h.scenes[topic.Region.World]
	if s == nil {
		return errOutOfStep
	}
	err := s.receive(topic, snapshot, body)
	for _, id := range s.answered {
		if v := h.latest[id]; v != nil && v.view.scene == s {
			v.echo(&h.frame)
		}
	}
	return err
}

func (h *hub) addViewer(p *player) *viewer {
	id := p.session.NetworkID
	v := &viewer{conn: p.conn, session: p.session, dialect: p.dialect, standpoint: &p.standpoint, phase: phaseOf(id)}
	v.view.window.radius = int32(h.viewChunks)
	v.view.budget.earn(time.Second, 1)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.viewers[v], h.latest[id] = struct{}{}, v
	return v
}

func (h *hub) removeViewer(v *viewer) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.viewers, v)
	if id := v.session.NetworkID; h.latest[id] == v {
		delete(h.latest, id)
	}
	v.view.leaveScene()
}

// welcome returns the part of a Welcome that players and watchers share, in version 1. Of the instances, which may
// be many, it lists those that are wanted.
func (h *hub) welcome(wanted func(instance *world.World) bool) protocol.Welcome {
	welcome := protocol.Welcome{Type: protocol.TypeWelcome, Version: 1, Node: h.node.Name()}
	for _, w := range h.node.Worlds() {
		if w.Template() == "" || wanted(w) {
			welcome.Worlds = append(welcome.Worlds, describe(w))
		}
	}
	return welcome
}

func describe(w *world.World) protocol.World {
	spec := w.Spec()
	return protocol.World{
		Name: spec.Name, TickRate: spec.TickRate, RegionWidth: spec.RegionChunks * ecs.ChunkSize,
		Wrap: spec.Wrap, Bounds: (*protocol.Bounds)(spec.Bounds), Template: w.Template(),
	}
}
