package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/worldmesh/worldmesh/internal/base/waiting"
	"github.com/worldmesh/worldmesh/internal/mesh"
	"github.com/worldmesh/worldmesh/internal/region"
)

const (
	// lease is how long a member may be silent, while NATS is known to work, before its regions go to others.
	lease = 2500 * time.Millisecond

	beatInterval = 250 * time.Millisecond
	// memberTTL clears away the keys of nodes that are long gone.
	memberTTL = time.Minute

	maxMemberName = 253
	maxAreas      = 64
)

var (
	// errNameTaken reports a second live process with one node's name.
	errNameTaken = errors.New("another running node has this name")
	// errWireVersion reports a cluster whose nodes this build cannot talk to.
	errWireVersion = errors.New("incompatible wire version")

	errLeft = errors.New("the node has left the cluster")
)

// JoinConfig describes a node to its cluster.
type JoinConfig struct {
	// Cluster keeps clusters apart on one NATS. It may be any text.
	Cluster string
	// Self needs a Name. Its ID is made up if empty.
	Self Member
	// Awake lists the regions that must run. The leader calls it about once a second, and keeps its plan if it fails.
	Awake func(context.Context) ([]region.Key, error)
	// RegionWidth returns the width in blocks of a world's regions, or 0 for an unknown world. Areas need it.
	RegionWidth func(world string) int
	Log         *slog.Logger

	wire int // mesh.Version, except in tests
}

// Membership is a node's place in a cluster. Its methods are safe for concurrent use, and only Leave waits for NATS.
type Membership struct {
	config   JoinConfig
	nc       *nats.Conn
	log      *slog.Logger
	bucket   *bucket
	subjects string // the prefix of the cluster's subjects
	started  time.Time

	ctx      context.Context
	stop     context.CancelCauseFunc
	running  sync.WaitGroup
	admitted chan struct{} // closed once a plan has listed this node
	changed  chan struct{}
	beatNow  chan struct{}
	wanted   chan struct{}

	view       atomic.Pointer[View]
	freshUntil atomic.Int64 // since started
	drains     atomic.Int32 // calls of Drain that stand
	demand     demand
}

// Join announces a node, and returns once the cluster's plan lists it. It waits for NATS, and for a dead leader's
// lease, until ctx ends, which has no effect afterwards. It fails at once if a running node has the same name, or
// the cluster another wire version, and within seconds if NATS's settings or permissions keep the node out.
func Join(ctx context.Context, nc *nats.Conn, config JoinConfig) (*Membership, error) {
	if name := config.Self.Name; name == "" || len(name) > maxMemberName || !utf8.ValidString(name) {
		return nil, fmt.Errorf("node name %.80q: must be 1 to %d bytes of UTF-8", name, maxMemberName)
	}
	if n := len(config.Self.Areas); n > maxAreas {
		return nil, fmt.Errorf("a node may have at most %d areas, got %d", maxAreas, n)
	}
	for _, area := range config.Self.Areas {
		if _, err := parseArea(area.String()); err != nil {
			return nil, err
		}
	}
	m := newMembership(nc, config)
	if err := m.start(); err != nil {
		m.stop(err)
		return nil, err
	}
	select {
	case <-m.admitted:
		return m, nil
	case <-ctx.Done():
		m.Leave()
		return nil, context.Cause(ctx)
	case <-m.Done():
		m.Leave()
		return nil, m.Err()
	}
}

func newMembership(nc *nats.Conn, config JoinConfig) *Membership {
	config.Self.ID = cmp.Or(config.Self.ID, rand.Text())
	config.wire = cmp.Or(config.wire, mesh.Version)
	m := &Membership{
		config: config, nc: nc, log: loggerOrDiscard(config.Log), started: time.Now(),
		subjects: "worldmesh." + natsToken(config.Cluster) + ".",
		admitted: make(chan struct{}), changed: make(chan struct{}, 1),
		beatNow: make(chan struct{}, 1), wanted: make(chan struct{}, 1),
	}
	m.ctx, m.stop = context.WithCancelCause(context.Background())
	m.view.Store(&View{})
	if config.Self.Draining {
		m.Drain()
	}
	// The bucket repeats each write on a plain subject, with its sequence number. Unlike a watcher, a subscription to
	// that has no state on the server, so it works again the moment that NATS does.
	m.bucket = &bucket{nc: nc, log: m.log}
	m.bucket.config = jetstream.KeyValueConfig{Bucket: bucketName(config.Cluster, "members"), TTL: memberTTL}
	m.bucket.config.RePublish = &jetstream.RePublish{Source: m.bucket.subject(">"), Destination: m.subjects + "wrote.>"}
	return m
}

func (m *Membership) start() error {
	writes, requests := make(chan *nats.Msg, 4096), make(chan *nats.Msg, 4096)
	for _, subscribe := range []func() (*nats.Subscription, error){
		func() (*nats.Subscription, error) { return m.nc.ChanSubscribe(m.subjects+"wrote.>", writes) },
		func() (*nats.Subscription, error) { return m.nc.ChanSubscribe(m.inbox(m.id(), "*"), requests) },
		func() (*nats.Subscription, error) { return m.nc.ChanSubscribe(m.subjects+requestAmend, requests) },
		func() (*nats.Subscription, error) { return m.nc.Subscribe(m.challengeSubject(m.id()), m.defendName) },
	} {
		sub, err := subscribe()
		if err != nil {
			return err
		}
		context.AfterFunc(m.ctx, func() { _ = sub.Unsubscribe() })
	}
	m.running.Go(m.keepBeating)
	m.running.Go(m.keepAsking)
	m.running.Go(func() { m.bucket.keepReplicated(m.ctx) })
	m.running.Go(func() { newRoster(m).follow(writes, requests) })
	return nil
}

// inbox returns the subject on which the member with an ID hears one kind of request.
func (m *Membership) inbox(id, kind string) string {
	return m.subjects + "to." + natsToken(id) + "." + kind
}

func (m *Membership) byline() byline {
	return byline{Wire: m.config.wire, Name: m.config.Self.Name, ID: m.id()}
}

func (m *Membership) wasAdmitted() bool {
	select {
	case <-m.admitted:
		return true
	default:
		return false
	}
}

// id returns this node's [Member.ID].
func (m *Membership) id() string { return m.config.Self.ID }

// View returns the latest plan that this node knows. Without NATS it is the last one seen.
func (m *Membership) View() *View { return m.view.Load() }

// Fresh reports whether the View can be acted on: a heartbeat sent within the last lease has come back, and so has
// every plan written before it. It is false without NATS, and in a process that has just woken from a freeze.
func (m *Membership) Fresh() bool {
	return int64(time.Since(m.started)) < m.freshUntil.Load() && m.ctx.Err() == nil
}

// Changed yields a value after the plan has changed or the node has become Fresh. It is always the same channel,
// and is meant for one receiver.
func (m *Membership) Changed() <-chan struct{} { return m.changed }

// Done is closed when the node has left, or has been put out for the reason that [Membership.Err] gives.
func (m *Membership) Done() <-chan struct{} { return m.ctx.Done() }

// Err returns why the node was put out, for one of the reasons that fail [Join], or else nil. A node that has been
// put out is never Fresh again, and should stop.
func (m *Membership) Err() error {
	if err := context.Cause(m.ctx); !errors.Is(err, errLeft) {
		return err
	}
	return nil
}

// Drain asks for this node's regions to be given to others, and for it to be given none until undo is called. Before
// stopping, wait until the View gives it none, or [View.Last] says that nobody can take them, or it is not Fresh.
func (m *Membership) Drain() (undo func()) {
	m.drains.Add(1)
	waiting.Nudge(m.beatNow)
	return sync.OnceFunc(func() {
		m.drains.Add(-1)
		waiting.Nudge(m.beatNow)
	})
}

// Leave takes the node out of the cluster, so that nobody waits for its lease. It may be called more than once, and
// leaves the connection open.
func (m *Membership) Leave() {
	m.stop(errLeft)
	m.running.Wait()
}
