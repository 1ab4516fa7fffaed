package shard

import (
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/base/verbatim"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// These bound the messages that wait for one offline player, and for all in one home. Further ones return to their
// senders.
const (
	maxMail     = 1000
	maxHomeMail = 1 << 18
)

// offline is a player who is in no world, kept by their UUID's home.
type offline struct {
	// holder is their binary form, without transient data.
	holder []byte
	// mail holds the messages that wait for them. Each has its own row.
	mail []*post
}

func (o *offline) encode(w *wire.Writer) { w.Bytes(o.holder) }

func decodeOffline(r *wire.Reader) *offline { return &offline{holder: r.Bytes()} }

func errOffline(ref ecs.Ref) error {
	return wire.Refuse(wire.Absent, "%s is an offline player, and is in no world", ref)
}

// playerStorage is a home's vault, as an engine.PlayerStorage.
type playerStorage struct{ home *Region }

func (s playerStorage) Load(ref ecs.Ref) (*ecs.Holder, error) {
	if o := s.home.vault[ref]; o != nil {
		return s.home.config.Game.Components().DecodeBinary(o.holder, false)
	}
	return nil, nil
}

// Remove also has the player's mail routed again.
func (s playerStorage) Remove(ref ecs.Ref) {
	if r := s.home; r.vault[ref] != nil {
		r.mail -= len(r.vault[ref].mail)
		r.fresh = append(r.vault[ref].mail, r.fresh...)
		delete(r.vault, ref)
		r.journal.drop(playerKey(ref))
	}
}

func (s playerStorage) Save(holder *ecs.Holder) {
	r := s.home
	o := r.vault[holder.Ref]
	if o == nil {
		o = &offline{}
		r.vault[holder.Ref] = o
	}
	o.holder = holder.AppendBinary(nil, false)
	r.journal.put(playerKey(holder.Ref), o.encode)
	delete(r.trails, holder.Ref)
	r.endSearch(holder.Ref)
}

// storePlayer carries out an order to keep a document as an offline player.
func (r *Region) storePlayer(p *post, order *Order) {
	holder, err := verbatim.ReadPlayer(r.config.Game.Components(), order.Edit.Body)
	if err != nil {
		r.conclude(p, nil, wire.Refuse(wire.Invalid, "%v", err))
		return
	}
	playerStorage{r}.Save(holder)
	r.conclude(p, nil, nil)
}

// shelve takes in a player who has left a world.
func (r *Region) shelve(p *post) {
	if err := engine.StorePlayer(r.config.Game, playerStorage{r}, p.Parcel); err != nil {
		r.keepUnread(p, err)
		return
	}
	r.dismiss(p)
}

// reachOffline deals with a post for an offline player.
func (r *Region) reachOffline(p *post) {
	switch o := r.vault[p.Target]; {
	case p.Kind == wire.Order:
		if order, _ := DecodeOrder(p.Body); order.Task == taskLogin {
			r.addPlayer(p, &order)
		} else {
			r.conclude(p, nil, errOffline(p.Target))
		}
	case p.Kind == wire.Message &&
		engine.Waits(r.config.Game, p.Parcel, len(o.mail) >= maxMail || r.mail >= maxHomeMail):
		o.mail, r.mail = append(o.mail, p), r.mail+1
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
	holder, err := playerStorage{r}.Load(ref)
	if err != nil {
		return nil, err
	}
	return verbatim.Player(r.config.Game.Components(), holder), nil
}

func (r *Region) offlineDocuments(visit func([]byte)) error {
	for _, ref := range sortedRefs(r.vault) {
		document, err := r.offlineDocument(ref)
		if err != nil {
			return err
		}
		visit(document)
	}
	for _, p := range r.unacknowledgedPosts() { // Those on their way to a world may be in none yet.
		if player, ok := p.joining(); ok && r.vault[player.Carries[0].Ref] == nil && r.hosts(player.To) {
			w := r.config.Universe.World(player.To.World)
			if document, ok := engine.OfflineDocument(w, engine.ExportParcel(w, player).JSON, 0); ok {
				visit(document)
			}
		}
	}
	return nil
}

func (r *Region) writeVault() {
	for _, ref := range sortedRefs(r.vault) {
		r.journal.put(playerKey(ref), r.vault[ref].encode)
	}
}
