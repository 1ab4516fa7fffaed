package past

import (
	"cmp"
	"context"
	"iter"

	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/export"
	"github.com/worldmesh/worldmesh/internal/node/archive"
	"github.com/worldmesh/worldmesh/internal/node/worldrecord"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
)

// Export returns a world as it was, with the offline players and all that was on its way there. The caller closes the
// result.
func (v View) Export(ctx context.Context, name string) (*export.Sorter, error) {
	w, record, err := v.world(ctx, name)
	if err != nil {
		return nil, err
	} else if w == nil || record.Stage() == worldrecord.Closed { // What is left of a deleted one is only a part.
		return nil, wire.Refuse(wire.Absent, "there was no world %.100q at %s", name, v.when())
	} else if record.Clock.Import.Active() {
		return nil, wire.Refuse(wire.Invalid,
			"world %q was in the middle of an import at %s: choose an instant before or after that", name, v.when())
	}
	e := &exporter{View: v, world: w, isOpen: func(id string) (bool, error) {
		open, _, err := v.world(ctx, id)
		return open != nil, err
	}}
	return e.export(ctx, v.State, record.Clock.Due(archive.Time(v.State.Stamp())))
}

// OfflinePlayers visits the document of each.
func (v View) OfflinePlayers(ctx context.Context, visit func(document []byte)) error {
	return v.eachPart(ctx, v.State, nil, func(part *shard.Opened) error { return v.eachOffline(part, visit) })
}

// logs is what some regions had stored at one instant.
type logs interface {
	Keys() []region.Key
	// Logs yields one with no record for a region that is not among the Keys.
	Logs(context.Context, []region.Key) iter.Seq2[archive.Log, error]
}

// eachPart visits every region, and then what was in transit between them. Only those of some worlds have a patch. The
// others are read too, since any of them may have sent something.
func (v View) eachPart(ctx context.Context, from logs, worlds []*world.World, visit func(*shard.Opened) error) error {
	instant := shard.NewInstant(v.config(func() []*world.World { return worlds }))
	// The second pass is for regions that had been sent something, and were not stored yet.
	for _, keys := range []func() []region.Key{from.Keys, instant.Receivers} {
		for log, err := range from.Logs(ctx, keys()) {
			if err != nil {
				return err
			}
			part, err := instant.Open(log.Key, log.Seq, log.Records)
			if err == nil {
				err = visit(part)
			}
			if err != nil {
				return err
			}
		}
	}
	return visit(instant.InTransit())
}

// eachOffline visits the players that a part stores, and those who had left a world to be stored.
func (v View) eachOffline(part *shard.Opened, visit func(document []byte)) error {
	for _, binary := range part.Players {
		document, err := v.offlineDocument(binary)
		if err != nil {
			return err
		}
		visit(document)
	}
	for _, p := range part.Parcels {
		if p.At.World == "" && p.Kind == wire.Arrival {
			document, err := v.leaverDocument(p.Parcel)
			if err != nil {
				return err
			}
			visit(document)
		}
	}
	return nil
}

// exporter makes the lines of one world. It does not use the view's State.
type exporter struct {
	View
	world  *world.World
	isOpen func(world string) (bool, error)

	id    string
	lines *export.Sorter
	// heirOf says, of each world that has been asked about, whether its mail for offline players goes with this one.
	heirOf map[string]bool
}

func (e *exporter) export(ctx context.Context, from logs, tick int64) (*export.Sorter, error) {
	e.id, e.lines = e.world.ID(), export.NewSorter(e.world, tick)
	e.heirOf = map[string]bool{e.id: true, "": false}
	if err := cmp.Or(e.eachPart(ctx, from, []*world.World{e.world}, e.add), e.lines.Err()); err != nil {
		e.lines.Close()
		return nil, err
	}
	return e.lines, nil
}

func (e *exporter) add(part *shard.Opened) error {
	if part.Patch != nil {
		part.Patch.Export(e.lines.Add)
	}
	for _, p := range part.Parcels {
		if p.At.World == "" && p.Kind == wire.Message {
			if ours, err := e.takesMailFrom(p.Origin); err != nil {
				return err
			} else if !ours {
				continue
			}
		} else if p.At.World != e.id {
			continue
		}
		if line := engine.ExportParcel(e.world, p.Parcel); line.JSON != nil { // An export does not keep every parcel.
			e.lines.Add(line) // At one instant mail is in one place, so two that look alike are two.
		}
	}
	return e.eachOffline(part, func(document []byte) { e.lines.Add(export.PlayerLine(document)) })
}

// takesMailFrom is true of the world itself. The cluster's first world also takes that of worlds which had closed.
func (e *exporter) takesMailFrom(origin string) (bool, error) {
	if _, known := e.heirOf[origin]; !known && e.Hosted.Worlds()[0] == e.world {
		open, err := e.isOpen(origin)
		if err != nil {
			return false, err
		}
		e.heirOf[origin] = !open
	}
	return e.heirOf[origin], nil
}
