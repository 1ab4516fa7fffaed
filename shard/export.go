package shard

import (
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// This file is a region's part in an export, which reads the logs in storage while the world runs. For as long as
// [Config.Exports] counts one, the region only adds to its log, puts transient data in its rows, and stays awake.

// SaveAll has the region store all that it holds, with the motion and the transient data that commits leave out. It
// replies, with nothing, once that is durable. Call it only while [Config.Exports] counts the export that asks.
func (r *Region) SaveAll(ticket Ticket) {
	s := &r.d.saver
	switch r.role.(type) {
	case *mapRegion:
		s.wantSnapshot = true
		s.reply(ticket, nil, nil)
	case *home: // Its commits leave nothing out.
		s.reply(ticket, nil, nil)
	case *closedRegion:
		s.reply(ticket, nil, errDeleted)
	default:
		s.turnAway(ticket, wrongNode)
	}
}

// exports returns how many are reading the region's log.
func (d *delivery) exports() int {
	if d.config.Exports == nil {
		return 0
	}
	return d.config.Exports(d.key.World)
}

// export visits the lines of the patch, and of the parcels that wait.
func (m *mapRegion) export(visit func(wire.Line)) {
	m.patch.Export(visit)
	m.d.eachWaiting(func(p *queued) {
		parcel, joining := p.joining()
		if !joining {
			parcel = p.Parcel
		}
		if !joining && !p.ofGame() {
			return
		}
		if line := engine.ExportParcel(m.world, parcel); line.JSON != nil { // An export does not keep every parcel.
			visit(line)
		}
	})
}
