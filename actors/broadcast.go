package actors

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/worldmesh/worldmesh/internal/node/broadcast"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/world"
)

const (
	// Nodes of different builds talk to each other, so these values cannot change.
	broadcastListener = "news"
	askingListener    = "news wanted"

	// A node announces a share that has changed at its world's next tick, or after announceEvery if that is sooner.
	// It repeats one that has not every repeatEvery, so that it does not lapse.
	announceEvery = 50 * time.Millisecond
	repeatEvery   = time.Second
)

// worldBoard is a [broadcast.Board] that a node's goroutines share.
type worldBoard struct {
	world *world.World
	// entry is the turn in which the node announces, and due is set from when it asks for an early one.
	entry  turnEntry
	due    atomic.Bool
	asking rate.Sometimes
	// shown is a copy of the board's view, which is read at every tick of every region.
	shown atomic.Pointer[broadcast.View]

	mu    sync.Mutex
	board broadcast.Board
	// parts holds those of the node's regions that contribute anything.
	parts map[region.ID]broadcast.Part
	// asleep is the part of the regions that sleep in storage, which only the leader announces.
	asleep []byte
}

func (b *worldBoard) view() broadcast.View {
	if v := b.shown.Load(); v != nil {
		return *v
	}
	return broadcast.View{}
}

func (b *worldBoard) blocks(key region.Key) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.board.Blocks(b.world, key)
}

// receive takes a node's share. The caller holds the lock.
func (b *worldBoard) receive(from string, share broadcast.Share) {
	b.board.Receive(b.world, from, share, time.Now())
	b.shown.Store(new(b.board.View()))
}

// setPart replaces what a region contributes. The zero Part is nothing.
func (w *hostedWorld) setPart(id region.ID, part broadcast.Part) {
	b := &w.board
	defer w.announceSoon()
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.parts == nil {
		b.parts = map[region.ID]broadcast.Part{}
	}
	if b.parts[id] = part; part.Region == (region.Key{}) {
		delete(b.parts, id)
	}
}

// announceSoon is called when the node's share of the world may have changed.
func (w *hostedWorld) announceSoon() {
	if !w.peers.joined.Load() || w.board.due.Swap(true) {
		return
	}
	now := w.clock.now()
	at := momentOf(now.Add(announceEvery))
	if clock := w.clock.get().At(now); !clock.Paused && clock.Rate > 0 {
		at = min(at, momentOf(clock.Time(clock.Due(now)+1))-1) // just ahead of the regions that will read it
	}
	w.ticker.set(&w.board.entry, at)
}

// takeTurn implements [turnTaker].
func (w *hostedWorld) takeTurn() (took time.Duration, over bool) {
	start := time.Now()
	if w.board.due.Store(false); w.life.Err() == nil && w.announce() {
		// All worlds repeat at one moment, since waking the node for each would cost more than its share does.
		w.ticker.set(&w.board.entry, momentOf(w.clock.now().Truncate(repeatEvery).Add(repeatEvery)))
	}
	return min(time.Since(start), worthMeasuring), true
}

// askForShared asks for the world-wide state, which a region is waiting for.
func (w *hostedWorld) askForShared() {
	w.board.asking.Do(func() {
		home := broadcast.Home(w.ID())
		w.peers.members.Want(home)
		if owner, ok := w.peers.members.View().Owner(home); ok {
			w.peers.mesh.Send(owner.Address, askingListener, []byte(w.ID()))
		}
	})
}

// announce sends this node's share of a world to every node, itself included, unless it has nothing to say.
func (w *hostedWorld) announce() (sent bool) {
	b := &w.board
	b.mu.Lock()
	defer b.mu.Unlock()
	parts := slices.AppendSeq(make([]broadcast.Part, 0, len(b.parts)+1), maps.Values(b.parts))
	if w.peers.leading() {
		parts = append(parts, broadcast.Part{Figures: b.asleep})
	}
	share, send := b.board.Announce(w.World, w.clock.get().At(w.clock.now()).Hold, parts)
	if send {
		b.receive(w.peers.mesh.Address(), share)
		w.peers.tellOthers(broadcastListener, share.Encode())
	}
	return send
}

func (r *registry) receiveShare(from string, payload []byte) {
	share, err := broadcast.Decode(payload)
	if w := r.get(share.World); w != nil && err == nil {
		w.board.mu.Lock()
		defer w.board.mu.Unlock()
		w.board.receive(from, share)
	}
}

func (r *registry) receiveAsking(_ string, name []byte) {
	if w := r.get(string(name)); w != nil {
		w.announceSoon()
	}
}
