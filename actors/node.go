package actors

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"github.com/nats-io/nats.go"

	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/base/cores"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/mesh"
	"github.com/worldmesh/worldmesh/internal/node/session"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
)

// Config describes one node of a cluster under the real-time clock. The caller closes what it opened, after the node.
type Config struct {
	Name, Cluster string
	Game          *world.Game
	Worlds        []World
	Areas         []cluster.Area

	Storage   cluster.Storage
	NATS      *nats.Conn
	Mesh      mesh.Config
	Telemetry *cluster.Telemetry
	Log       *slog.Logger
	// Outage, if set, is where the node records failures of storage, even while it starts.
	Outage *Outage

	// These are zero, except in tests.
	playerGrace time.Duration
	wallClock   func() time.Time
}

// Node is one member of a cluster. Its methods are safe for concurrent use, and answer for the whole cluster. Those
// that take a context keep trying until it ends, and fail with a [wire.Refusal].
type Node struct {
	config Config
	id     string
	log    *slog.Logger
	shard  shard.Config
	worlds map[string]*servedWorld
	time   *timekeeper

	mesh      *mesh.Mesh
	members   *cluster.Membership
	directory *cluster.Directory
	meters    *meters

	hosting
	calls   calls
	locator *locator
	ids     idLease
	contact contact

	sessions sessions

	// life ends when the node does, and work holds the goroutines that watch it.
	life     context.Context
	end      context.CancelFunc
	work     sync.WaitGroup
	draining atomic.Bool
	// joined is set once members is. The leader's listing of regions may start before that.
	joined   atomic.Bool
	killOnce sync.Once
}

// Start populates the worlds that are new, and joins the cluster. It waits for storage and NATS until ctx ends.
func Start(ctx context.Context, config Config) (_ *Node, err error) {
	config.Outage = cmp.Or(config.Outage, &Outage{})
	n := &Node{config: config, id: uuid.NewString(), log: config.Log.With("node", config.Name)}
	n.time = newTimekeeper(config.wallClock)
	n.life, n.end = context.WithCancel(context.Background())
	defer func() {
		if err != nil {
			n.Kill()
		}
	}()
	engine.OnWarning(config.Game, func(warning string) { n.log.Warn(warning) })
	n.sessions.open, n.sessions.roster = map[uint64]*Session{}, session.NewRoster()
	var worlds []*world.World
	for _, w := range config.Worlds {
		worlds = append(worlds, w.World)
	}
	n.shard = shard.Config{
		Game: config.Game, Universe: engine.NewUniverse(worlds, n.sessions.online), Date: n.now,
		Cores:     cores.Process,
		NetworkID: n.nextNetworkID, Sample: n.sampleCrossing, PlayerGrace: config.playerGrace,
	}
	n.hosts, n.slept = map[region.Key]*host{}, map[region.Key]time.Time{}
	n.locator = newLocator(n)
	if n.meters, err = newMeters(n); err != nil {
		return nil, err
	}
	config.Mesh.Cluster, config.Mesh.Log = config.Cluster, n.log
	if n.mesh, err = mesh.Start(config.Mesh); err != nil {
		return nil, err
	}
	stop := context.AfterFunc(ctx, n.end)
	defer stop()
	if err := n.resumeTime(); err != nil {
		return nil, err
	}
	if err := n.openWorlds(); err != nil {
		return nil, err
	}
	n.directory = cluster.OpenDirectory(config.NATS, config.Cluster, n.log)
	n.members, err = cluster.Join(ctx, config.NATS, cluster.JoinConfig{
		Cluster: config.Cluster, Awake: n.awake, RegionWidth: n.regionWidth, Log: n.log,
		Self: cluster.Member{
			Name: config.Name, ID: n.id, Address: n.mesh.Address(), Areas: config.Areas,
			Build: engine.Fingerprint(config.Game), Worlds: slices.Sorted(maps.Keys(n.worlds)),
		},
	})
	if err != nil {
		return nil, fmt.Errorf("joining the cluster: %w", err)
	}
	n.joined.Store(true)
	n.mesh.Listen(callListener, n.receiveCall)
	n.mesh.Listen(replyListener, n.calls.receiveReply)
	n.agreeOnTime()
	for _, w := range n.worlds {
		if err := n.insist("setting a world's rate", func() error { return n.setRate(w) }); err != nil {
			return nil, err
		}
	}
	n.run()
	return n, nil
}

func (n *Node) run() {
	n.mesh.Listen(envelopeListener, n.receiveEnvelope)
	n.mesh.Listen(broadcastListener, n.receiveShare)
	n.mesh.Listen(subscriptionListener, n.receiveSubscriptions)
	n.mesh.Listen(outageListener, n.config.Outage.receive)
	n.keepTime()
	n.work.Go(n.followPlan)
	n.work.Go(n.keepContact)
	n.work.Go(n.spreadOutages)
	n.work.Go(func() { n.pulse(nil) })
	for _, w := range n.worlds {
		n.work.Go(func() { n.pulse(w) })
		n.work.Go(func() { n.followClock(w) })
	}
	n.locator.run()
	n.servePlayers()
}

// Name returns the node's name.
func (n *Node) Name() string { return n.config.Name }

// Game returns the game that the node runs.
func (n *Node) Game() *world.Game { return n.config.Game }

// Ready returns nil while the node should be sent requests, and otherwise the reason why not.
func (n *Node) Ready() error {
	if n.draining.Load() || n.life.Err() != nil {
		return errors.New("the node is stopping")
	}
	return n.members.Err()
}

// Done is closed when the node has stopped, or has been put out of the cluster for the reason that Ready gives.
func (n *Node) Done() <-chan struct{} { return n.members.Done() }

// Stop saves the node's regions and leaves the cluster. With handover it first has them moved to other nodes, if there
// are any. It returns an error if ctx ends before all are saved; they then recover as after a crash.
func (n *Node) Stop(ctx context.Context, handover bool) error {
	defer n.Kill()
	n.draining.Store(true)
	if handover {
		n.members.Drain()
		patience, cancel := context.WithTimeout(ctx, drainLimit)
		defer cancel()
		for len(n.members.View().Regions(n.config.Name)) > 0 && n.members.Fresh() &&
			!n.members.View().Last(n.config.Name) && sleep(patience, 5*time.Millisecond) {
		}
	}
	n.releaseAll()
	for len(n.hosted()) > 0 {
		if !sleep(ctx, 5*time.Millisecond) {
			return fmt.Errorf("%d regions could not be saved, and will recover from their last commits",
				len(n.hosted()))
		}
	}
	flush, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	n.mesh.Flush(flush)
	n.members.Leave()
	return nil
}

// Kill ends the node at once and saves nothing, as a crash would.
func (n *Node) Kill() {
	n.killOnce.Do(func() {
		n.end()
		if n.mesh == nil {
			return
		}
		n.stopHosts()
		n.mesh.Close()
		if n.members != nil {
			n.members.Leave()
		}
		if n.directory != nil {
			n.directory.Close()
		}
		n.work.Wait()
	})
}

// sleep waits for d, and reports whether ctx is still alive.
func sleep(ctx context.Context, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}
