// Package past looks at a cluster as it was at one instant, and pauses nothing. A [View] is of an instant in the
// archive. A [Live] is of one that has only just passed, and reads storage itself.
package past

import (
	"bytes"
	"context"
	"slices"

	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/node/archive"
	"github.com/worldmesh/worldmesh/internal/node/worldrecord"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/internal/wire/verbatim"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
)

// View is a cluster at one instant.
type View struct {
	State *archive.State
	Game  *world.Game
	// Hosted has the worlds that are served now. Storage does not keep the settings of one that comes from a file.
	Hosted *world.Universe
}

// records gives package worldrecord the one method that it calls.
type records struct {
	cluster.StorageReader
	state *archive.State
}

func (r records) Get(ctx context.Context, name string) ([]byte, error) {
	return r.state.Record(ctx, name)
}

func (v View) when() string { return archive.Format(v.State.Stamp()) }

// world returns the one with a name or an ID, and its record. Both are nil if it was not open.
func (v View) world(ctx context.Context, name string) (*world.World, *worldrecord.Record, error) {
	record, err := worldrecord.Read(ctx, records{state: v.State}, name)
	if err != nil || record == nil || !record.Populated {
		return nil, nil, err
	}
	if w := v.Hosted.World(record.ID()); w != nil {
		return w, record, nil
	}
	w, err := record.World(v.Game)
	return w, record, err
}

func (v View) config(worlds func() []*world.World) shard.Config {
	universe := engine.NewChangingUniverse(worlds, func() []world.Presence { return nil })
	return shard.Config{Game: v.Game, Universe: universe, NetworkID: func() uint64 { return 0 }}
}

func (v View) offlineDocument(binary []byte) ([]byte, error) {
	holder, err := v.Game.Components().DecodeBinary(binary, false)
	if err != nil {
		return nil, err
	}
	return verbatim.Player(v.Game.Components(), holder), nil
}

// leaverDocument returns that of a player who was on their way out of a world.
func (v View) leaverDocument(parcel wire.Parcel) ([]byte, error) {
	var saved savedPlayer
	if err := engine.StorePlayer(v.Game, &saved, parcel); err != nil {
		return nil, err
	}
	return verbatim.Player(v.Game.Components(), saved.Holder), nil
}

// savedPlayer is the storage for one player.
type savedPlayer struct{ *ecs.Holder }

func (s *savedPlayer) Load(ecs.Ref) (*ecs.Holder, error) { return s.Holder, nil }
func (s *savedPlayer) Save(player *ecs.Holder)           { s.Holder = player }
func (s *savedPlayer) Remove(ecs.Ref)                    {}

// Entity is one as it was.
type Entity struct {
	JSON []byte
	// Region and World are zero for an offline player.
	Region region.Key
	World  *world.World
	// Tick is its world's.
	Tick int64
}

// search is one for an entity. It opens only the worlds that it must.
type search struct {
	View
	ref     ecs.Ref
	worlds  []*world.World
	ticks   map[string]int64
	config  shard.Config
	instant *shard.Instant
}

// Entity finds one, wherever it was: in a region, between two, or offline.
func (v View) Entity(ctx context.Context, ref ecs.Ref) (*Entity, error) {
	s := &search{View: v, ref: ref, ticks: map[string]int64{}}
	s.config = v.config(func() []*world.World { return s.worlds })
	s.instant = shard.NewInstant(s.config)
	for log, err := range v.State.Regions(ctx) {
		if err != nil {
			return nil, err
		}
		// A row or a parcel that has the entity has its UUID as it is, so most regions need no decoding.
		if slices.ContainsFunc(log.Records, func(record []byte) bool { return bytes.Contains(record, ref[:]) }) {
			if found, err := s.open(ctx, log); found != nil || err != nil {
				return found, err
			}
		}
	}
	for log, err := range v.State.Logs(ctx, s.instant.Receivers()) {
		if err == nil {
			_, err = s.instant.Open(log.Key, log.Seq, log.Records)
		}
		if err != nil {
			return nil, err
		}
	}
	if found, err := s.among(ctx, s.instant.InTransit()); found != nil || err != nil {
		return found, err
	}
	return nil, wire.Refuse(wire.Absent, "there was no entity %v at %s", ref, v.when())
}

// Player is Entity with the document of an offline player, even for one who was connected.
func (v View) Player(ctx context.Context, ref ecs.Ref) ([]byte, error) {
	found, err := v.Entity(ctx, ref)
	switch {
	case err != nil:
		return nil, err
	case found.World == nil:
		return found.JSON, nil
	}
	if document, ok := engine.OfflineDocument(found.World, found.JSON, found.Tick); ok {
		return document, nil
	}
	return nil, wire.Refuse(wire.Absent, "entity %v was not a player at %s", ref, v.when())
}

// host adds a world to the search's universe. It returns nil if the world was not open.
func (s *search) host(ctx context.Context, id string) (*world.World, error) {
	if _, tried := s.ticks[id]; !tried && id != "" {
		w, record, err := s.world(ctx, id)
		if s.ticks[id] = 0; w == nil {
			return nil, err
		}
		s.worlds, s.ticks[id] = append(s.worlds, w), record.Clock.Due(archive.Time(s.State.Stamp()))
	}
	return s.config.Universe.World(id), nil
}

func (s *search) open(ctx context.Context, log archive.Log) (*Entity, error) {
	w, err := s.host(ctx, log.Key.World)
	if err != nil {
		return nil, err
	}
	opened, err := s.instant.Open(log.Key, log.Seq, log.Records)
	switch {
	case err != nil:
		return nil, err
	case opened.Patch != nil && opened.Patch.Has(s.ref):
		return s.resident(opened.Patch, w, log.Key)
	}
	return s.among(ctx, opened)
}

func (s *search) resident(patch engine.Patch, w *world.World, key region.Key) (*Entity, error) {
	document, err := patch.Apply(&wire.Edit{Verb: wire.GetEntity, Ref: s.ref})
	return &Entity{bytes.Clone(document), key, w, s.ticks[key.World]}, err
}

// among looks at offline players and parcels.
func (s *search) among(ctx context.Context, opened *shard.Opened) (*Entity, error) {
	if binary, ok := opened.Players[s.ref]; ok {
		document, err := s.offlineDocument(binary)
		return &Entity{JSON: document}, err
	}
	for _, p := range opened.Parcels {
		if p.Kind != wire.Arrival || !slices.ContainsFunc(p.Carries, func(id wire.Identity) bool { return id.Ref == s.ref }) {
			continue
		}
		if p.At.World == "" {
			document, err := s.leaverDocument(p.Parcel)
			return &Entity{JSON: document}, err
		}
		return s.land(ctx, p)
	}
	return nil, nil
}

// land lets a traveller arrive in an empty copy of its region.
func (s *search) land(ctx context.Context, p shard.Undelivered) (*Entity, error) {
	w, err := s.host(ctx, p.At.World)
	if w == nil {
		return nil, err
	}
	patch := engine.NewPatch(w, p.At.ID, engine.PatchConfig{NetworkID: s.config.NetworkID})
	patch.SetUniverse(s.config.Universe)
	patch.SetTick(s.ticks[p.At.World])
	patch.SetPaused(true)
	if _, err := patch.Accept(p.Parcel); err != nil {
		return nil, err
	}
	patch.Land()
	return s.resident(patch, w, p.At)
}
