package gateway

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"
	"go.opentelemetry.io/otel/metric"
	"golang.org/x/time/rate"

	"github.com/worldmesh/worldmesh/actors"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/internal/wire/protocol"
)

// MaxViewChunks is the furthest that players can be set to see.
const MaxViewChunks = 8

// Config describes a gateway.
type Config struct {
	// Node returns the node that new connections use, or the reason why there is none.
	Node func() (*actors.Node, error)
	// IsAdmin reports whether a token, which may be empty, is that of an admin.
	IsAdmin func(token string) bool
	// Secret and Login verify players' tokens. With neither, no token is taken.
	Secret string
	Login  LoginService
	Guests bool

	MaxConnections, ViewChunks int
	// MaxPerAddress is the most connections from one public address, or 0 for no limit but MaxConnections.
	MaxPerAddress int

	Meter metric.Meter
	Log   *slog.Logger
}

// Gateway holds the connections of one process.
type Gateway struct {
	config  Config
	players atomic.Int64
	dropped metric.Int64Counter
	sends   allowances
	// issuer is nil without a login service. stopIssuer ends the fetching of its keys.
	issuer     *issuer
	stopIssuer context.CancelFunc
	backlogs   *backlogs

	mu     sync.Mutex
	hub    *hub
	closed bool
	open   int
	// from counts the open connections from each public address: see sourceOf.
	from   map[netip.Prefix]int
	served sync.WaitGroup
}

// New returns a gateway, which does nothing until it has a connection.
func New(config Config) (*Gateway, error) {
	g := &Gateway{config: config, from: map[netip.Prefix]int{}, backlogs: newBacklogs(maxBacklogs)}
	g.sends.limiters = map[ecs.Ref]*rate.Limiter{}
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
	if err != nil {
		return nil, err
	}
	g.dropped.Add(context.Background(), 0) // An alert needs the series before the first event.
	var life context.Context
	if life, g.stopIssuer = context.WithCancel(context.Background()); config.Login.JWKS != "" {
		g.issuer, err = newIssuer(life, config.Login, config.Log)
	}
	return g, err
}

// Play serves a player until their connection ends. It returns an error only if it has not replied.
func (g *Gateway) Play(w http.ResponseWriter, r *http.Request) error { return g.serve(w, r, g.play) }

// Watch is Play for an admin who looks on.
func (g *Gateway) Watch(w http.ResponseWriter, r *http.Request) error { return g.serve(w, r, g.watch) }

// Close tells every client to go to another node, and waits a moment for that to be sent. Their players stay in the
// world for the grace period.
func (g *Gateway) Close() {
	g.stopIssuer()
	g.mu.Lock()
	g.closed = true
	if g.hub != nil {
		g.hub.stop(errStopping)
	}
	g.mu.Unlock()
	ctx, done := context.WithTimeout(context.Background(), time.Second)
	go func() { g.served.Wait(); done() }()
	<-ctx.Done()
}

// Dismiss tells every client to connect again, and why. It is for a node that is about to be replaced in this process.
func (g *Gateway) Dismiss(reason string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.hub != nil {
		g.hub.stop(errors.New(reason))
	}
}

func (g *Gateway) serve(w http.ResponseWriter, r *http.Request, handle func(*hub, *conn, *protocol.Hello)) error {
	source := sourceOf(r.RemoteAddr)
	h, err := g.reserve(source)
	if err != nil {
		return err
	}
	// The HTTP server has checked the origin. No cookie or header counts here, so a foreign page gains nothing.
	socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true})
	if err != nil {
		g.release(source)
		return nil // Accept has replied.
	}
	// Returning frees the request and the stack that served it, for however long the player stays.
	go func() {
		defer g.release(source)
		c := newConn(socket, g.backlogs, func() { g.dropped.Add(context.Background(), 1) })
		defer c.finish()
		defer context.AfterFunc(h.life, func() { h.dismiss(c) })()
		if hello := c.readHello(); hello != nil {
			handle(h, c, hello)
		}
	}()
	return nil
}

// sourceOf returns what a connection is counted under: its IPv4 address, or the IPv6 network that one host is given.
// It is zero for an address that is not public, which may be a proxy's and so stand for any number of players.
func sourceOf(remote string) (source netip.Prefix) {
	peer, _ := netip.ParseAddrPort(remote)
	if address := peer.Addr().Unmap(); address.IsGlobalUnicast() && !address.IsPrivate() && !shared.Contains(address) {
		source, _ = address.Prefix(min(address.BitLen(), 64))
	}
	return source
}

// shared is the address space of RFC 6598, in which some clusters put their pods.
var shared = netip.MustParsePrefix("100.64.0.0/10")

// reserve counts a connection, and returns the hub of the node that is current.
func (g *Gateway) reserve(source netip.Prefix) (*hub, error) {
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
	case g.config.MaxPerAddress > 0 && g.from[source] >= g.config.MaxPerAddress:
		return nil, wire.Refuse(wire.Unavailable, "this address has %d connections, which is the limit", g.from[source])
	}
	if g.hub == nil || g.hub.node != node {
		g.hub = startHub(node, g.config.ViewChunks, g.config.Log)
	}
	if g.open++; source.IsValid() {
		g.from[source]++
	}
	g.served.Add(1)
	return g.hub, nil
}

func (g *Gateway) release(source netip.Prefix) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.open--
	if g.from[source]--; g.from[source] <= 0 {
		delete(g.from, source)
	}
	g.served.Done()
}

var errNotAdmin = errors.New("this needs the admin token")
