package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"

	"github.com/worldmesh/worldmesh/actors"
	"github.com/worldmesh/worldmesh/cluster"
)

// member is a node and what was opened for it alone.
type member struct {
	*actors.Node
	conn *nats.Conn
	// telemetry is nil if the node uses that of the process.
	telemetry *cluster.Telemetry
}

func (m *member) close() {
	if m.conn != nil {
		m.conn.Close()
	}
	if m.telemetry != nil {
		m.telemetry.Close()
	}
}

// join starts this process's one node. It waits for NATS and Redis together, so that a mistake in either shows at once.
func (f *Fleet) join(ctx context.Context) error {
	f.setUnready(errWaiting)
	m, config := &member{}, f.config.Node
	opening, waiting := errgroup.WithContext(ctx)
	opening.Go(func() (err error) {
		m.conn, err = cluster.ConnectNATS(waiting, f.config.NATS, config.Log)
		return err
	})
	opening.Go(func() error { return f.openStorage(waiting) })
	if err := opening.Wait(); err != nil {
		m.close()
		return err
	}
	f.setUnready(errStarting)
	return f.enlist(ctx, m, config)
}

// enlist starts a member's node, and closes the member if it cannot.
func (f *Fleet) enlist(ctx context.Context, m *member, config actors.Config) (err error) {
	config.Storage, config.NATS, config.Mesh.Timeline = f.storage, m.conn, f.timeline
	if m.Node, err = actors.Start(ctx, config); err != nil {
		m.close()
		return err
	}
	f.mu.Lock()
	f.members = append(f.members, m)
	f.mu.Unlock()
	go f.watch(m)
	return nil
}

// watch reports a node that ends without having been stopped or killed.
func (f *Fleet) watch(m *member) {
	<-m.Done()
	if members, unready := f.current(); errors.Is(unready, errStopping) || !slices.Contains(members, m) {
		return
	}
	f.fail(fmt.Errorf("node %q was put out of the cluster: %w", m.Name(), m.Ready()))
}
