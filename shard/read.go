package shard

import (
	"github.com/worldmesh/worldmesh/internal/wire"
)

// Reply ends a request.
type Reply struct {
	Ticket Ticket
	Outcome
}

// reply answers a request once a commit or a check that begins after this has succeeded. So a reply never shows what
// a crash could undo, continuous components aside, and never comes from an owner that has been replaced.
func (r *Region) reply(ticket Ticket, body []byte, err error) {
	r.queueReply(ticket, NewOutcome(r.key, body, err))
}

func (r *Region) queueReply(ticket Ticket, outcome Outcome) {
	switch {
	case r.closed:
		r.turnAway(ticket, "the region is moving")
	case r.replySize > maxBacklog:
		r.turnAway(ticket, "too many replies are waiting for storage")
	default:
		r.replies, r.replySize = append(r.replies, Reply{ticket, outcome}), r.replySize+len(outcome.Body)+1024
	}
}

// turnAway tells a caller at once to try again.
func (r *Region) turnAway(ticket Ticket, why string) {
	r.ready.Replies = append(r.ready.Replies, Reply{ticket, Outcome{Cause: wire.Unavailable, Body: []byte(why)}})
}

// Confirm replies, with nothing, once the region's present state is known to be durable and its own.
func (r *Region) Confirm(ticket Ticket) { r.reply(ticket, nil, nil) }

// Read carries out an edit that changes nothing. If its entity is not here, the reply is [wire.Unavailable].
func (r *Region) Read(ticket Ticket, edit *wire.Edit) {
	switch {
	case !edit.Verb.Reads():
		r.reply(ticket, nil, wire.Refuse(wire.Invalid, "verb %d is not a read", edit.Verb))
	case r.vault[edit.Ref] != nil:
		r.reply(ticket, nil, errOffline(edit.Ref))
	case r.dormant != nil && r.holds(edit.Ref):
		r.reply(ticket, nil, r.errDormant())
	case r.patch != nil && (!edit.Verb.OnEntity() || r.patch.Has(edit.Ref)):
		r.stirred = r.now
		body, err := r.apply(edit)
		r.reply(ticket, body, err)
	default:
		r.turnAway(ticket, "the entity is moving")
		if trail := r.trails[edit.Ref]; trail.leadsOn(r.now) {
			r.ready.Replies[len(r.ready.Replies)-1].Region = trail.to
		}
	}
}

func (r *Region) apply(edit *wire.Edit) ([]byte, error) {
	if edit.NetworkID != 0 && r.identify(edit.NetworkID) != edit.Ref {
		return nil, wire.Refuse(wire.Absent, "there is no entity with network id %d", edit.NetworkID)
	}
	return r.patch.Apply(edit)
}

// List replies with the document of every resident, or of every offline player, each on a line.
// The UUIDs of recent leavers follow the residents.
func (r *Region) List(ticket Ticket) {
	if r.dormant != nil {
		r.turnAway(ticket, wrongNode)
		return
	}
	var body []byte
	add := func(document []byte) { body = append(append(body, document...), '\n') }
	if r.patch == nil {
		err := r.offlineDocuments(add)
		r.reply(ticket, body, err)
		return
	}
	r.patch.Documents(add)
	r.reply(ticket, r.appendLeavers(body), nil)
}

// appendLeavers appends a line with the UUID of each entity that is passing through the region, or has lately left it.
func (r *Region) appendLeavers(body []byte) []byte {
	for _, ref := range sortedRefs(r.trails) {
		body = append(append(body, ref.String()...), '\n')
	}
	return body
}
