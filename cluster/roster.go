package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/worldmesh/worldmesh/internal/base/waiting"
)

const (
	planKey = "plan"
	// blindGap is the longest pause between a node's own heartbeats after which it still trusts what it has not heard.
	blindGap = lease / 2
	// suspectAfter is the silence after which a node that has no connection to NATS is dead. It leaves time to
	// reconnect to another server.
	suspectAfter = time.Second
	requestProbe = "probe"
)

// roster is one node's reading of the members' bucket. It belongs to one goroutine.
//
// The bucket puts all heartbeats and plans in one order. So when a node's own heartbeat comes back, it has seen all
// that was written before, and only then does it judge anyone's silence. No clock is compared with another.
type roster struct {
	*Membership

	sequence uint64    // of the last write seen
	synced   bool      // the plan has been read since the last write that was missed
	echoed   time.Time // when this node's own heartbeat last came back
	peers    map[string]*peer
	refused  string // the ID last reported for its wire version
	// disconnected takes the peers that [roster.probe] finds to be so.
	disconnected chan *peer

	plan      byline // of the latest plan known; its Serial is 0 if there is none
	planBytes []byte
	revision  uint64 // of the bucket's plan key
	lost      bool   // the bucket holds an older plan than this node does, or none

	office *office // nil unless this node leads
}

// peer is the latest process known by a name. It may be this node.
type peer struct {
	Member
	heard    time.Time
	left     bool
	presumed bool // known from a plan, and not heard yet
	excused  bool // given a new lease, and not heard since
}

func newRoster(m *Membership) *roster {
	return &roster{Membership: m, peers: map[string]*peer{}, disconnected: make(chan *peer)}
}

func (r *roster) follow(writes, requests <-chan *nats.Msg) {
	defer r.resign()
	for {
		var listings <-chan listing
		if r.office != nil {
			listings = r.office.listings
		}
		select {
		case <-r.ctx.Done():
			return
		case msg := <-writes:
			r.observe(msg)
		case msg := <-requests:
			r.hear(msg)
		case p := <-r.disconnected:
			if r.peers[p.Name] == p && !p.excused { // A heartbeat would have replaced it.
				delete(r.peers, p.Name)
			}
		case l := <-listings:
			r.office.list(l)
		}
		// Whatever has queued up goes into one plan.
		for range len(writes) {
			r.observe(<-writes)
		}
		for range len(requests) {
			r.hear(<-requests)
		}
		if r.Fresh() {
			r.act()
		}
	}
}

func (r *roster) hear(request *nats.Msg) {
	if request.Subject == r.subjects+requestAmend {
		r.hearAmendment(request.Data)
	} else if r.office != nil {
		r.office.hear(request, r.View())
	}
}

func (r *roster) observe(msg *nats.Msg) {
	sequence, err := strconv.ParseUint(msg.Header.Get(nats.JSSequence), 10, 64)
	if err != nil {
		return
	}
	if sequence != r.sequence+1 {
		r.doubt()
	}
	r.sequence = sequence
	switch key := strings.TrimPrefix(msg.Subject, r.subjects+"wrote."); {
	case key == planKey && r.synced && sequence > r.revision:
		r.adopt(msg.Data, sequence)
	case strings.HasPrefix(key, memberKeyPrefix):
		r.hearBeat(msg.Data)
	}
}

// doubt notes that writes may have been missed. The plan must be read again, and everyone has a new lease.
func (r *roster) doubt() {
	r.unsync()
	for _, p := range r.peers {
		p.heard, p.excused = time.Now(), true
	}
}

func (r *roster) unsync() {
	r.synced = false
	r.freshUntil.Store(0)
}

func (r *roster) hearBeat(data []byte) {
	var h heartbeat
	by, err := readAnnouncement(data, r.config.wire, &h)
	switch {
	case err != nil:
	case by.Wire != r.config.wire:
		r.hearStranger(by)
	case by.ID == r.id():
		r.peers[by.Name] = &peer{Member: h.Member, heard: time.Now()}
		r.hearEcho(h.Sent)
	case by.Name != r.config.Self.Name:
		r.peers[by.Name] = &peer{Member: h.Member, heard: time.Now(), left: h.Left}
	}
}

// hearStranger handles a heartbeat of another wire version. The version that holds the plan stays.
func (r *roster) hearStranger(by byline) {
	if by.Wire == r.plan.Wire {
		r.expel(fmt.Errorf("%w: this build speaks %d, and node %q of the running cluster speaks %d",
			errWireVersion, r.config.wire, by.Name, by.Wire))
	} else if r.plan.Wire == r.config.wire && r.refused != by.ID {
		r.refused = by.ID
		r.log.Warn("refused a node with an incompatible wire version",
			"peer", by.Name, "theirs", by.Wire, "ours", r.config.wire)
	}
}

func (r *roster) hearEcho(sent time.Duration) {
	now := time.Now()
	if now.Sub(r.echoed) > blindGap {
		r.doubt()
	}
	if r.echoed = now; !r.synced && !r.readPlan() {
		return
	}
	maps.DeleteFunc(r.peers, func(_ string, p *peer) bool { return now.Sub(p.heard) > lease })
	for _, p := range r.peers {
		if now.Sub(p.heard) > suspectAfter && !p.left && !p.presumed && !p.excused {
			r.running.Go(func() { r.probe(p) })
		}
	}
	wasFresh := r.Fresh()
	if r.freshUntil.Store(int64(sent + lease)); !wasFresh {
		waiting.Nudge(r.changed)
	}
}

// probe finds out whether a silent peer still has its connection to NATS. A process that was killed has not, and
// nobody need wait for its lease. One that is only slow has, whether or not it answers.
func (r *roster) probe(p *peer) {
	ctx, cancel := context.WithTimeout(r.ctx, beatInterval)
	defer cancel()
	if _, err := r.nc.RequestWithContext(ctx, r.inbox(p.ID, requestProbe), nil); errors.Is(err, nats.ErrNoResponders) {
		select {
		case r.disconnected <- p:
		case <-ctx.Done():
		}
	}
}

func (r *roster) readPlan() bool {
	data, revision, err := r.bucket.latest(r.ctx, planKey)
	if r.synced = err == nil; r.synced {
		r.adopt(data, revision)
	}
	return r.synced
}

// adopt takes in what the bucket holds as its plan, unless this node knows a later one.
func (r *roster) adopt(data []byte, revision uint64) {
	var stored storedPlan
	by, err := readAnnouncement(data, r.config.wire, &stored)
	view := r.View()
	if err == nil && by.Wire == r.config.wire {
		view, err = stored.view()
	}
	r.revision = revision
	if r.lost = err != nil || by.Serial < r.plan.Serial; r.lost || by == r.plan {
		return
	}
	if by.ID != r.plan.ID {
		r.log.Debug("placement has a new leader", "leader", by.Name)
	}
	r.plan, r.planBytes = by, data
	if by.Wire != r.config.wire {
		// Its nodes have a lease in which to show that they still run.
		r.peers[strangers] = &peer{heard: time.Now(), presumed: true}
		return
	}
	for _, member := range view.Members {
		if p := r.peers[member.Name]; p == nil || p.presumed && p.ID != member.ID {
			r.peers[member.Name] = &peer{Member: member, heard: time.Now(), presumed: true}
		}
	}
	r.show(view)
}

func (r *roster) show(view *View) {
	r.view.Store(view)
	waiting.Nudge(r.changed)
	waiting.Nudge(r.wanted)
}

// strangers is the name in peers, which no member can have, for the authors of a plan of another wire version.
const strangers = ""

// act does what falls to this node, which is fresh.
func (r *roster) act() {
	if r.lost && r.plan.Wire == r.config.wire {
		if r.write(r.planBytes) {
			r.log.Info("restored the plan that NATS had lost")
		}
		return
	}
	if r.plan.ID == r.id() || r.elected() {
		r.lead()
	} else {
		r.resign()
	}
	if !r.wasAdmitted() && r.Fresh() && r.View().Alive(r.id()) {
		close(r.admitted)
	}
}

// elected reports whether this node should succeed the plan's leader. That falls to a new process under the leader's
// name, or else to the first name among those heard. Should two nodes disagree, only one's write succeeds.
func (r *roster) elected() bool {
	if r.peers[strangers] != nil {
		return false
	}
	if leader := r.peers[r.plan.Name]; leader != nil && !leader.left {
		return leader.ID == r.id()
	}
	for name, p := range r.peers {
		if !p.left && !p.presumed && name < r.config.Self.Name {
			return false
		}
	}
	return true
}

// members returns those that the next plan should list.
func (r *roster) members() []Member {
	var members []Member
	for _, p := range r.peers {
		if !p.left {
			members = append(members, p.Member)
		}
	}
	slices.SortFunc(members, compareMembers)
	return members
}

func (r *roster) publish(members []Member, owners []byte) bool {
	next := storedPlan{byline: r.byline(), Members: members, Owners: owners}
	next.Serial = r.plan.Serial + 1
	data, err := json.Marshal(next)
	return err == nil && r.write(data)
}

// write replaces the bucket's plan, unless somebody else has.
func (r *roster) write(data []byte) bool {
	revision, err := r.bucket.swap(r.ctx, planKey, data, r.revision)
	if err != nil {
		if int64(len(data)) > r.nc.MaxPayload() && r.nc.IsConnected() {
			r.log.Error("the plan is larger than NATS allows; raise its max_payload", "bytes", len(data))
		}
		r.unsync()
		return false
	}
	r.adopt(data, revision)
	return true
}
