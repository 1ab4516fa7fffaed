package gateway

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/coder/websocket"
	"golang.org/x/time/rate"

	"github.com/worldmesh/worldmesh/actors"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/internal/wire/protocol"
)

const (
	// A hub makes a frame at every beat, and with more than manyViewers at every second.
	beatEvery   = 50 * time.Millisecond
	manyViewers = 250
)

var errNodeDied = errors.New("the node has died")

// hub is one node's connections, and what they see.
type hub struct {
	node       *actors.Node
	viewChunks int
	// life ends when the gateway does, or with errNodeDied when the node does first.
	life context.Context
	stop context.CancelCauseFunc

	// mu guards all that follows, and every scene, viewer and watcher.
	mu       sync.Mutex
	scenes   map[string]*scene
	viewers  map[*viewer]struct{}
	watchers map[*watcher]struct{}
	scratch  protocol.Records
	// latest holds the last viewer to come for each network id.
	latest map[uint64]*viewer
	// skipped is set if the last beat made no frame.
	skipped bool
}

func startHub(node *actors.Node, viewChunks int, log *slog.Logger) *hub {
	h := &hub{
		node: node, viewChunks: viewChunks,
		scenes: map[string]*scene{}, viewers: map[*viewer]struct{}{}, watchers: map[*watcher]struct{}{},
		latest: map[uint64]*viewer{},
	}
	h.life, h.stop = context.WithCancelCause(context.Background())
	h.mu.Lock()
	defer h.mu.Unlock()
	feeds, complaints := node.Subscriber(h.receive), &rate.Sometimes{Interval: time.Minute}
	complain := func(err error) { complaints.Do(func() { log.Error("blocks cannot be shown", "error", err) }) }
	for _, w := range node.Worlds() {
		h.scenes[w.Spec().Name] = newScene(w, feeds, complain)
	}
	go h.run()
	return h
}

func (h *hub) run() {
	defer h.stop(errNodeDied)
	ticker := time.NewTicker(beatEvery)
	defer ticker.Stop()
	for {
		select {
		case <-h.life.Done():
			return
		case <-h.node.Done():
			return
		case <-ticker.C:
		}
		start := time.Now()
		h.beat(start)
		time.Sleep(min(time.Since(start), time.Second)) // A hub with too much to do makes fewer frames.
	}
}

// dismiss ends a connection once the hub's life has. A node that has died says nothing, as if its process had crashed.
func (h *hub) dismiss(c *conn) {
	if errors.Is(context.Cause(h.life), errNodeDied) {
		c.close(0, "")
	} else {
		c.close(websocket.StatusServiceRestart, "the node is stopping")
	}
}

func (h *hub) beat(now time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.skipped = !h.skipped && len(h.viewers) > manyViewers; !h.skipped {
		h.frame(now)
	}
}

func (h *hub) frame(now time.Time) {
	for _, s := range h.scenes {
		s.begin(now)
	}
	for v := range h.viewers {
		h.scratch = v.show(h.scratch[:0], h.scenes[v.session.Region().World])
	}
	for w := range h.watchers {
		h.scratch = w.show(h.scratch[:0])
	}
	for _, s := range h.scenes {
		s.end()
	}
}

func (h *hub) receive(topic wire.Topic, snapshot bool, body []byte) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	s := h.scenes[topic.Region.World]
	err := s.receive(topic, snapshot, body)
	for _, id := range s.answered {
		if v := h.latest[id]; v != nil && v.scene == s {
			h.scratch = v.echo(h.scratch[:0])
		}
	}
	return err
}

func (h *hub) addViewer(c *conn, session *actors.Session) *viewer {
	v := &viewer{conn: c, session: session}
	v.window.radius = int32(h.viewChunks)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.viewers[v], h.latest[session.NetworkID] = struct{}{}, v
	return v
}

func (h *hub) removeViewer(v *viewer) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.viewers, v)
	if id := v.session.NetworkID; h.latest[id] == v {
		delete(h.latest, id)
	}
	v.leaveScene()
}

func (h *hub) welcome() protocol.Welcome {
	welcome := protocol.Welcome{Type: protocol.TypeWelcome, Version: protocol.Version, Node: h.node.Name()}
	for _, w := range h.node.Worlds() {
		spec := w.Spec()
		welcome.Worlds = append(welcome.Worlds, protocol.World{
			Name: spec.Name, TickRate: spec.TickRate, RegionWidth: spec.RegionChunks * ecs.ChunkSize,
			Wrap: spec.Wrap, Bounds: (*protocol.Bounds)(spec.Bounds),
		})
	}
	return welcome
}
