package shard

import (
	"slices"

	"github.com/worldmesh/worldmesh/ecs"
)

// maxWaiting bounds the parcels that a region holds for later.
const maxWaiting = 1 << 20

// inbox keeps the parcels that have neither taken effect nor entered the outbox, and has a stored row for each.
//
// Each such parcel is in exactly one list: one of those here, a [lookup]'s, or that of the [unreadable].
type inbox struct {
	journal *rows

	// fresh parcels have yet to be routed.
	fresh []*queued
	// later parcels are for this region, and wait for a tick or for a hold to lift.
	later []*queued
	// mail holds the messages that wait for offline players.
	mail map[ecs.Ref][]*queued

	// count is the number of parcels in all the lists, and mailCount that in mail.
	count, mailCount int
	lastSerial       uint64
	// added holds the parcels that have come since the last commit. Most are gone again before the next.
	added []*queued
}

func (b *inbox) add(p *queued) {
	b.lastSerial++
	b.count++
	p.serial, p.saved = b.lastSerial, false
	b.fresh, b.added = append(b.fresh, p), append(b.added, p)
}

// remove drops a parcel that has taken effect or entered the outbox. The caller has taken it from its list.
func (b *inbox) remove(p *queued) {
	if p.saved {
		b.journal.drop(waitingKey(p.serial))
	}
	b.count--
	p.serial, p.saved = 0, false
}

// full leaves out offline players' mail, which has a limit of its own.
func (b *inbox) full() bool { return b.count-b.mailCount > maxWaiting }

// takeFresh returns the parcels that are to be routed, each of which the caller must remove or put in a list.
func (b *inbox) takeFresh() (parcels []*queued) {
	parcels, b.fresh = b.fresh, nil
	return parcels
}

func (b *inbox) postpone(p *queued) { b.later = append(b.later, p) }
func (b *inbox) reroute(p *queued)  { b.fresh = append(b.fresh, p) }

// rerouteFirst has parcels that were waiting routed again, ahead of newer ones.
func (b *inbox) rerouteFirst(parcels []*queued) {
	if len(parcels) > 0 {
		b.fresh = append(parcels, b.fresh...)
	}
}

func (b *inbox) retryPostponed() {
	b.rerouteFirst(b.later)
	b.later = nil
}

func (b *inbox) holdMail(p *queued) {
	b.mail[p.Target] = append(b.mail[p.Target], p)
	b.mailCount++
}

func (b *inbox) releaseMail(player ecs.Ref) {
	b.mailCount -= len(b.mail[player])
	b.rerouteFirst(b.mail[player])
	delete(b.mail, player)
}

func (b *inbox) save(p *queued) {
	b.journal.put(waitingKey(p.serial), p.encode)
	p.saved = true
}

// saveNew saves the parcels that are still here and have no row.
func (b *inbox) saveNew() {
	for _, p := range b.added {
		if p.serial != 0 && !p.saved {
			b.save(p)
		}
	}
	b.added = nil
}

// forgetRemoved frees the parcels that came and went since the last commit, which may be long ago.
func (b *inbox) forgetRemoved() {
	b.added = slices.DeleteFunc(b.added, func(p *queued) bool { return p.serial == 0 || p.saved })
}
