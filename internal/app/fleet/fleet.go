// Package fleet runs the nodes of one process: either one node of a cluster on NATS and Redis, or a whole cluster
// with both embedded, which can gain and lose nodes while it runs.
package fleet

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/worldmesh/worldmesh/actors"
	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/base/waiting"
	"github.com/worldmesh/worldmesh/internal/node/rewind"
	"github.com/worldmesh/worldmesh/internal/node/worldrecord"
	"github.com/worldmesh/worldmesh/internal/table"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// MaxNodes bounds the nodes of an embedded cluster, whose connections grow with their square.
const MaxNodes = 32

// Config describes a fleet. It is embedded unless it has NATS and Redis.
type Config struct {
	// Node is what every node starts with, less its Storage, NATS, Outage and Lost. Its Telemetry is that of the
	// process. Embedded nodes add a number to its Name.
	Node    actors.Config
	Version string

	Data  string
	Nodes int

	NATS, Redis  string
	WaitReplicas int

	// Rewinding, if set, is called before the nodes are ended for a rewind.
	Rewinding func()
}

// Fleet is safe for concurrent use, also before it has started.
type Fleet struct {
	config Config
	// storage and store are one, which is opened again after each rewind.
	storage cluster.Storage
	store   table.Store
	nats    *cluster.NATSServer
	failed  chan error

	// stopFollowing ends the watch for rewinds, and lookNow hurries it. asked is the ID of the last that was asked for here.
	stopFollowing func()
	lookNow       chan struct{}
	asked         atomic.Pointer[string]
	// lost is set once a node has found that storage no longer has one of its worlds.
	lost atomic.Bool

	// changing is held for the whole of a start, a stop, a rewind, or a change of size.
	changing sync.Mutex
	numbered int
	timeline uint64

	mu      sync.Mutex
	members []*member
	// unready is nil from when every node has started until the fleet begins to stop.
	unready error
}

var (
	errStarting = wire.Refuse(wire.Unavailable, "the node is starting")
	errWaiting  = wire.Refuse(wire.Unavailable, "the node is waiting for NATS or Redis")
	errStopping = wire.Refuse(wire.Unavailable, "the node is stopping")
	errFixed    = wire.Refuse(wire.Exists, "only an embedded cluster can add and kill nodes: start or stop a process")
)

// New returns a fleet that has not started.
func New(config Config) *Fleet {
	config.Node.Outage = &actors.Outage{}
	f := &Fleet{
		config: config, failed: make(chan error, 1), unready: errStarting,
		stopFollowing: func() {}, lookNow: make(chan struct{}, 1),
	}
	if config.Node.Archive != nil {
		// A fresh world would take players' writes, and stand in the way of a restore. Nodes that start refuse that.
		f.config.Node.Lost = func() { f.lost.Store(true) }
	}
	return f
}

// Embedded reports whether the whole cluster is in this process.
func (f *Fleet) Embedded() bool { return f.config.NATS == "" }

// Start opens storage and starts the nodes, waiting for NATS and Redis until ctx ends. Call Stop even if it fails.
func (f *Fleet) Start(ctx context.Context) error {
	f.changing.Lock()
	defer f.changing.Unlock()
	if err := f.launch(ctx, f.config.Nodes); err != nil {
		return err
	}
	f.reportChangedFiles(ctx)
	f.setUnready(nil)
	life, end := context.WithCancel(context.Background())
	var following sync.WaitGroup
	following.Go(func() { f.followRewinds(life) })
	f.stopFollowing = func() { end(); following.Wait() }
	return nil
}

// launch opens storage and starts so many nodes, or one if it is not embedded. It does so again if a rewind comes between.
func (f *Fleet) launch(ctx context.Context, nodes int) (err error) {
	for {
		if f.Embedded() {
			err = f.startEmbedded(ctx, nodes)
		} else {
			err = f.join(ctx)
		}
		if !errors.Is(err, cluster.ErrRewound) {
			return err
		}
		f.discard()
	}
}

// open opens the storage that a config names.
func (c *Config) open(ctx context.Context) (s rewindStorage, err error) {
	if c.Redis == "" {
		s.Storage, err = cluster.OpenFile(c.Data)
	} else {
		s.Storage, err = cluster.OpenRedis(ctx, c.Redis,
			cluster.RedisOptions{Cluster: c.Node.Cluster, WaitReplicas: c.WaitReplicas, Log: c.Node.Log})
	}
	for err == nil {
		if s.Store, err = table.Find(ctx, s.Storage); err == nil {
			return s, nil
		} else if c.Redis != "" && waiting.Sleep(ctx, lookEvery) { // Redis has gone away again.
			err = nil
		}
	}
	if s.Storage != nil {
		s.Close()
	}
	return s, err
}

// openStorage sees any rewind through first. It then fails with [cluster.ErrRewound], since storage must be opened anew.
func (f *Fleet) openStorage(ctx context.Context) error {
	storage, err := f.config.open(ctx)
	if err != nil {
		return err
	}
	f.storage, f.store = storage.Storage, storage.Store
	var from *source
	if kept := f.config.Node.Archive; kept != nil {
		from = &source{Archive: kept.Archive}
	}
	status, err := newFinisher(&f.config, storage, from, func(intention rewind.Intention) bool {
		f.setUnready(errRewinding)
		asked := f.asked.Load()
		return f.Embedded() || asked != nil && *asked == intention.ID
	}).finish(ctx)
	if f.timeline = status.Timeline; err == nil && !status.Writable {
		return cluster.ErrRewound
	}
	return err
}

// discard ends the nodes as a crash would, and closes storage.
func (f *Fleet) discard() {
	f.mu.Lock()
	members := f.members
	f.members = nil
	f.mu.Unlock()
	var ending sync.WaitGroup
	for _, m := range members {
		ending.Go(func() { m.Kill(); m.close() })
	}
	if ending.Wait(); f.storage != nil {
		_ = f.storage.Close() // Nothing is waiting to be written.
	}
	f.storage, f.store = nil, nil
}

const fileChanged = "the world file, or how the game reads it, has changed since it populated the world: " +
	"its settings apply, but not its entities, spawns or blocks; to start afresh, use empty storage"

// reportChangedFiles explains, once for the process, why an edit of a world file seems to do nothing.
func (f *Fleet) reportChangedFiles(ctx context.Context) {
	for _, w := range f.config.Node.Worlds {
		stored, err := worldrecord.Read(ctx, f.storage, w.World.Spec().Name)
		if err == nil && stored != nil && stored.Digest != w.Digest {
			f.config.Node.Log.Info(fileChanged, "world", stored.Name)
		}
	}
}

func (f *Fleet) setUnready(cause error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.unready = cause
}

func (f *Fleet) current() (members []*member, unready error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.members), f.unready
}

// Node returns a node to ask, which answers for the whole cluster. One that is stopping still does.
func (f *Fleet) Node() (*actors.Node, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.members) == 0 {
		return nil, f.unready
	}
	return f.members[0].Node, nil
}

// Ready returns nil while the process should be sent requests, and otherwise the reason why not.
func (f *Fleet) Ready() error {
	members, unready := f.current()
	if unready != nil {
		return unready
	}
	// Every node shares Redis, so to take them out of service for its sake would leave none to say what is wrong.
	if cause := f.Outage(); cause != nil && f.Embedded() {
		return wire.Refuse(wire.Unavailable, "%v", cause)
	}
	return members[0].Ready()
}

// Outage returns the cause while storage is failing, and otherwise nil.
func (f *Fleet) Outage() error { return f.config.Node.Outage.Err() }

// Failed yields the cause if a node is put out of the cluster, or cannot start again after a rewind.
func (f *Fleet) Failed() <-chan error { return f.failed }

func (f *Fleet) fail(cause error) {
	select {
	case f.failed <- cause:
	default:
	}
}

// Metrics serves the metrics of the process and of every node that it has now.
func (f *Fleet) Metrics() http.Handler {
	var others []*cluster.Telemetry
	members, _ := f.current()
	for _, m := range members {
		if m.telemetry != nil {
			others = append(others, m.telemetry)
		}
	}
	return f.config.Node.Telemetry.Metrics(others...)
}

// Stop saves every region and closes all that Start opened. A node of a wider cluster first hands its regions over.
func (f *Fleet) Stop(ctx context.Context) error {
	f.stopFollowing()
	f.changing.Lock()
	defer f.changing.Unlock()
	f.setUnready(errStopping)
	members, _ := f.current()
	var stopping errgroup.Group
	for _, m := range members {
		stopping.Go(func() error {
			defer m.close()
			if err := m.Stop(ctx, !f.Embedded()); err != nil {
				return fmt.Errorf("stopping node %q: %w", m.Name(), err)
			}
			return nil
		})
	}
	err := stopping.Wait()
	f.mu.Lock()
	f.members = nil
	f.mu.Unlock()
	if f.nats != nil {
		f.nats.Close()
	}
	if f.storage != nil {
		err = errors.Join(err, f.storage.Close())
	}
	f.nats, f.storage = nil, nil
	return err
}
