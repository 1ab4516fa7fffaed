package gateway

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"
	"go.opentelemetry.io/otel/metric"

	"github.com/worldmesh/worldmesh/actors"
	"github.com/worldmesh/worldmesh/internal/protocol"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// MaxViewChunks is the furthest that players can be set to see.
const MaxViewChunks = 8

// Config describes a gateway.
type Config struct {
	// Node returns the node that new connections use, or the reason why there is none.
	Node func() (*actors.Node, error)
	// Admits reports whether a token, which may be empty, is that of an admin.
	Admits func(token string) bool
	// Secret verifies players' tokens. With none, no token is taken.
	Secret string
	Guests bool

	MaxConnections, ViewChunks int

	Meter metric.Meter
	Log   *slog.Logger
}

// Gateway holds the connections of one process.
type Gateway struct {
	config  Config
	players atomic.Int64
	dropped metric.Int64Counter

	mu     sync.Mutex
	hub    *hub
	closed bool
	open   int
	served sync.WaitGroup
}

// New returns a gateway, which does nothing until it has a connection.
func New(config Config) (*Gateway, error) {
	g := &Gateway{config: config}
	_, err := config.Meter.Int64ObservableGauge("worldmesh.players",
		metric.WithDescription("Players who are connected to this process."),
		metric.WithInt64Callback(func(_ context.Context, o metric.Int64Observer) error {
			o.Observe(g.players.Load())
			return nil
		}))
	if err != nil {
		return nil, err
	}
	g.dropped, err = config.Meter.Int64Counter("worldmesh.connections.dropped",
		metric.WithDescription("Connections that were dropped because the client had stopped reading."))
	return g, err
}

// Play serves a player until their connection ends. It returns an error only if it has not replied.
func (g *Gateway) Play(w http.ResponseWriter, r *http.Request) error { return g.serve(w, r, g.play) }

// Watch is Play for an admin who looks on.
func (g *Gateway) Watch(w http.ResponseWriter, r *http.Request) error { return g.serve(w, r, g.watch) }

// Close tells every client to go to another node, and waits a moment for them to hear it. Their players stay in the
// world for the grace period.
func (g *Gateway) Close() {
	g.mu.Lock()
	g.closed = true
	if g.hub != nil {
		g.hub.stop()
	}
	g.mu.Unlock()
	ctx, done := context.WithTimeout(context.Background(), time.Second)
	go func() { g.served.Wait(); done() }()
	<-ctx.Done()
}

func (g *Gateway) serve(w http.ResponseWriter, r *http.Request, attend func(*hub, *conn, *protocol.Hello)) error {
	h, err := g.admit()
	if err != nil {
		return err
	}
	// Origins are the server's guard's to judge. No cookie or header counts here, so a foreign page gains nothing.
	socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true})
	if err != nil {
		g.release()
		return nil // Accept has replied.
	}
	// Returning frees the request and the stack that served it, for however long the player stays.
	go func() {
		defer g.release()
		c := newConn(socket, func() { g.dropped.Add(context.Background(), 1) })
		defer c.finish()
		defer context.AfterFunc(h.life, func() { c.close(websocket.StatusServiceRestart, "the node is stopping") })()
		if hello := c.readHello(); hello != nil {
			attend(h, c, hello)
		}
	}()
	return nil
}

// admit counts a connection, and returns the hub of the node that is current.
func (g *Gateway) admit() (*hub, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	node, err := g.config.Node()
	switch {
	case err != nil:
		return nil, wire.Refuse(wire.Unavailable, "%v", err)
	case g.closed:
		return nil, wire.Refuse(wire.Unavailable, "the node is stopping")
	case g.open >= g.config.MaxConnections:
		return nil, wire.Refuse(wire.Unavailable, "the node is full, with %d connections", g.open)
	}
	if g.hub == nil || g.hub.node != node {
		g.hub = startHub(node, g.config.ViewChunks, g.config.Log)
	}
	g.open++
	g.served.Add(1)
	return g.hub, nil
}

func (g *Gateway) release() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.open--
	g.served.Done()
}

var errNotAdmin = errors.New("this needs the admin token")
