package actors

import (
	"maps"
	"math/rand/v2"
	"time"

	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
)

const (
	// Nodes of different builds talk to each other, so these values cannot change.
	subscriptionListener = "subscriptions"
	feedListener         = "feeds"

	// subscriptionLife is how long a region feeds a node that has stopped asking.
	subscriptionLife = 3 * time.Second
	// A feed sends at most every feedPace, and at least every feedBeat, so that a subscriber can tell if it breaks.
	feedPace = 15 * time.Millisecond
	feedBeat = 400 * time.Millisecond
	// Entities other than players are sent at most every steadyPace, which is about a client's frame. A region with
	// more than manyEntities waits twice as long.
	steadyPace   = 45 * time.Millisecond
	manyEntities = 200
	// slowPace is how often continuous components and density are sent.
	slowPace = 200 * time.Millisecond
)

// feedHeader starts each message of a feed. Changes follow on from the message whose number is one lower. Numbers
// start at random, so that no two feeds of one region can be mistaken for each other.
type feedHeader struct {
	topic    wire.Topic
	number   uint64
	snapshot bool
}

func (h feedHeader) encode(capacity int) []byte {
	w := make(wire.Writer, 0, capacity+64)
	w.Topic(h.topic)
	w.Fixed(h.number)
	w.Bool(h.snapshot)
	return w
}

func readFeedHeader(r *wire.Reader) feedHeader { return feedHeader{r.Topic(), r.Fixed(), r.Bool()} }

// audience is the nodes that are looking into a region. An actor has one only while there are any.
type audience struct {
	// region is the one that they subscribed to. If it is loaded again, they must subscribe again.
	region *shard.Region
	// detail and density hold when each node's subscription ends, by address. Those joining need a snapshot.
	detail, density map[string]time.Time
	joining         map[string]bool

	feed   engine.Feed
	number uint64
	// sizes are those of the last message of each depth, to make room for the next.
	sizes [wire.FeedContinuous + 1]int
	// These are when it last sent any changes, those of [wire.FeedSteady] and [wire.FeedContinuous], and density.
	sent, steady, slow, counted time.Time
	// dirty is set when there may be changes to send, and activity is the region's count as last seen.
	dirty    bool
	activity uint64
}

// receiveSubscriptions takes a node's list of topics, each with whether it needs a snapshot.
func (set *hosts) receiveSubscriptions(from string, payload []byte) {
	for r := (wire.Reader{Rest: payload}); len(r.Rest) > 0; {
		topic, snapshot := r.Topic(), r.Bool()
		if r.Err != nil || set.worlds.get(topic.Region.World) == nil || topic.Region.ID.IsHome() {
			continue
		}
		if h := set.get(topic.Region); h != nil {
			h.offer(task(func(*shard.Region) { h.subscribe(from, topic.Density, snapshot) }), 0)
		}
	}
}

func (h *host) subscribe(address string, density, snapshot bool) {
	if h.audience == nil || h.audience.region != h.region {
		h.audience = &audience{
			region: h.region, number: rand.Uint64(),
			detail: map[string]time.Time{}, density: map[string]time.Time{}, joining: map[string]bool{},
		}
	}
	h.region.Watched()
	a, end := h.audience, time.Now().Add(subscriptionLife)
	if density {
		a.density[address] = end
		return
	}
	if _, known := a.detail[address]; snapshot || !known {
		a.joining[address] = true
	}
	a.detail[address] = end
}

// publish sends the audience what is due. Each message is encoded once, however many nodes get it.
func (h *host) publish(ticked bool) {
	a := h.audience
	if a == nil {
		return
	}
	if a.region != h.region || len(a.detail)+len(a.density) == 0 {
		h.audience = nil
		return
	}
	now := time.Now()
	if now.Sub(a.counted) >= slowPace {
		a.counted = now
		lapsed := func(_ string, end time.Time) bool { return now.After(end) }
		maps.DeleteFunc(a.detail, lapsed)
		maps.DeleteFunc(a.density, lapsed)
		h.publishDensity()
	}
	if len(a.detail) == 0 {
		a.feed = nil
		return
	}
	// A running region sends after its ticks. One that does not tick sends when something has happened.
	activity, quiet := h.region.Activity(), now.Sub(a.sent)
	a.dirty = a.dirty || ticked || activity != a.activity && !h.region.Ticking()
	a.activity = activity
	if (a.dirty || len(a.joining) > 0) && quiet >= feedPace || quiet >= feedBeat {
		h.publishDetail(now)
	}
}

func (h *host) publishDensity() {
	if a := h.audience; len(a.density) > 0 {
		header := feedHeader{topic: wire.Topic{Region: h.key, Density: true}, snapshot: true}
		payload := h.region.Patch().AppendDensity(header.encode(wire.DensitySide * wire.DensitySide))
		for address := range a.density {
			h.peers.mesh.Send(address, feedListener, payload)
		}
	}
}

func (h *host) publishDetail(now time.Time) {
	a := h.audience
	if a.feed == nil {
		a.feed = h.region.Patch().NewFeed()
	}
	depth, pace := wire.FeedPlayers, steadyPace
	if h.region.Patch().Len() > manyEntities {
		pace *= 2
	}
	if len(a.joining) > 0 || now.Sub(a.slow) >= slowPace {
		depth, a.slow, a.steady = wire.FeedContinuous, now, now
	} else if now.Sub(a.steady) >= pace || !h.region.Ticking() {
		depth, a.steady = wire.FeedSteady, now
	}
	a.sent, a.dirty = now, false
	a.number++
	header := feedHeader{topic: wire.Topic{Region: h.key}, number: a.number}
	changes := a.feed.AppendChanges(header.encode(a.sizes[depth]*9/8), depth, h.region.WhereTo)
	a.sizes[depth] = len(changes)
	var snapshot []byte
	if header.snapshot = true; len(a.joining) > 0 {
		snapshot = a.feed.AppendSnapshot(header.encode(len(changes)))
	}
	for address := range a.detail {
		if a.joining[address] {
			h.peers.mesh.Send(address, feedListener, snapshot)
		} else {
			h.peers.mesh.Send(address, feedListener, changes)
		}
	}
	clear(a.joining)
}
