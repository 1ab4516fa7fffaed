// Package mesh carries payloads between the actor systems of a cluster's nodes.
//
// It uses the gRPC service, handshake and envelopes of Proto.Actor remote, with endpoints of its own. The stock
// endpoints queue without limit for a frozen peer, build batches that gRPC then refuses, and sleep for seconds after a
// failed dial; and remote.Start replaces gRPC's global logger, which races with every other node in the process.
//
// Delivery is at most once, and in order for each address. Resending is the caller's job.
package mesh

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/asynkron/protoactor-go/remote"
	"google.golang.org/grpc"
	"google.golang.org/grpc/keepalive"
)

// Version numbers everything that nodes say to each other, here and over NATS. It rises with any change after which
// nodes of the old and the new build cannot share a cluster, and nodes that differ in it refuse each other.
const Version = 2

const (
	// QueueLimit is how many bytes may wait for one peer, or for one listener, before further payloads are dropped.
	// A queue below the limit takes a payload of any size.
	QueueLimit = 64 << 20
	// queueOverhead is charged for each payload, so that empty ones fill a queue too.
	queueOverhead = 64
	// batchLimit bounds a gRPC message, well under the 4 MiB that a receiver accepts.
	batchLimit = 1 << 20
	// window is fixed, which spares gRPC the pings that it would size the window by.
	window = 8 << 20

	redialPause    = 200 * time.Millisecond
	connectTimeout = 5 * time.Second
	pingInterval   = 10 * time.Second
)

var errBacklog = errors.New("its queue is full")

// Config describes a node's place in the mesh. The zero value is a free port on loopback, in plain text.
type Config struct {
	// Listen is the host and port to bind.
	Listen string
	// Advertise is what peers dial, if that is not Listen: a host, with or without a port.
	Advertise string
	// InProcess opens no port, so that only the meshes of this process can reach this one.
	InProcess bool
	// Cluster and Timeline must be the same on nodes that are to talk.
	Cluster  string
	Timeline uint64
	// TLS, as made by [LoadTLS], encrypts the mesh and accepts only peers with a certificate.
	TLS *tls.Config
	Log *slog.Logger
}

// Mesh is one node's actor system and its connections. It is safe for concurrent use.
type Mesh struct {
	config     Config
	address    string
	system     *actor.ActorSystem
	supervisor actor.SupervisorStrategy
	server     *grpc.Server
	complaints complaints
	ctx        context.Context
	cancel     context.CancelFunc
	running    sync.WaitGroup

	mu        sync.Mutex
	links     map[string]*link
	listeners map[string]*listener
}

// Start binds the port and begins to accept peers.
func Start(config Config) (*Mesh, error) {
	config.Log = cmp.Or(config.Log, slog.New(slog.DiscardHandler))
	if config.Timeline != 0 {
		config.Cluster = fmt.Sprintf("%s, rewound at %d", config.Cluster, config.Timeline)
	}
	socket, address, err := listen(config)
	if err != nil {
		return nil, err
	}
	m := &Mesh{
		config: config, address: address, system: newSystem(address, config.Log),
		complaints: complaints{log: config.Log}, supervisor: actor.NewRestartingStrategy(),
		links: map[string]*link{}, listeners: map[string]*listener{},
	}
	m.ctx, m.cancel = context.WithCancel(context.Background())
	m.server = grpc.NewServer(
		grpc.Creds(m.credentials()), grpc.ConnectionTimeout(connectTimeout),
		grpc.StaticStreamWindowSize(window), grpc.StaticConnWindowSize(window),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: pingInterval, Timeout: pingInterval}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: pingInterval / 2}))
	remote.RegisterRemotingServer(m.server, &reader{mesh: m})
	m.running.Go(func() {
		if err := m.server.Serve(socket); err != nil && m.ctx.Err() == nil {
			config.Log.Error("the port for other nodes has closed", "error", err)
		}
	})
	return m, nil
}

// listen returns a mesh's socket, and the address that peers dial it at.
func listen(config Config) (socket net.Listener, address string, err error) {
	if config.InProcess {
		pipe := listenInProcess()
		return pipe, pipe.address, nil
	}
	if socket, err = net.Listen("tcp", cmp.Or(config.Listen, "127.0.0.1:0")); err != nil {
		return nil, "", fmt.Errorf("cannot open the port for other nodes: %w", err)
	}
	if address, err = advertised(config.Advertise, socket.Addr().(*net.TCPAddr)); err != nil {
		socket.Close()
	}
	return socket, address, err
}

// advertised returns the address that peers can dial a socket at.
func advertised(given string, bound *net.TCPAddr) (string, error) {
	if _, _, err := net.SplitHostPort(given); err == nil {
		return given, nil
	}
	if given != "" {
		return net.JoinHostPort(strings.Trim(given, "[]"), fmt.Sprint(bound.Port)), nil
	}
	if !bound.IP.IsUnspecified() {
		return bound.String(), nil
	}
	interfaces, _ := net.InterfaceAddrs()
	for _, candidate := range interfaces {
		if network, ok := candidate.(*net.IPNet); ok && network.IP.IsGlobalUnicast() {
			return (&net.TCPAddr{IP: network.IP, Port: bound.Port}).String(), nil
		}
	}
	return "", fmt.Errorf("listening on %s, but no interface has an address to dial: give --mesh-advertise", bound)
}

// newSystem returns an actor system that logs nothing but panics, which its supervisors would otherwise swallow.
func newSystem(address string, log *slog.Logger) *actor.ActorSystem {
	system := actor.NewActorSystem(actor.WithLoggerFactory(func(*actor.ActorSystem) *slog.Logger {
		return slog.New(slog.DiscardHandler)
	}))
	narrowRegistry(system)
	system.ProcessRegistry.Address = address
	system.EventStream.Subscribe(func(event any) {
		if failure, ok := event.(*actor.SupervisorEvent); ok {
			log.Error("an actor panicked", "actor", failure.Child.GetId(), "panic", fmt.Sprint(failure.Reason),
				"stack", string(debug.Stack())) // A supervisor is called before the stack unwinds.
		}
	})
	return system
}

// System returns the node's actor system.
func (m *Mesh) System() *actor.ActorSystem { return m.system }

// Spawn starts an actor that is restarted after every panic, keeping its fields and its mailbox. Proto.Actor's default
// supervisor would stop it for good at the eleventh panic in ten seconds. The name is for the log.
func (m *Mesh) Spawn(name string, a actor.Actor, options ...actor.PropsOption) *actor.PID {
	props := actor.PropsFromProducer(func() actor.Actor { return a }, actor.WithGuardian(m.supervisor))
	return m.system.Root.SpawnPrefix(props.Configure(options...), name)
}

// Address returns what peers pass to [Mesh.Send] to reach this node.
func (m *Mesh) Address() string { return m.address }

// listener is the actor behind a name.
type listener struct {
	pid    *actor.PID
	queued atomic.Int64
}

type delivery struct {
	from    string
	payload []byte
}

// Listen has handle called with each payload sent to name, one call at a time, in place of any earlier handler.
// The payload is the handler's to keep, but not to change: a sender on this node may still hold it.
func (m *Mesh) Listen(name string, handle func(from string, payload []byte)) {
	l := &listener{}
	l.pid = m.Spawn(name, actor.ReceiveFunc(func(c actor.Context) {
		if d, ok := c.Message().(delivery); ok && m.ctx.Err() == nil {
			l.queued.Add(-weight(d.payload))
			handle(d.from, d.payload)
		}
	}))
	m.mu.Lock()
	defer m.mu.Unlock()
	if earlier := m.listeners[name]; earlier != nil {
		m.system.Root.Stop(earlier.pid)
	}
	m.listeners[name] = l
}

func weight(payload []byte) int64 { return int64(len(payload)) + queueOverhead }

func (m *Mesh) deliver(from, name string, payload []byte) {
	m.mu.Lock()
	l := m.listeners[name]
	m.mu.Unlock()
	switch {
	case l == nil:
	case l.queued.Load() >= QueueLimit:
		m.complaints.warn("dropping payloads that a listener is too slow for", name, errBacklog)
	default:
		l.queued.Add(weight(payload))
		m.system.Root.Send(l.pid, delivery{from, payload})
	}
}

// Send queues a payload for the listener called name at address, and never blocks. The caller must not change the
// payload afterwards. It is lost if the peer is down or too far behind, or has no such listener.
func (m *Mesh) Send(address, name string, payload []byte) {
	if address == m.address {
		m.deliver(address, name, payload)
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.ctx.Err() != nil {
		return
	}
	l := m.links[address]
	if l == nil {
		l = &link{mesh: m, address: address, wake: make(chan struct{}, 1)}
		m.links[address] = l
		m.running.Go(l.run)
	}
	l.push(outgoing{name: name, payload: payload})
}

// Flush waits until everything sent so far has reached its node or been lost, or until ctx ends.
func (m *Mesh) Flush(ctx context.Context) {
	var marks []chan struct{}
	m.mu.Lock()
	for _, l := range m.links {
		marks = append(marks, make(chan struct{}))
		l.push(outgoing{flushed: marks[len(marks)-1]})
	}
	m.mu.Unlock()
	for _, mark := range marks {
		select {
		case <-mark:
		case <-ctx.Done():
		case <-m.ctx.Done():
		}
	}
}

// Close drops every connection and whatever is queued, as a crash would. Actors that the caller spawned are the
// caller's to stop.
func (m *Mesh) Close() {
	m.mu.Lock()
	m.cancel()
	m.mu.Unlock()
	m.server.Stop()
	m.running.Wait()
}
