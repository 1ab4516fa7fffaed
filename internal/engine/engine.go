// Package engine is the side of package world that games never see: a [Patch] simulates one region, and the functions
// turn files, requests and logins into what a patch takes.
//
// The code is in package world, beside the types that games use, and is documented there under the same names in lower
// case. Exporting it from there would promise it to games for ever.
package engine

import (
	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine/door"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

// borrow panics as the program starts if the two packages disagree about a function.
func borrow[F any](name string) F { return door.Lent[name].(F) }

// The map, and what a world's game needs from its regions.
var (
	RegionAt   = borrow[func(*world.World, ecs.Vec3) region.ID]("RegionAt")
	Neighbours = borrow[func(*world.World, region.ID) []region.ID]("Neighbours")
	Looks      = borrow[func(*world.World) bool]("Looks")
	Shares     = borrow[func(*world.World) bool]("Shares")
)

// Into a world, and out of it.
var (
	Arrival      = borrow[func(*world.World, *ecs.Holder, ecs.AddReason) wire.Parcel]("Arrival")
	Placement    = borrow[func(*world.World, []world.Block) []wire.Parcel]("Placement")
	Populate     = borrow[func(w *world.World, emit func(wire.Parcel)) error]("Populate")
	DeriveRef    = borrow[func(w *world.World, purpose string, n uint64) ecs.Ref]("DeriveRef")
	ImportLine   = borrow[func(*world.World, []byte) ([]wire.Parcel, error)]("ImportLine")
	ExportParcel = borrow[func(*world.World, wire.Parcel) wire.Line]("ExportParcel")
)

// Reading what users give.
var (
	DecodeBlock     = borrow[func(*world.World, []byte) (world.Block, []*codec.Error, error)]("DecodeBlock")
	CheckEdit       = borrow[func(*world.Game, *wire.Edit) error]("CheckEdit")
	Fingerprint     = borrow[func(*world.Game) string]("Fingerprint")
	SettingsSchemas = borrow[func(*world.Game) map[string]codec.Schema]("SettingsSchemas")
)

// OnWarning says where a game's warnings go. Until it is called, they are dropped.
var OnWarning = borrow[func(*world.Game, func(warning string))]("OnWarning")

// Reading what patches give.
var (
	RowIdentity  = borrow[func(key, value []byte) (wire.Identity, bool)]("RowIdentity")
	MergeFigures = borrow[func(w *world.World, parts [][]byte) []byte]("MergeFigures")
	Summaries    = borrow[func(w *world.World, figures []byte) []world.Summary]("Summaries")
	Sections     = borrow[func(w *world.World, at ecs.ChunkPos, edits byLevel) (byLevel, error)]("Sections")
)

type byLevel = map[int32][]byte

// Players.
var (
	NewUniverse = borrow[func([]*world.World, func() []world.Presence) *world.Universe]("NewUniverse")
	CheckLogin  = borrow[func(*world.Game, *world.PlayerRef) error]("CheckLogin")
	AddPlayer   = borrow[func(*world.Universe, PlayerStorage, world.PlayerRef, string) (wire.Parcel, error)](
		"AddPlayer")
	StorePlayer = borrow[func(*world.Game, PlayerStorage, wire.Parcel) error]("StorePlayer")
	ReadInput   = borrow[func(g *world.Game, name string, json []byte) ([]byte, error)]("ReadInput")
	Waits       = borrow[func(g *world.Game, message wire.Parcel, full bool) bool]("Waits")

	OfflineDocument = borrow[func(w *world.World, document []byte, tick int64) ([]byte, bool)]("OfflineDocument")

	EvictPlayer = borrow[func(g *world.Game, world string, tick int64, entity []byte) (wire.Parcel, bool, error)](
		"EvictPlayer")
	EvictArriving = borrow[func(*world.Game, region.Key, wire.Parcel) ([]wire.Parcel, error)]("EvictArriving")
)

// PlayerStorage keeps the players who are in no world.
type PlayerStorage = door.PlayerStorage
