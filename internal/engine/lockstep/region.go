package lockstep

import (
	"cmp"
	"errors"
	"slices"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// idRange is how many network ids a region takes from its node at a time.
const idRange = 256

// Region is one region under the lockstep clock. Only Work touches its contents. Its node fills its inputs and
// empties its outputs, and only between calls of Work.
type Region struct {
	id   region.ID
	node *Node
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
	shown   []shown     // the latest from each neighbour
	wakers  []region.ID // neighbours whose ghosts give this region work
	checks  []ecs.Ref   // sought entities that were last here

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
func (r *Region) Work() { r.node.job(r) }

func (r *Region) post(p *wire.Parcel) {
	if p.Kind == wire.Message {
		r.mail = append(r.mail, *p)
	} else {
		r.inbox = append(r.inbox, *p)
	}
}

func (r *Region) show(s shown) {
	if i := slices.IndexFunc(r.shown, func(old shown) bool { return old.from == s.from }); i >= 0 {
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

func (r *Region) hasInbox() bool    { return len(r.inbox) > 0 }
func (r *Region) hasMail() bool     { return len(r.mail) > 0 }
func (r *Region) owesBounces() bool { return len(r.bounces) > 0 }
func (r *Region) mustLand() bool    { return r.unlanded || r.hasInbox() }

func (r *Region) mustTick() bool {
	return !r.idle && !r.putsOff() || r.wakeAt != 0 && r.wakeAt <= r.node.tick || r.called()
}

// called reports whether something from outside gives the region work.
func (r *Region) called() bool {
	return len(r.wakers) > 0 || r.hasInbox() || r.hasMail() || r.owesBounces()
}

// prepare starts the region, or brings it up to date after it was skipped.
func (r *Region) prepare() { r.prepareAt(r.node.tick) }

func (r *Region) prepareAt(tick int64) {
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
func (r *Region) networkID() uint64 {
	if r.nextID == r.endID {
		n := r.node
		block := (n.leased.Add(1)-1)*uint64(n.config.Plan.nodes) + uint64(n.config.Index)
		r.nextID, r.endID = block*idRange, (block+1)*idRange
	}
	r.nextID++
	return r.nextID
}

func (r *Region) accept(p *wire.Parcel) bool {
	taken, err := r.patch.Accept(*p)
	r.fault = cmp.Or(r.fault, err)
	return taken
}

// finish takes what the patch has sent, and its faults.
func (r *Region) finish() {
	r.sent, r.residents = r.patch.Drain(), r.patch.Len()
	r.coasts = r.coasts && r.patch.Coasts()
	r.noteFaults()
}

func (r *Region) noteFaults() {
	if faults := r.patch.Faults(); len(faults) > 0 {
		r.fault = cmp.Or(r.fault, faults[0])
	}
}

func (r *Region) takeInbox() {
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
	r.inbox, r.unlanded, r.idle = emptied(r.inbox), true, false
}

func (r *Region) admit() {
	r.prepare()
	r.takeInbox()
	r.finish()
}

func (r *Region) land() {
	r.prepare()
	r.takeInbox()
	r.patch.Land()
	r.finish()
	r.awaitsMounts = r.patch.AwaitsMounts()
	r.report()
}

// report says what the region shows the rest of the world, now that it has landed.
func (r *Region) report() {
	r.ghosts, r.figures, r.shared = r.patch.Ghosts(), r.patch.Figures(), r.patch.Shared()
	r.idle, r.wakeAt = r.patch.Idle()
	r.unlanded, r.landedAt = false, r.tick
	r.noteFaults()
}

func (r *Region) takeBounces() {
	for _, p := range r.bounces {
		r.patch.Bounce(p)
	}
	r.bounces = emptied(r.bounces)
}

func (r *Region) bounce() {
	r.prepare()
	r.takeBounces()
	r.finish()
}

func (r *Region) takeMail() {
	for i := range r.mail {
		if r.accept(&r.mail[i]) {
			r.idle, r.coasts = false, false
		} else {
			r.missed = append(r.missed, r.mail[i])
		}
	}
	r.mail = emptied(r.mail)
}

func (r *Region) deliver() {
	r.prepare()
	r.takeMail()
}

func (r *Region) advance() {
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
func (r *Region) conclude(step func()) {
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
func (r *Region) countLeavers() (only bool) {
	only = true
	for i := range r.sent {
		p := &r.sent[i]
		leavers := p.Crossings(region.Key{World: r.node.name, ID: r.id})
		r.leavers += leavers
		only = only && (leavers > 0 || p.Kind == wire.Message)
	}
	return only
}
