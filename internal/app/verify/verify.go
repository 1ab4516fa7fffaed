// Package verify audits the storage of a stopped cluster, or an archive.
package verify

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/node/catalog"
	"github.com/worldmesh/worldmesh/internal/node/worldrecord"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/table"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
)

// Report is what storage holds, and what is wrong with it.
type Report struct {
	// Regions leaves out homes. Entities includes those between regions, and leaves out Players, who are offline.
	Worlds, Regions, Entities, Players int64
	// Pending counts the parcels that have been sent and have not yet taken effect. A start delivers them.
	Pending  int64
	Problems []string
	// An archive also has Objects, and the counts above are those of its Newest instant.
	Objects int64      `json:",omitempty"`
	Newest  *time.Time `json:",omitempty"`
}

type auditor struct {
	Report
	storage cluster.StorageReader
	game    *world.Game
	// worlds has nil for a world whose record cannot be used.
	worlds map[string]*world.World
	// populating has those that are not yet whole.
	populating map[string]bool
	contents   []*shard.Contents
	// logged has the regions with a commit, for the audit of the catalog.
	logged map[region.Key]catalog.Logged
}

// Storage reads every region. It returns an error if storage cannot be reached or is in use, and reports all else.
func Storage(ctx context.Context, storage cluster.StorageReader, game *world.Game) (Report, error) {
	a := &auditor{
		Report: Report{Problems: []string{}}, storage: storage, game: game, worlds: map[string]*world.World{},
		populating: map[string]bool{}, logged: map[region.Key]catalog.Logged{},
	}
	if err := requireOpen(ctx, storage); err != nil {
		return a.Report, err
	}
	before, err := storage.List(ctx)
	if err != nil {
		return a.Report, err
	}
	names, err := worldrecord.Names(ctx, storage)
	for _, name := range names {
		err = cmp.Or(err, a.readWorld(ctx, name))
	}
	if err != nil {
		return a.Report, err
	}
	for _, info := range before {
		if info.Seq > 0 || info.State == shard.Released { // A damaged head has no Seq.
			a.logged[info.Fence.Region] = catalog.Logged{}
		}
		if err := a.region(ctx, info.Fence.Region); errors.Is(err, cluster.ErrDamaged) {
			a.problem("region %s: %v", info.Fence.Region, err)
		} else if err != nil {
			return a.Report, fmt.Errorf("reading region %s: %w", info.Fence.Region, err)
		}
	}
	if err := a.catalog(ctx); err != nil {
		return a.Report, err
	}
	after, err := storage.List(ctx)
	if err != nil {
		return a.Report, err
	}
	if !slices.Equal(before, after) {
		return a.Report, errors.New("the storage changed while it was read: stop every node first")
	}
	if err := storage.Halted(); err != nil {
		a.problem("%v", err)
	}
	audit := shard.NewAudit(a.contents)
	for _, problem := range audit.Problems {
		a.problem("%v", problem)
	}
	a.Worlds, a.Pending = int64(len(a.worlds)), int64(len(audit.Pending))
	a.Entities = int64(len(audit.Entities)) - a.Players
	return a.Report, nil
}

// requireOpen fails for storage that a rewind is rewriting, which may be empty and so seem to be in order.
func requireOpen(ctx context.Context, storage cluster.StorageReader) error {
	stored, err := table.Find(ctx, storage)
	if err != nil {
		return err
	}
	if status, _ := stored.Timeline(ctx); status.Intention != nil { // The audit meets any error again.
		return errors.New("the storage is in the middle of a rewind or a restore: " +
			"start a node with the cluster's archive, which finishes that")
	}
	return nil
}

func (a *auditor) problem(format string, args ...any) {
	a.Problems = append(a.Problems, fmt.Sprintf(format, args...))
}

func (a *auditor) region(ctx context.Context, key region.Key) error {
	if !key.ID.IsHome() {
		a.Regions++
	}
	if err := a.readWorld(ctx, key.World); err != nil {
		return err
	}
	stored, err := a.storage.Read(ctx, key)
	if err != nil {
		return err
	}
	contents, err := shard.Inspect(key, stored.Seq, stored.Records)
	if err != nil {
		a.problem("%v", err)
		return nil
	}
	if stored.Seq > 0 {
		sleeper, _ := shard.InspectSleeper(key, stored.Seq, stored.Records) // It reads less than Inspect has.
		a.logged[key] = catalog.Logged{WakeAt: stored.WakeAt, Sleeper: sleeper, Populating: a.populating[key.World]}
	}
	if key.World == "" {
		a.Players += int64(len(contents.Residents))
	}
	copies, err := a.storage.Meta(ctx, key)
	if err != nil {
		return err
	}
	a.rows(key, contents.Rows, copies)
	contents.Rows = nil // The audit of the whole needs none, and they are most of the storage.
	a.contents = append(a.contents, contents)
	return nil
}

// catalog compares the catalog, and so the stored index, with the regions' logs.
func (a *auditor) catalog(ctx context.Context) error {
	stored, err := table.Find(ctx, a.storage)
	if err != nil {
		return err
	}
	problems, err := catalog.Catalog{Table: stored}.Audit(ctx, a.logged)
	if errors.Is(err, cluster.ErrDamaged) {
		problems, err = []error{err}, nil
	}
	for _, problem := range problems {
		a.problem("%v", problem)
	}
	return err
}

func (a *auditor) readWorld(ctx context.Context, name string) error {
	if _, read := a.worlds[name]; read || name == "" {
		return nil
	}
	record, err := worldrecord.Read(ctx, a.storage, name)
	if _, refused := errors.AsType[*wire.Refusal](err); err != nil && !refused && !errors.Is(err, cluster.ErrDamaged) {
		return err
	}
	var w *world.World
	if err == nil && region.IsMade(name) && record.Stage() == worldrecord.Closed { // What is left is on its way out.
		a.populating[name] = true
		return nil
	} else if record != nil {
		w, err = record.World(a.game)
		a.populating[name] = !record.Populated
	} else if err == nil {
		err = fmt.Errorf("world %q has regions in storage, but no record", name)
	}
	if a.worlds[name] = w; err != nil {
		a.problem("%v", err)
	}
	return nil
}

// rows loads a region's rows as a node would, and compares each entity's meta with the operators' copy.
func (a *auditor) rows(key region.Key, rows map[string][]byte, copies map[ecs.Ref][]byte) {
	w := a.worlds[key.World]
	if w == nil {
		return
	}
	patch := engine.NewPatch(w, key.ID, engine.PatchConfig{NetworkID: func() uint64 { return 0 }})
	for _, name := range slices.Sorted(maps.Keys(rows)) {
		if err := patch.Restore([]byte(name), rows[name], false); err != nil {
			a.problem("region %s: a row cannot be read: %v", key, err)
		}
	}
	if err := patch.Unreadable(); err != nil {
		a.problem("region %s: %v", key, err)
	}
	patch.Save(false, func(row wire.Row) {
		ref := row.Entity.Ref
		if !ref.IsZero() && !a.sameMeta(row.Meta, copies[ref]) {
			a.problem("region %s: entity %v has the meta %.200q, but its copy is %.200q",
				key, ref, row.Meta, copies[ref])
		}
		delete(copies, ref)
	})
	for _, ref := range slices.SortedFunc(maps.Keys(copies), ecs.Ref.Compare) {
		a.problem("region %s has a copy of the meta of %v, which is not in it", key, ref)
	}
}

// sameMeta reports whether two JSON objects are the same meta to this build. A copy is written only when its entity's
// meta changes, so it may be in the form that an earlier build gave it.
func (a *auditor) sameMeta(own, copied []byte) bool {
	if bytes.Equal(own, copied) {
		return true
	}
	var documents [2][]byte
	for i, meta := range [][]byte{own, copied} {
		holder, _, err := a.game.Components().DecodeDocument(fmt.Appendf(nil, `{"Meta":%s}`, meta))
		if err != nil {
			return false
		}
		documents[i] = holder.AppendDocument(nil)
	}
	return bytes.Equal(documents[0], documents[1])
}
