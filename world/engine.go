package world

import (
	"github.com/worldmesh/worldmesh/internal/engine/door"
	"github.com/worldmesh/worldmesh/internal/region"
)

// This is all that the rest of worldmesh can reach and a game cannot. Package internal/engine gives it types again.
func init() {
	door.Lent = map[string]any{
		"NewPatch": func(w *World, id region.ID, config door.PatchConfig) any { return w.newPatch(id, config) },
		"NewFeed":  func(p any) any { return p.(*patch).newFeed() },

		"RegionAt":   (*World).regionAt,
		"Neighbours": (*World).neighbours,
		"Looks":      (*World).looks,
		"Shares":     (*World).shares,

		"Arrival":      (*World).arrival,
		"Placement":    (*World).placement,
		"Populate":     (*World).populate,
		"DeriveRef":    (*World).deriveRef,
		"ImportLine":   (*World).importLine,
		"ExportParcel": (*World).exportParcel,

		"DecodeBlock":     (*World).decodeBlock,
		"CheckEdit":       (*Game).checkEdit,
		"Fingerprint":     (*Game).fingerprint,
		"SettingsSchemas": (*Game).settingsSchemas,
		"OnWarning":       (*Game).onWarning,

		"RowIdentity":  rowIdentity,
		"MergeFigures": (*World).mergeFigures,
		"Summaries":    (*World).summaries,
		"Sections":     (*World).sections,

		"NewUniverse":     newUniverse,
		"CheckLogin":      (*Game).checkLogin,
		"AddPlayer":       (*Universe).addPlayer,
		"StorePlayer":     (*Game).storePlayer,
		"EvictPlayer":     (*Game).evictPlayer,
		"EvictArriving":   (*Game).evictArriving,
		"ReadInput":       (*Game).readInput,
		"Waits":           (*Game).waits,
		"OfflineDocument": (*World).offlineDocument,
	}
}
