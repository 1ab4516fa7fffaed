package world

import (
	"context"
	"time"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/base/only"
	"github.com/worldmesh/worldmesh/internal/patch/door"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// Internals is for the engine alone, which reaches it through package internal/engine. A game cannot call it, since
// it cannot name the parameter's type.
func Internals(only.Engine) internals { return internals{} }

// internals lists all that the engine can reach in this package and a game cannot. Each method is documented at the
// function that it calls.
type internals struct{}

// enginePatch gathers the exported methods of a patch and of its parts, which together make an engine.Patch.
type enginePatch struct {
	*patch
	*contents
	*outbox
	*faults
	*validator
	*seating
	*sharedState
	*broadcast
	*deadLetters
	*calls
	*figures
	*ghosts
	*inbox
	*crossings
	*editor
	*players
	*saver
}

// The map, and what a world's game needs from its regions.

func (internals) NewPatch(w *World, id region.ID, c door.PatchConfig) *enginePatch {
	p := w.newPatch(id, c)
	return &enginePatch{
		p, p.contents, &p.out, &p.faults, &p.validator, &p.seating, &p.shared, &p.broadcast, &p.dead, &p.calls,
		&p.figures, &p.ghosts, &p.inbox, &p.crossings, &p.editor, &p.players, &p.saver,
	}
}

func (internals) RegionAt(w *World, at ecs.Vec3) region.ID      { return w.regionAt(at) }
func (internals) Neighbours(w *World, id region.ID) []region.ID { return w.neighbours(id) }
func (internals) Looks(w *World) bool                           { return w.looks() }
func (internals) Shares(w *World) bool                          { return w.shares() }

// Into a world, and out of it.

func (internals) Arrival(w *World, h *ecs.Holder, why ecs.AddReason) wire.Parcel {
	return w.arrival(h, why)
}
func (internals) Placement(w *World, blocks []Block) []wire.Parcel { return w.placement(blocks) }
func (internals) Populate(w *World, emit func(wire.Parcel)) error  { return w.populate(emit) }
func (internals) DeriveRef(w *World, purpose string, n uint64) ecs.Ref {
	return w.deriveRef(purpose, n)
}
func (internals) ImportLine(w *World, line []byte) ([]wire.Parcel, error) { return w.importLine(line) }
func (internals) ExportParcel(w *World, parcel wire.Parcel) wire.Line     { return w.exportParcel(parcel) }

func (internals) FillRow(w *World, field string, x, z int, numbers []string) ([]wire.Parcel, error) {
	return w.fillRow(field, x, z, numbers)
}

// Reading what users give, and warning them.

func (internals) DecodeBlock(w *World, json []byte) (Block, []*codec.Error, error) {
	return w.decodeBlock(json)
}
func (internals) CheckEdit(g *Game, edit *wire.Edit) error        { return g.checkEdit(edit) }
func (internals) Fingerprint(g *Game) string                      { return g.fingerprint() }
func (internals) SettingsSchemas(g *Game) map[string]codec.Schema { return g.settingsSchemas() }
func (internals) Settings(w *World) []byte                        { return w.settingsJSON() }
func (internals) OnWarning(g *Game, sink func(warning string))    { g.onWarning(sink) }

// Reading what patches give.

func (internals) RowIdentity(key, value []byte) (wire.Identity, bool) { return rowIdentity(key, value) }
func (internals) MergeFigures(w *World, parts [][]byte) []byte        { return w.mergeFigures(parts) }
func (internals) Summaries(w *World, figures []byte) []Summary        { return w.summaries(figures) }

func (internals) Sections(w *World, at ecs.ChunkPos, edits map[int32][]byte) (map[int32][]byte, error) {
	return w.sections(at, edits)
}

func (internals) Carried(arrival wire.Parcel) [][]byte { return carried(arrival) }

func (internals) DescribeFields(w *World) []byte { return w.describeFields() }

func (internals) ReadField(w *World, name string, area Bounds, step int, ask func(*wire.Edit) ([]byte, error),
) ([]byte, error) {
	return w.readField(name, area, step, ask)
}

// Services and rankings.

func (internals) JobOf(g *Game, call *wire.Call) (door.Job, error)   { return g.job(call) }
func (internals) StandIn(g *Game, service string, do any) bool       { return g.standIn(service, do) }
func (internals) Ranks(g *Game) bool                                 { return len(g.rankings) > 0 }
func (internals) MergeRankings(g *Game, parts [][]byte) []byte       { return g.mergeRankings(parts) }
func (internals) RankOffline(g *Game, h *ecs.Holder) ([]byte, error) { return g.rankOffline(h) }
func (internals) ShareRankings(u *Universe, all func() []byte)       { u.rankings = all }

// Players.

func (internals) NewUniverse(worlds func() []*World, online func() []Presence) *Universe {
	return newUniverse(worlds, online)
}
func (internals) CheckLogin(g *Game, player *PlayerRef) error { return g.checkLogin(player) }
func (internals) ReadInput(g *Game, name string, json []byte) ([]byte, error) {
	return g.readInput(name, json)
}
func (internals) Waits(g *Game, message wire.Parcel, full bool) bool { return g.waits(message, full) }

func (internals) ClientSchemas(g *Game) (visible, private, inputs, outputs map[string]codec.Schema) {
	return g.clientSchemas()
}

func (internals) Vocabulary(g *Game) []string                        { return g.vocabulary() }
func (internals) SnapshotOf(w *World, entities []*ecs.Holder) []byte { return w.snapshotOf(entities) }
func (internals) StartBan(h *ecs.Holder, now time.Time)              { startBan(h, now) }

func (internals) AddPlayer(
	u *Universe, s door.PlayerStorage, player PlayerRef, start string, now time.Time,
) (wire.Parcel, error) {
	return u.addPlayer(s, player, start, now)
}

func (internals) EditOffline(u *Universe, g *Game, s door.PlayerStorage, edit *wire.Edit) error {
	return u.editOffline(g, s, edit)
}

func (internals) MailOffline(g *Game, s door.PlayerStorage, edit *wire.Edit) (wire.Parcel, string, error) {
	return g.mailOffline(s, edit)
}

func (internals) TakeBan(g *Game, s door.PlayerStorage, message wire.Parcel) bool {
	return g.takeBan(s, message)
}

func (internals) StorePlayer(g *Game, s door.PlayerStorage, parcel wire.Parcel) error {
	return g.storePlayer(s, parcel)
}

func (internals) OfflineDocument(w *World, document []byte, tick int64) ([]byte, bool) {
	return w.offlineDocument(document, tick)
}

func (internals) EvictPlayer(g *Game, world string, tick int64, entity []byte) (wire.Parcel, bool, error) {
	return g.evictPlayer(world, tick, entity)
}

func (internals) EvictArriving(g *Game, at region.Key, arrival wire.Parcel) ([]wire.Parcel, error) {
	return g.evictArriving(at, arrival)
}

// Worlds that are made and deleted.

func (internals) WholeGame(w *World) *Game                          { return w.game.whole }
func (internals) IndexUniverse(u *Universe, by func(string) *World) { u.find = by }
func (internals) Rehome(u *Universe, player *ecs.Holder)            { u.rehome(player) }

func (internals) WithHost(ctx context.Context, host instanceHost) context.Context {
	return context.WithValue(ctx, instanceHostKey{}, host)
}

func (internals) MakeWorld(g *Game, spec Spec, id, template string) (*World, error) {
	return g.makeWorld(spec, id, template)
}

func (internals) SalvageRow(
	u *Universe, g *Game, key, value []byte, tick int64, transient bool,
) ([]wire.Parcel, error) {
	return u.salvageRow(g, key, value, tick, transient)
}

func (internals) Salvage(u *Universe, g *Game, parcel wire.Parcel) ([]wire.Parcel, error) {
	return u.salvage(g, parcel)
}

func (internals) ReturnMessage(g *Game, message wire.Parcel) (wire.Parcel, bool) {
	return g.returnMessage(message)
}
