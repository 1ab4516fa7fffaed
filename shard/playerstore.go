package shard

import (
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/internal/wire/verbatim"
)

// These bound the messages that wait for one offline player, and for all in one home. Further ones return to their
// senders.
const (
	maxMail     = 1000
	maxHomeMail = 1 << 18
)

// playerStore keeps a home's share of the players who are in no world. It is an [engine.PlayerStorage].
type playerStore struct {
	d *delivery
	// holders has each player's binary form, without transient data.
	holders   map[ecs.Ref][]byte
	standings standings
}

func errOffline(ref ecs.Ref) error {
	return wire.Refuse(wire.Absent, "%s is an offline player, and is in no world", ref)
}

func (s *playerStore) has(ref ecs.Ref) bool {
	_, ok := s.holders[ref]
	return ok
}

func (s *playerStore) Load(ref ecs.Ref) (*ecs.Holder, error) {
	if !s.has(ref) {
		return nil, nil
	}
	return s.d.config.Game.Components().DecodeBinary(s.holders[ref], false)
}

// Remove also has the player's mail routed again.
func (s *playerStore) Remove(ref ecs.Ref) {
	if s.has(ref) {
		delete(s.holders, ref)
		s.rerank(ref)
		s.d.inbox.releaseMail(ref)
		s.d.saver.journal.drop(playerKey(ref))
	}
}

func (s *playerStore) Save(holder *ecs.Holder) {
	engine.StartBan(holder, s.d.now)
	s.keep(holder.Ref, holder.AppendBinary(nil, false))
}

func (s *playerStore) keep(ref ecs.Ref, holder []byte) {
	s.holders[ref] = holder
	s.saveRow(ref)
	s.rerank(ref)
	s.d.holdings.admit(wire.Identity{Ref: ref})
	s.d.router.arrived(ref)
}

func (s *playerStore) saveRow(ref ecs.Ref) {
	s.d.saver.journal.put(playerKey(ref), func(w *wire.Writer) { w.Bytes(s.holders[ref]) })
}

func (s *playerStore) saveAll() {
	for _, ref := range sortedRefs(s.holders) {
		s.saveRow(ref)
	}
}

func (s *playerStore) saveDocument(document []byte) error {
	holder, err := verbatim.ReadPlayer(s.d.config.Game.Components(), document)
	if err != nil {
		return wire.Refuse(wire.Invalid, "%v", err)
	}
	s.Save(holder)
	return nil
}

// takeLeaver takes in a player who has left a world.
func (s *playerStore) takeLeaver(p *queued) {
	if err := engine.StorePlayer(s.d.config.Game, s, p.Parcel); err != nil {
		s.d.unread.keep(p, err)
	} else {
		s.d.inbox.remove(p)
	}
}

// takeMail keeps a message until its player logs in, if it is of a kind that waits. Anything else goes back.
func (s *playerStore) takeMail(p *queued) {
	switch game := s.d.config.Game; {
	case p.Kind == wire.Message && engine.TakeBan(game, s, p.Parcel):
		s.d.inbox.remove(p)
	case p.Kind == wire.Message && engine.Waits(game, p.Parcel, s.full(p.Target)):
		s.d.inbox.holdMail(p)
	default:
		s.d.router.bounce(p)
	}
}

// full reports whether a player has all the mail that may wait for them.
func (s *playerStore) full(ref ecs.Ref) bool {
	return len(s.d.inbox.mail[ref]) >= maxMail || s.d.inbox.mailCount >= maxHomeMail
}

func (s *playerStore) document(ref ecs.Ref) ([]byte, error) {
	if !s.has(ref) {
		return nil, wire.Refuse(wire.Absent, "there is no offline player %s", ref)
	}
	holder, err := s.Load(ref)
	if err != nil {
		return nil, err
	}
	engine.Rehome(s.d.config.Universe, holder)
	return verbatim.Player(s.d.config.Game.Components(), holder), nil
}

// documents visits those of the stored players, and of those whose login no world has yet acknowledged.
func (s *playerStore) documents(visit func([]byte)) error {
	for _, ref := range sortedRefs(s.holders) {
		document, err := s.document(ref)
		if err != nil {
			return err
		}
		visit(document)
	}
	s.joining(visit)
	return nil
}

// joining visits the documents of the players whose login no world has yet acknowledged.
func (s *playerStore) joining(visit func([]byte)) {
	for _, p := range s.d.outbox.parcels() {
		if player, ok := p.joining(); ok && !s.has(player.Carries[0].Ref) && s.d.config.hosts(player.To.World) {
			w := s.d.config.Universe.World(player.To.World)
			if document, ok := engine.OfflineDocument(w, engine.ExportParcel(w, player).JSON, 0); ok {
				visit(document)
			}
		}
	}
}
