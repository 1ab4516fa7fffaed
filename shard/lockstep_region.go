package shard

import (
	"cmp"
	"errors"
	"slices"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// lockstepLease is how many network ids a region takes from its node at a time.
const lockstepLease = 256

// LockstepRegion is one region under the lockstep clock. Only Work touches its contents. Its node fills its inputs and
// empties its outputs, and only between calls of Work.
type LockstepRegion struct {
	id   region.ID
	node *LockstepNode
	// patch is nil until the region has work, and after it has stopped. It then only keeps the ghosts that it is shown.
	patch         engine.Patch
	tick          int64 // as the patch knows it
	edition       int   // of the figures that the patch has heard
	nextID, endID uint64
	awake         bool
	landedAt      int64
	// coasts is set while the region may put off ticks, and strays once it has run some and still holds their leavers.
	coasts, strays bool
	sweptAt        int64 // the last tick whose leavers it has sent

	// Inputs.
	inbox   []wire.Parcel // arrivals and writes
	mail    []wire.Parcel
	bounces []wire.Parcel
	shown   []lockstepShown // the latest from each neighbour
	wakers  []region.ID     // neighbours whose ghosts give this region work
	checks  []ecs.Ref       // sought entities that were last here

	// Outputs.
	sent, missed    []wire.Parcel
	routed          []wire.Parcel // was sent, and may be used again
	ghosts          []wire.Ghosts
	present         []ecs.Ref // sought entities that are here
	figures, shared []byte
	leavers         int64
	residents       int
	unlanded, idle  bool
	awaitsMounts    bool
	// quiet is set by a tick that sent nothing which any ghost or figure has to wait for.
	quiet  bool
	wakeAt int64
	fault  error
}

// Work does the job that the region's node has set.
func (r *LockstepRegion) Work() { r.node.job(r) }

func (r *LockstepRegion) post(p *wire.Parcel) {
	if p.Kind == wire.Message {
		r.mail = append(r.mail, *p)
	} else {
		r.inbox = append(r.inbox, *p)
	}
}

func (r *LockstepRegion) show(s lockstepShown) {
	if i := slices.IndexFunc(r.shown, func(old lockstepShown) bool { return old.from == s.from }); i >= 0 {
		r.shown[i] = s
	} else {
		r.shown = append(r.shown, s)
	}
	if i := slices.Index(r.wakers, s.from); i < 0 && s.Wakes {
		r.wakers = append(r.wakers, s.from)
	} else if i >= 0 && !s.Wakes {
		r.wakers = slices.Delete(r.wakers, i, i+1)
	}
}

func (r *LockstepRegion) hasInbox() bool    { return len(r.inbox) > 0 }
func (r *LockstepRegion) hasMail() bool     { return len(r.mail) > 0 }
func (r *LockstepRegion) owesBounces() bool { return len(r.bounces) > 0 }
func (r *LockstepRegion) mustLand() bool    { return r.unlanded || r.hasInbox() }

func (r *LockstepRegion) mustTick() bool {
	return !r.idle && !r.putsOff() || r.wakeAt != 0 && r.wakeAt <= r.node.tick || r.called()
}

// called reports whether something from outside gives the region work.
func (r *LockstepRegion) called() bool {
	return len(r.wakers) > 0 || r.hasInbox() || r.hasMail() || r.owesBounces()
}

// prepare starts the region, or brings it up to date after it was skipped.
func (r *LockstepRegion) prepare() { r.prepareAt(r.node.tick) }

func (r *LockstepRegion) prepareAt(tick int64) {
	n := r.node
	if r.patch == nil {
		r.patch = engine.NewPatch(n.config.World, r.id, engine.PatchConfig{NetworkID: r.networkID})
		r.coasts, r.sweptAt = false, tick
	}
	if r.tick != tick && r.coasts {
		r.leavers += r.patch.Coast(tick)
		r.strays = true
	} else if r.tick != tick {
		r.patch.SetTick(tick)
	}
	r.tick = tick
	if r.edition != n.edition {
		r.edition = n.edition
		r.patch.Hear(n.figures, n.shared)
	}
}

// networkID draws from blocks that the nodes take in turn, so that no two of them give out the same id.
func (r *LockstepRegion) networkID() uint64 {
	if r.nextID == r.endID {
		n := r.node
		block := (n.leased.Add(1)-1)*uint64(n.config.Plan.nodes) + uint64(n.config.Index)
		r.nextID, r.endID = block*lockstepLease, (block+1)*lockstepLease
	}
	r.nextID++
	return r.nextID
}

func (r *LockstepRegion) accept(p *wire.Parcel) bool {
	taken, err := r.patch.Accept(*p)
	r.fault = cmp.Or(r.fault, err)
	return taken
}

// finish takes what the patch has sent, and its faults.
func (r *LockstepRegion) finish() {
	r.sent, r.residents = r.patch.Drain(), r.patch.Len()
	r.coasts = r.coasts && r.patch.Coasts()
	r.noteFaults()
}

func (r *LockstepRegion) noteFaults() {
	if faults := r.patch.Faults(); len(faults) > 0 {
		r.fault = cmp.Or(r.fault, faults[0])
	}
}

func (r *LockstepRegion) takeInbox() {
	for i := range r.inbox {
		p := &r.inbox[i]
		if !r.accept(p) {
			r.patch.Bounce(*p) // Its mount can carry nobody.
			continue
		}
		for _, id := range p.Carries {
			if r.node.index.follows(id.Ref) {
				r.present = append(r.present, id.Ref)
			}
		}
	}
	r.inbox, r.unlanded, r.idle = lockstepEmptied(r.inbox), true, false
}

func (r *LockstepRegion) admit() {
	r.prepare()
	r.takeInbox()
	r.finish()
}

func (r *LockstepRegion) land() {
	r.prepare()
	r.takeInbox()
	r.patch.Land()
	r.finish()
	r.awaitsMounts = r.patch.AwaitsMounts()
	r.report()
}

// report says what the region shows the rest of the world, now that it has landed.
func (r *LockstepRegion) report() {
	r.ghosts, r.figures, r.shared = r.patch.Ghosts(), r.patch.Figures(), r.patch.Shared()
	r.idle, r.wakeAt = r.patch.Idle()
	r.unlanded, r.landedAt = false, r.tick
	r.noteFaults()
}

func (r *LockstepRegion) takeBounces() {
	for _, p := range r.bounces {
		r.patch.Bounce(p)
	}
	r.bounces = lockstepEmptied(r.bounces)
}

func (r *LockstepRegion) bounce() {
	r.prepare()
	r.takeBounces()
	r.finish()
}

func (r *LockstepRegion) takeMail() {
	for i := range r.mail {
		if r.accept(&r.mail[i]) {
			r.idle, r.coasts = false, false
		} else {
			r.missed = append(r.missed, r.mail[i])
		}
	}
	r.mail = lockstepEmptied(r.mail)
}

func (r *LockstepRegion) deliver() {
	r.prepare()
	r.takeMail()
}

func (r *LockstepRegion) advance() {
	if r.coasts && !r.called() {
		r.prepare()
		r.conclude(r.patch.Sweep)
		return
	}
	r.prepareAt(r.node.tick - 1)
	r.takeInbox()
	for i := range r.shown {
		if s := &r.shown[i]; !s.seen {
			r.fault, s.seen = cmp.Or(r.fault, r.patch.See(s.from, s.Body)), true
		}
	}
	if r.takeMail(); len(r.missed) > 0 {
		r.fault = cmp.Or(r.fault, errors.New("a message missed a target that had just been located"))
	}
	r.takeBounces()
	if r.putsOff() && len(r.wakers) == 0 && r.patch.Coasts() { // It was woken only for others like its own.
		r.finish()
		r.unlanded = false
		return
	}
	r.conclude(func() { r.patch.Tick(r.node.tick) })
}

// conclude brings the region to the end of the present tick, by a step that sends off its leavers.
func (r *LockstepRegion) conclude(step func()) {
	r.tick, r.unlanded, r.coasts, r.strays = r.node.tick, true, false, false
	r.patch.Recycle(r.routed)
	r.routed = nil
	step()
	r.finish()
	r.quiet = r.countLeavers() && r.patch.Unwatched()
	r.coasts, r.sweptAt = r.gainsByCoasting() && r.patch.Coasts(), r.tick
	if r.quiet {
		r.report()
	}
}

// countLeavers reports whether the region has sent nothing but those and messages.
func (r *LockstepRegion) countLeavers() (only bool) {
	only = true
	for i := range r.sent {
		p := &r.sent[i]
		leavers := migrants(p, region.Key{World: r.node.name, ID: r.id})
		r.leavers += leavers
		only = only && (leavers > 0 || p.Kind == wire.Message)
	}
	return only
}

// migrants counts the entities that a parcel takes from one region of a world to another, under either clock. Riders
// on the way to a mount do not count, and nor do players who log out.
func migrants(p *wire.Parcel, from region.Key) (count int64) {
	if p.Kind != wire.Arrival || !p.Target.IsZero() || p.To == from || p.To.World == "" {
		return 0
	}
	for _, id := range p.Carries {
		if id.NetworkID != 0 { // One that was just spawned has been nowhere yet.
			count++
		}
	}
	return count
}
