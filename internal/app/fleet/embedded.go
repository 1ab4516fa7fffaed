package fleet

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/wire"
)

func (f *Fleet) startEmbedded(ctx context.Context, nodes int) (err error) {
	if err = f.openStorage(ctx); err == nil && f.nats == nil {
		f.nats, err = cluster.StartNATS(filepath.Join(f.config.Data, "nats"))
	}
	if f.numbered = 0; err != nil {
		return err
	}
	// The first starts alone, so that new worlds are built in memory once and not by every node.
	if err := f.embed(ctx, f.nextName()); err != nil {
		return err
	}
	var starting errgroup.Group
	for range nodes - 1 {
		name := f.nextName()
		starting.Go(func() error { return f.embed(ctx, name) })
	}
	return starting.Wait()
}

func (f *Fleet) nextName() string {
	f.numbered++
	return fmt.Sprintf("%s-%d", f.config.Node.Name, f.numbered)
}

func (f *Fleet) embed(ctx context.Context, name string) (err error) {
	m, config := &member{}, f.config.Node
	if m.telemetry, err = cluster.StartTelemetry(ctx, name, f.config.Version); err != nil {
		return err
	}
	if m.conn, err = cluster.ConnectNATS(ctx, f.nats.URL(), config.Log); err != nil {
		m.close()
		return err
	}
	config.Name, config.Telemetry = name, m.telemetry
	config.Mesh.InProcess = f.config.Nodes == 1 // A node alone needs no port, nor do those that are added to it.
	return f.enlist(ctx, m, config)
}

// resizable returns the members, if their number can be changed now. The caller holds f.changing.
func (f *Fleet) resizable() ([]*member, error) {
	if !f.Embedded() {
		return nil, errFixed
	}
	return f.current()
}

// Add starts one more embedded node, and returns its name.
func (f *Fleet) Add(ctx context.Context) (string, error) {
	f.changing.Lock()
	defer f.changing.Unlock()
	switch members, err := f.resizable(); {
	case err != nil:
		return "", err
	case len(members) >= MaxNodes:
		return "", wire.Refuse(wire.Exists, "an embedded cluster has at most %d nodes", MaxNodes)
	}
	name := f.nextName()
	return name, f.embed(ctx, name)
}

// Kill ends an embedded node as a crash would. It refuses to end the last.
func (f *Fleet) Kill(name string) error {
	f.changing.Lock()
	defer f.changing.Unlock()
	members, err := f.resizable()
	i := slices.IndexFunc(members, func(m *member) bool { return m.Name() == name })
	switch {
	case err != nil:
		return err
	case i < 0:
		return wire.Refuse(wire.Absent, "there is no node %.100q", name)
	case len(members) == 1:
		return wire.Refuse(wire.Exists, "%q is the last node: add another first", name)
	}
	victim := members[i]
	f.mu.Lock()
	f.members = slices.Delete(members, i, i+1)
	f.mu.Unlock()
	victim.Kill()
	victim.close()
	return nil
}
