package lockstep

import (
	"cmp"
	"slices"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// idRange is how many network ids a region takes from its node at a time.
const idRange = 256

// Region does its node's jobs on one patch. Only a job touches the patch, and a job changes nothing outside its own
// region, so many may run at once. The node fills the inputs and empties the outputs between jobs.
type Region struct {
	id   region.ID
	node *Node
	// patch is nil until the region has work, and after it has stopped. It then only keeps the ghosts that it is shown.
	patch         engine.Patch
	tick          int64 // as the patch knows it
	edition       int   // of the figures that the patch has been given
	nextID, endID uint64
	awake         bool
	landedAt      int64
	coast         coast

	// Inputs.
	inbox   []wire.Parcel    // arrivals and writes
	mail    []*wire.Messages // messages
	bounces []wire.Parcel    // parcels whose targets are gone
	shown   []shown          // the latest ghosts from each neighbour
	wakers  []region.ID      // neighbours whose ghosts give this region work
	checks  []ecs.Ref        // sought entities that were last here

	// riders and missed wait for seek to find their targets: mounts, and entities that were not where a message went.
	riders []wire.Parcel
	missed wire.Messages

	// Outputs.
	sent            []wire.Parcel
	ghosts          []wire.Ghosts
	present         []ecs.Ref // sought entities that are here
	figures, shared []byte
	leavers         int64
	residents       int
	// unlanded is set while the patch has changed since it last gave its ghosts and figures.
	unlanded, idle bool
	awaitsMounts   bool
	// quiet is set by a tick that sent nothing which any ghost or figure has to wait for.
	quiet  bool
	wakeAt int64
	fault  error
}

// Work does the job that the region's node has set.
func (r *Region) Work() { r.node.job(r) }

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

// Which regions need which job.

func (r *Region) hasInbox() bool    { return len(r.inbox) > 0 }
func (r *Region) hasMail() bool     { return len(r.mail) > 0 }
func (r *Region) hasMissed() bool   { return r.missed.Len() > 0 }
func (r *Region) owesBounces() bool { return len(r.bounces) > 0 }
func (r *Region) mustLand() bool    { return r.unlanded || r.hasInbox() }
func (r *Region) called() bool {
	return len(r.wakers) > 0 || r.hasInbox() || r.hasMail() || r.owesBounces()
}

func (r *Region) mustTick() bool {
	return !r.idle && !r.putsOff() || r.wakeAt != 0 && r.wakeAt <= r.node.tick || r.called()
}

// The jobs. Each starts by preparing the patch, and finishes by taking what that has sent.

// receive makes the arrivals in the inbox resident.
func (r *Region) receive() {
	r.prepare()
	r.takeInbox()
	r.finish()
}

// land is receive, and then applies the writes and says what the region shows.
func (r *Region) land() {
	r.prepare()
	r.takeInbox()
	r.patch.Land()
	r.makeCalls()
	r.finish()
	r.awaitsMounts = r.patch.AwaitsMounts()
	r.report()
}

// bounce sends back the riders whose mounts are gone.
func (r *Region) bounce() {
	r.prepare()
	r.takeBounces()
	r.finish()
}

// beginTick gives the patch all that has come since its last job.
func (r *Region) beginTick() {
	r.prepareAt(r.node.tick - 1)
	r.takeInbox()
	for i := range r.shown {
		if s := &r.shown[i]; !s.seen {
			r.fault, s.seen = cmp.Or(r.fault, r.patch.See(s.from, s.Body)), true
		}
	}
	r.takeBounces()
}

// endTick takes what a tick has sent. A quiet region need not land, and so reports at once.
func (r *Region) endTick() {
	r.tick, r.unlanded = r.node.tick, true
	r.finish()
	if r.quiet = r.countLeavers() && r.patch.Unwatched(); r.quiet {
		r.report()
	}
}

// The steps of the jobs.

// prepare starts the patch, or brings it up to date after ticks without a job.
func (r *Region) prepare() { r.prepareAt(r.node.tick) }

func (r *Region) prepareAt(tick int64) {
	if r.patch == nil {
		config := &r.node.config
		r.patch = engine.NewPatch(config.World, r.id, engine.PatchConfig{NetworkID: r.networkID, Cores: config.Cores})
		r.coast = coast{sweptAt: tick}
	}
	r.patch.SetUnobserved(r.node.worldwide.unobserved)
	r.catchUp(tick)
	if w := &r.node.worldwide; r.edition != w.edition {
		r.edition = w.edition
		r.patch.Hear(w.figures, w.shared)
	}
}

// networkID draws from ranges that are dealt to the nodes in turn, so that no two of them give out the same id.
func (r *Region) networkID() uint64 {
	if r.nextID == r.endID {
		n := r.node
		nth := (n.idRanges.Add(1)-1)*uint64(n.config.Plan.nodes) + uint64(n.config.Index)
		r.nextID, r.endID = nth*idRange, (nth+1)*idRange
	}
	r.nextID++
	return r.nextID
}

func (r *Region) takeInbox() {
	for i := range r.inbox {
		p := &r.inbox[i]
		taken, err := r.patch.Accept(*p)
		if r.fault = cmp.Or(r.fault, err); !taken {
			r.patch.Bounce(*p) // Its mount can carry nobody.
			continue
		}
		for _, id := range p.Carries {
			if r.node.directory.follows(id.Ref) {
				r.present = append(r.present, id.Ref)
			}
		}
	}
	r.inbox, r.unlanded, r.idle = emptied(r.inbox), true, false
}

func (r *Region) takeBounces() {
	for _, p := range r.bounces {
		r.patch.Bounce(p)
	}
	r.bounces = emptied(r.bounces)
}

// finish takes what the patch has sent, and its faults.
func (r *Region) finish() {
	drained := r.patch.Drain()
	r.sort(drained)
	r.patch.Recycle(drained)
	r.residents = r.patch.Len()
	r.reviewCoasting()
	r.noteFaults()
}

func (r *Region) noteFaults() {
	if faults := r.patch.Faults(); len(faults) > 0 {
		r.fault = cmp.Or(r.fault, faults[0])
	}
}

// report says what the region shows the rest of the world, now that it has landed.
func (r *Region) report() {
	r.ghosts, r.figures, r.shared = r.patch.Ghosts(), r.patch.Figures(), r.patch.Shared()
	r.idle, r.wakeAt = r.patch.Idle()
	r.unlanded, r.landedAt = false, r.tick
	r.noteFaults()
}

// countLeavers reports whether the region has sent nothing but those and messages.
func (r *Region) countLeavers() (only bool) {
	only = true
	for i := range r.sent {
		leavers := r.sent[i].Crossings(region.Key{World: r.node.name, ID: r.id})
		r.leavers += leavers
		only = only && leavers > 0
	}
	return only
}
