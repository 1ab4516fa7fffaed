package shard

import (
	"errors"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// maxMail bounds the messages that wait for one offline player. Further ones return to their senders.
const maxMail = 1000

// offline is a player who is in no world, kept by their UUID's home.
type offline struct {
	// holder is their binary form, without transient data.
	holder []byte
	// world is the one that they left, or empty if they were imported.
	world string
	// mail holds the messages that wait for them. Each has its own row.
	mail []*post
}

func (o *offline) encode(w *wire.Writer) {
	w.Bytes(o.holder)
	w.Text(o.world)
}

func decodeOffline(r *wire.Reader) *offline { return &offline{holder: r.Bytes(), world: r.Text()} }

func errOffline(ref ecs.Ref) error {
	return wire.Refuse(wire.Absent, "%s is an offline player, and is in no world", ref)
}

// keep puts a player in the vault, or replaces the one who is there.
func (r *Region) keep(holder *ecs.Holder, world string) {
	o := r.vault[holder.Ref]
	if o == nil {
		o = &offline{}
		r.vault[holder.Ref] = o
	}
	o.holder, o.world = holder.AppendBinary(nil, false), world
	r.journal.put(playerKey(holder.Ref), o.encode)
	delete(r.trails, holder.Ref)
	r.endSearch(holder.Ref)
}

// storePlayer carries out an order to keep a document as an offline player.
func (r *Region) storePlayer(p *post, order *Order) {
	holder, _, err := r.config.Game.Components().DecodeDocument(order.Edit.Body)
	if err != nil {
		r.conclude(p, nil, wire.Refuse(wire.Invalid, "%v", err))
		return
	}
	r.keep(holder, "")
	r.conclude(p, nil, nil)
}

// shelve takes in a player who has left a world.
func (r *Region) shelve(p *post) {
	r.setAside(p, errors.New("this build keeps only imported players"))
}

// reachOffline deals with a post for an offline player.
func (r *Region) reachOffline(p *post) {
	switch o := r.vault[p.Target]; {
	case p.Kind == wire.Order:
		r.conclude(p, nil, errOffline(p.Target))
	case p.Kind == wire.Message && len(o.mail) < maxMail:
		o.mail = append(o.mail, p)
	default:
		p.gone = true
		r.returnToSender(p)
	}
}

// ReadPlayer replies with the document of an offline player whose home this is.
func (r *Region) ReadPlayer(ticket Ticket, ref ecs.Ref) {
	if r.vault[ref] == nil {
		r.reply(ticket, nil, wire.Refuse(wire.Absent, "there is no offline player %s", ref))
		return
	}
	document, err := r.offlineDocument(ref)
	r.reply(ticket, document, err)
}

func (r *Region) offlineDocument(ref ecs.Ref) ([]byte, error) {
	holder, err := r.config.Game.Components().DecodeBinary(r.vault[ref].holder, false)
	if err != nil {
		return nil, err
	}
	return holder.AppendDocument(nil), nil
}

func (r *Region) offlineDocuments(visit func([]byte)) error {
	for _, ref := range sortedRefs(r.vault) {
		document, err := r.offlineDocument(ref)
		if err != nil {
			return err
		}
		visit(document)
	}
	return nil
}

func (r *Region) writeVault() {
	for _, ref := range sortedRefs(r.vault) {
		r.journal.put(playerKey(ref), r.vault[ref].encode)
	}
}
