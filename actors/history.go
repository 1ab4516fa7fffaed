package actors

import (
	"context"
	"time"

	"go.opentelemetry.io/otel/metric"

	"github.com/worldmesh/worldmesh/internal/node/archive"
	"github.com/worldmesh/worldmesh/internal/node/past"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// This file is a node's part in keeping history. Package archive does the work.

var errNoArchive = wire.Refuse(wire.Absent, "this node keeps no history: start every node with --archive")

// newCopier puts one between the node and its storage, if the node has an archive.
func newCopier(p *parts, config Config) (copier *archive.Copier, err error) {
	behind := func() time.Duration { return 0 }
	if config.Archive != nil {
		copier = archive.NewCopier(p.life, config.Storage, *config.Archive, archive.Node{
			ID: p.peers.id, Cluster: config.Cluster, Now: p.time.now, Peers: p.peers.followers, Log: p.log,
		})
		lag := copier.Lag // The gauge outlives the node, and must not keep it.
		p.store.Storage, behind = copier, lag.Behind
	}
	_, err = config.Telemetry.Meter().Float64ObservableGauge("worldmesh.archive.behind", metric.WithUnit("s"),
		metric.WithDescription("The age of the newest instant that could be restored from the archive."),
		metric.WithFloat64Callback(func(_ context.Context, o metric.Float64Observer) error {
			o.Observe(behind().Seconds())
			return nil
		}))
	return copier, err
}

// followers returns the IDs of all the members if this node is known to lead them, and otherwise nil.
func (p *peers) followers() (ids []string) {
	if !p.joined.Load() || !p.leading() || !p.members.Fresh() {
		return nil
	}
	for _, member := range p.members.View().Members {
		ids = append(ids, member.ID)
	}
	return ids
}

// checkArchive refuses an archive that is another cluster's.
func (n *Node) checkArchive(ctx context.Context) error {
	if n.archive == nil {
		return nil
	}
	return n.archive.Vet(ctx)
}

// runHistory is called once the other nodes know of this one. A span may have begun since it joined the history.
func (n *Node) runHistory() error {
	if n.archive == nil {
		return n.joinHistory()
	}
	n.archive.Run()
	return nil
}

// joinHistory comes before the node's first write.
func (n *Node) joinHistory() error {
	return n.store.insist("joining the archive", func() error {
		if n.archive != nil {
			return n.archive.Join(n.life)
		}
		ended, err := archive.Abstain(n.life, n.store)
		if ended {
			n.log.Warn("this cluster had an archive and this node has none, so its history stops here")
		}
		return err
	})
}

// History returns what the cluster's archive holds, and how far that is behind.
func (n *Node) History(ctx context.Context) (_ *archive.History, behind time.Duration, _ error) {
	if n.archive == nil {
		return nil, 0, errNoArchive
	}
	history, err := n.archive.History(ctx)
	return history, n.archive.Behind(), retriable(err)
}

// Now returns the cluster's time, by which its history goes.
func (n *Node) Now() time.Time { return n.time.now() }

// At returns the cluster as it was at an instant. For a recent one it waits until the archive has that.
func (n *Node) At(ctx context.Context, t time.Time) (past.View, error) {
	if n.archive == nil {
		return past.View{}, errNoArchive
	}
	state, err := n.archive.At(ctx, archive.Stamp(t))
	return past.View{State: state, Game: n.config.Game, Hosted: n.shard.Universe}, retriable(err)
}
