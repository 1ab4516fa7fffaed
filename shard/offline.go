package shard

import (
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// edit carries out a caller's write on an offline player. A message is kept as mail.
func (s *playerStore) edit(edit *wire.Edit, why cause) error {
	config := s.d.config
	switch {
	case edit.NetworkID != 0: // That named them as they were in a world.
		return errOffline(edit.Ref)
	case edit.Verb != wire.Deliver:
		return engine.EditOffline(config.Universe, config.Game, s, edit)
	}
	parcel, origin, err := engine.MailOffline(config.Game, s, edit)
	switch {
	case err != nil:
		return err
	case !engine.Waits(config.Game, parcel, false):
		return wire.Refuse(wire.Absent, "%s is an offline player, and %s does not wait for one", edit.Ref, edit.Name)
	case s.full(edit.Ref):
		return wire.Refuse(wire.TooLarge, "too many messages are waiting for offline player %s", edit.Ref)
	}
	if worlds := config.Universe.Worlds(); origin == "" && len(worlds) > 0 {
		origin = worlds[0].ID() // The player has been in no world, and mail that has none would be in no export.
	}
	// It takes its room now. In the queue, other mail could fill that after the caller had been told that it is kept.
	p := &queued{Parcel: parcel, cause: why, origin: config.standIn(origin)}
	s.d.enqueue(p)
	s.d.inbox.fresh = s.d.inbox.fresh[:len(s.d.inbox.fresh)-1]
	s.takeMail(p)
	return nil
}
