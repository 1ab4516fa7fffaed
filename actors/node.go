package actors

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/mesh"
	"github.com/worldmesh/worldmesh/internal/node/archive"
	"github.com/worldmesh/worldmesh/world"
)

// Config describes one node of a cluster under the real-time clock. The caller closes what it opened, after the node.
type Config struct {
	Name, Cluster string
	Game          *world.Game
	Worlds        []World
	Areas         []cluster.Area
	// Templates holds what instances can be made from, by name.
	Templates map[string]Template

	Storage   cluster.Storage
	NATS      *nats.Conn
	Mesh      mesh.Config
	Telemetry *cluster.Telemetry
	Log       *slog.Logger
	// Archive, if set, is where the cluster's history is kept. Every node must have the same.
	Archive *archive.Config
	// Outage, if set, is where the node records failures of storage, even while it starts.
	Outage *Outage
	// Lost, if set, is called while storage lacks a world that it had. Otherwise the node populates the world again.
	Lost func()

	// These are zero, except in tests.
	playerGrace      time.Duration
	wallClock        func() time.Time
	neverHoldExports bool
}

// Node is one member of a cluster. Its methods are safe for concurrent use, and answer for the whole cluster. Those
// that take a context keep trying until it ends, and fail with a [wire.Refusal].
type Node struct {
	config Config
	*parts
	placement *placement
	requests  *requests
	imports   *importer
	sessions  *sessions
	timeSync  *timeSync
	watch     *storageWatch
	killOnce  sync.Once
}

// Start populates the worlds that are new, and joins the cluster. It waits for storage and NATS until ctx ends.
func Start(ctx context.Context, config Config) (*Node, error) {
	n, err := assemble(config)
	if err != nil {
		return nil, err
	}
	stop := context.AfterFunc(ctx, n.life.end)
	defer stop()
	if err := n.start(ctx); err != nil {
		n.Kill()
		return nil, err
	}
	return n, nil
}

// World returns a hosted world, or nil if there is none of that name.
func (n *Node) World(name string) *world.World { return n.shard.Universe.World(name) }

// Worlds returns the hosted worlds, in the order in which they were given, and then those that were made.
func (n *Node) Worlds() []*world.World { return n.shard.Universe.Worlds() }

// Name returns the node's name.
func (n *Node) Name() string { return n.config.Name }

// Game returns the game that the node runs.
func (n *Node) Game() *world.Game { return n.config.Game }

// Ready returns nil while the node should be sent requests, and otherwise the reason why not.
func (n *Node) Ready() error {
	if n.hosts.draining.Load() || n.life.Err() != nil {
		return errors.New("the node is stopping")
	}
	return n.peers.members.Err()
}

// Done is closed when the node has stopped, or has been put out of the cluster for the reason that Ready gives.
func (n *Node) Done() <-chan struct{} { return n.peers.members.Done() }

// Stop saves the node's regions and leaves the cluster. With handover it first has them moved to other nodes, if there
// are any. It returns an error if ctx ends before all are saved; they then recover as after a crash.
func (n *Node) Stop(ctx context.Context, handover bool) error {
	defer n.Kill()
	if err := n.hosts.save(ctx, handover); err != nil {
		return err
	}
	if n.archive != nil {
		n.archive.Leave(ctx)
	}
	flush, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	n.peers.mesh.Flush(flush)
	n.peers.members.Leave()
	return nil
}

// Kill ends the node at once and saves nothing, as a crash would.
func (n *Node) Kill() {
	n.killOnce.Do(func() {
		n.life.end()
		for _, h := range n.hosts.close() {
			_ = n.peers.mesh.System().Root.StopFuture(h.pid).Wait() // It can only time out, and the node has ended.
		}
		n.peers.mesh.Close()
		if n.peers.joined.Load() {
			n.peers.members.Leave()
		}
		if n.locator.directory != nil {
			n.locator.directory.Close()
		}
		if n.life.work.Wait(); n.archive != nil {
			n.archive.Wait()
		}
	})
}
