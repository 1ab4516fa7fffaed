// Package engine is the side of package world that games never see: a [Patch] simulates one region, and the functions
// turn files, requests and logins into what a patch takes.
//
// The code is in package world, beside the types that games use, and is documented there under the same names in lower
// case. Exporting it from there would promise it to games for ever.
package engine

import (
	"github.com/worldmesh/worldmesh/internal/base/only"
	"github.com/worldmesh/worldmesh/internal/patch/door"
	"github.com/worldmesh/worldmesh/world"
)

var internals = world.Internals(only.Engine{})

// The map, and what a world's game needs from its regions.
var (
	RegionAt   = internals.RegionAt
	Neighbours = internals.Neighbours
	Looks      = internals.Looks
	Shares     = internals.Shares
)

// Into a world, and out of it.
var (
	Arrival      = internals.Arrival
	Placement    = internals.Placement
	Populate     = internals.Populate
	DeriveRef    = internals.DeriveRef
	ImportLine   = internals.ImportLine
	ExportParcel = internals.ExportParcel
	FillRow      = internals.FillRow
)

// Reading what users give.
var (
	DecodeBlock     = internals.DecodeBlock
	CheckEdit       = internals.CheckEdit
	Fingerprint     = internals.Fingerprint
	SettingsSchemas = internals.SettingsSchemas
	Settings        = internals.Settings
)

// OnWarning says where a game's warnings go. Until it is called, they are dropped.
var OnWarning = internals.OnWarning

// Reading what patches give.
var (
	RowIdentity  = internals.RowIdentity
	MergeFigures = internals.MergeFigures
	Summaries    = internals.Summaries
	Sections     = internals.Sections
	Carried      = internals.Carried

	DescribeFields = internals.DescribeFields
	ReadField      = internals.ReadField
)

// Players.
var (
	NewChangingUniverse = internals.NewUniverse
	CheckLogin          = internals.CheckLogin
	AddPlayer           = internals.AddPlayer
	StorePlayer         = internals.StorePlayer
	ReadInput           = internals.ReadInput
	Waits               = internals.Waits

	ClientSchemas = internals.ClientSchemas
	Vocabulary    = internals.Vocabulary
	SnapshotOf    = internals.SnapshotOf

	OfflineDocument = internals.OfflineDocument
	EditOffline     = internals.EditOffline
	MailOffline     = internals.MailOffline
	StartBan        = internals.StartBan
	TakeBan         = internals.TakeBan

	EvictPlayer   = internals.EvictPlayer
	EvictArriving = internals.EvictArriving
)

// Worlds that are made and deleted.
var (
	MakeWorld     = internals.MakeWorld
	IndexUniverse = internals.IndexUniverse
	WholeGame     = internals.WholeGame
	WithHost      = internals.WithHost
	Rehome        = internals.Rehome
	SalvageRow    = internals.SalvageRow
	Salvage       = internals.Salvage
	ReturnMessage = internals.ReturnMessage
)

// PlayerStorage keeps the players who are in no world.
type PlayerStorage = door.PlayerStorage

// NewUniverse returns a universe whose worlds never change. The online function may be nil.
func NewUniverse(worlds []*world.World, online func() []world.Presence) *world.Universe {
	return NewChangingUniverse(func() []*world.World { return worlds }, online)
}
