package shard

import (
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// lines is the reply to an export.
type lines struct{ body wire.Writer }

func (l *lines) add(line wire.Line) {
	l.body.Bytes(line.Key)
	l.body.Bytes(line.JSON)
}

// DecodeLines reads the reply to [Region.Export] or [Region.ExportMail]. The lines are parts of body.
func DecodeLines(body []byte) (all []wire.Line, err error) {
	r := wire.Reader{Rest: body}
	for len(r.Rest) > 0 {
		all = append(all, wire.Line{Key: r.Bytes(), JSON: r.Bytes()})
	}
	return all, r.Err
}

// Export replies with the lines that a world's region gives to an export. The region should be settled.
func (r *Region) Export(ticket Ticket) {
	if r.dormant != nil {
		r.turnAway(ticket, wrongNode)
		return
	}
	var reply lines
	r.patch.Export(reply.add)
	r.eachWaiting(func(p *post) {
		if p.ofGame() {
			reply.add(engine.ExportParcel(r.world, p.Parcel))
		} else if player, ok := p.joining(); ok {
			reply.add(engine.ExportParcel(r.world, player))
		}
	})
	r.reply(ticket, reply.body, nil)
}

// ExportMail replies with the lines of the messages from one world that wait, in this home, for offline players.
// Those from a world that is not hosted count as the first world's.
func (r *Region) ExportMail(ticket Ticket, origin string) {
	var reply lines
	w := r.config.Universe.World(origin)
	add := func(p *post) {
		if p.Kind == wire.Message && r.standIn(p.origin) == origin && w != nil {
			reply.add(engine.ExportParcel(w, p.Parcel))
		}
	}
	r.eachWaiting(add)
	for _, p := range r.unacknowledgedPosts() {
		if t := r.trails[p.Target]; t.carrier != nil { // It follows a player who is logging in.
			add(p)
		}
	}
	r.reply(ticket, reply.body, nil)
}
