package gateway

import (
	"context"
	"encoding/json"
	"time"

	"github.com/coder/websocket"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/internal/wire/protocol"
	"github.com/worldmesh/worldmesh/world"
)

const (
	maxWatchers = 32
	// seekEvery is how often the cluster is asked for a followed entity that is not in view.
	seekEvery = 500 * time.Millisecond
)

func (g *Gateway) watch(h *hub, c *conn, hello *protocol.Hello) {
	if hello.Version != protocol.WatchVersion {
		c.close(protocol.CloseMalformed, "a watcher speaks version %d, not %d", protocol.WatchVersion, hello.Version)
		return
	}
	if hello.Admin == nil || !g.config.IsAdmin(*hello.Admin) {
		c.close(protocol.CloseUnauthorized, "%v", errNotAdmin)
		return
	}
	w := &watcher{conn: c, held: map[*chunk]uint64{}}
	if !h.addWatcher(w) {
		c.close(websocket.StatusTryAgainLater, "the node has %d watchers already", maxWatchers)
		return
	}
	defer h.removeWatcher(w)
	ctx, cancel := context.WithCancel(h.life)
	defer cancel()
	go h.seek(ctx, w)
	c.sendJSON(h.welcome(func(*world.World) bool { return true }))
	for {
		var gaze protocol.Gaze
		if c.read(&gaze) != nil || !h.direct(w, gaze) {
			return
		}
	}
}

func (h *hub) addWatcher(w *watcher) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.watchers) >= maxWatchers {
		return false
	}
	h.watchers[w] = struct{}{}
	return true
}

func (h *hub) removeWatcher(w *watcher) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.watchers, w)
	w.leaveScene()
}

// direct acts on a watcher's frame, and reports whether it was valid.
func (h *hub) direct(w *watcher, gaze protocol.Gaze) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch s := h.scene(gaze.World); {
	case gaze.Type == protocol.TypeFollow:
		w.followed, w.found = gaze.ID, false
		return true
	case gaze.Type != protocol.TypeView:
		w.conn.close(protocol.CloseMalformed, "a watcher sends no frame of type %.32q", gaze.Type)
	case s == nil:
		w.conn.close(protocol.CloseMalformed, "there is no world %.64q", gaze.World)
	case gaze.MinX > gaze.MaxX || gaze.MinZ > gaze.MaxZ:
		w.conn.close(protocol.CloseMalformed, "a view's minimum cannot be above its maximum")
	default:
		w.look(s, gaze)
		return true
	}
	return false
}

// seek asks the cluster where the followed entity is, for as long as the watcher's scene does not have it.
func (h *hub) seek(ctx context.Context, w *watcher) {
	ticker := time.NewTicker(seekEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		h.mu.Lock()
		id, found := w.followed, w.found
		h.mu.Unlock()
		if id == 0 || found {
			continue
		}
		if report, ok := h.locate(ctx, id); ok {
			w.conn.sendJSON(report)
		}
	}
}

func (h *hub) locate(ctx context.Context, id uint64) (report protocol.Followed, ok bool) {
	ctx, cancel := context.WithTimeout(ctx, requestTime)
	defer cancel()
	var document struct {
		Components struct{ Transform *struct{ Position ecs.Vec3 } }
	}
	result, err := h.node.Read(ctx, wire.Identity{NetworkID: id}, wire.Edit{Verb: wire.GetEntity})
	if err != nil || json.Unmarshal(result.JSON, &document) != nil || document.Components.Transform == nil {
		return protocol.Followed{Type: protocol.TypeFollowed, ID: id, Gone: true}, !temporary(err)
	}
	return followed(id, region.NameOf(result.Region.World), document.Components.Transform.Position), true
}

func followed(id uint64, world string, at ecs.Vec3) protocol.Followed {
	return protocol.Followed{Type: protocol.TypeFollowed, ID: id, World: world, X: at.X, Y: at.Y, Z: at.Z}
}
