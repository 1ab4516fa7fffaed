package actors

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/worldmesh/worldmesh/internal/base/waiting"
	"github.com/worldmesh/worldmesh/internal/node/catalog"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

const (
	// A subscription is renewed every renewEvery, and a snapshot asked for again every askEvery.
	renewEvery = time.Second
	askEvery   = 500 * time.Millisecond
	// feedSilence is how long a feed may send nothing before it counts as broken.
	feedSilence = 3 * feedBeat
	// listEvery is how often the catalog is asked again whether a region is stored. A region is in the plan for far
	// longer than that before it sleeps, so one that is in neither does not exist.
	listEvery = 2 * time.Second
)

// Subscriber is a node's subscriptions to the feeds of regions, which it keeps up through lost messages, handovers and
// crashes. Subscribing wakes a region that sleeps, but never makes one: where there is none, nothing is delivered until
// there is. Its methods are safe for concurrent use, also from the function that receives.
type Subscriber struct {
	peers   *peers
	store   *store
	receive func(topic wire.Topic, snapshot bool, body []byte) error
	nudged  chan struct{}

	mu     sync.Mutex
	topics map[wire.Topic]*subscription
	// stored says which of the topics' regions that the plan lacks are in storage, as far as that is known yet.
	stored map[region.Key]bool
	// maps holds the regions of the worlds for which Regions has lately been called.
	maps map[string]*storedMap
}

type storedMap struct {
	ids    []region.ID
	needed time.Time
}

type subscription struct {
	// owner is the address of the node that was last asked, and the only one that is listened to.
	owner           string
	asked, received time.Time
	// number is that of the last message, if synced.
	number uint64
	synced bool
}

// Subscriber returns the node's one subscriber, and must be called at most once. receive is called one message at a
// time: a snapshot, and then changes with none missing. If it fails, the next message of that topic is a snapshot. It
// must not change the body.
func (n *Node) Subscriber(receive func(topic wire.Topic, snapshot bool, body []byte) error) *Subscriber {
	s := &Subscriber{
		peers: n.peers, store: n.store, receive: receive, nudged: make(chan struct{}, 1),
		topics: map[wire.Topic]*subscription{}, stored: map[region.Key]bool{}, maps: map[string]*storedMap{},
	}
	n.peers.mesh.Listen(feedListener, s.take)
	go s.renew(n.life)
	go s.list(n.life)
	return s
}

// Subscribe starts a topic's feed, from a snapshot.
func (s *Subscriber) Subscribe(topic wire.Topic) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.topics[topic] = &subscription{}
	s.nudge()
}

// Unsubscribe ends a topic's feed. One message may already be on its way to the function that receives.
func (s *Subscriber) Unsubscribe(topic wire.Topic) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.topics, topic)
}

// Pending reports whether a topic is waiting for a snapshot, from a region that may exist.
func (s *Subscriber) Pending(topic wire.Topic) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	sub := s.topics[topic]
	if sub == nil || sub.synced {
		return false
	}
	_, planned := s.peers.members.View().Owner(topic.Region)
	stored, known := s.stored[topic.Region]
	return planned || stored || !known
}

// Regions returns the regions of a world's map that are known to exist, in order.
func (s *Subscriber) Regions(world string) []region.ID {
	s.mu.Lock()
	if s.maps[world] == nil {
		s.maps[world] = &storedMap{}
	}
	s.maps[world].needed = time.Now()
	ids := slices.Clone(s.maps[world].ids)
	s.mu.Unlock()
	view := s.peers.members.View()
	for _, member := range view.Members {
		for _, key := range view.Regions(member.Name) {
			if key.World == world && !key.ID.IsHome() {
				ids = append(ids, key.ID)
			}
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

func (s *Subscriber) nudge() {
	select {
	case s.nudged <- struct{}{}:
	default:
	}
}

func (s *Subscriber) take(from string, payload []byte) {
	r := wire.Reader{Rest: payload}
	header := readFeedHeader(&r)
	s.mu.Lock()
	sub := s.topics[header.topic]
	if r.Err != nil || sub == nil || sub.owner != from || !header.snapshot && !sub.synced {
		s.mu.Unlock()
		return
	}
	follows := header.snapshot || header.number == sub.number+1
	s.mu.Unlock()

	synced := follows && s.receive(header.topic, header.snapshot, r.Rest) == nil

	s.mu.Lock()
	defer s.mu.Unlock()
	if sub.synced && !synced {
		sub.asked = time.Time{}
		s.nudge()
	}
	sub.synced, sub.number, sub.received = synced && sub.owner == from, header.number, time.Now()
}

// renew keeps the subscriptions alive, and moves them when their regions change owner.
func (s *Subscriber) renew(ctx context.Context) {
	ticker := time.NewTicker(50 * time.Millisecond)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		case <-s.nudged:
		}
		for address, requests := range s.due(time.Now()) {
			s.peers.mesh.Send(address, subscriptionListener, requests)
		}
	}
}

// due returns the subscriptions to start or renew now, by the address of each region's owner.
func (s *Subscriber) due(now time.Time) map[string]wire.Writer {
	s.mu.Lock()
	defer s.mu.Unlock()
	view, requests := s.peers.members.View(), map[string]wire.Writer{}
	for topic, sub := range s.topics {
		owner, planned := view.Owner(topic.Region)
		if owner.Address != sub.owner {
			*sub = subscription{owner: owner.Address}
		}
		if !planned {
			if s.stored[topic.Region] {
				s.peers.members.Want(topic.Region)
			}
			continue
		}
		sub.synced = sub.synced && now.Sub(sub.received) < feedSilence
		if since := now.Sub(sub.asked); since >= renewEvery || !sub.synced && since >= askEvery {
			w := requests[sub.owner]
			w.Topic(topic)
			w.Bool(!sub.synced)
			requests[sub.owner], sub.asked = w, now
		}
	}
	return requests
}

// list keeps stored and maps current.
func (s *Subscriber) list(ctx context.Context) {
	for read := time.Now(); waiting.Sleep(ctx, 50*time.Millisecond); {
		again := time.Since(read) >= listEvery
		if again {
			read = time.Now()
		}
		s.findStored(ctx, again)
		s.listMaps(ctx, again)
	}
}

// findStored asks the catalog about the regions that are not known or, if again is set, about all that matter.
func (s *Subscriber) findStored(ctx context.Context, again bool) {
	var keys []region.Key
	s.mu.Lock()
	view := s.peers.members.View()
	for topic := range s.topics {
		_, planned := view.Owner(topic.Region)
		if _, known := s.stored[topic.Region]; !planned && (again || !known) {
			keys = append(keys, topic.Region)
		}
	}
	s.mu.Unlock()
	var entries []catalog.Entry
	var err error
	if len(keys) > 0 {
		entries, _, err = s.store.catalog.Entries(ctx, keys)
	}
	if err != nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if again {
		s.stored = make(map[region.Key]bool, len(entries))
	}
	for _, e := range entries {
		if s.stored[e.Region] = e.Exists(); e.Exists() {
			s.nudge()
		}
	}
}

// listMaps lists the worlds that are newly needed or, if again is set, all that still are.
func (s *Subscriber) listMaps(ctx context.Context, again bool) {
	s.mu.Lock()
	maps.DeleteFunc(s.maps, func(_ string, m *storedMap) bool { return time.Since(m.needed) > 2*listEvery })
	due := maps.Clone(s.maps)
	maps.DeleteFunc(due, func(_ string, m *storedMap) bool { return m.ids != nil && !again })
	s.mu.Unlock()
	for world, m := range due {
		ids := []region.ID{}
		err := s.store.catalog.Each(ctx, world, func(e catalog.Entry) {
			if !e.Region.ID.IsHome() {
				ids = append(ids, e.Region.ID)
			}
		})
		if err == nil {
			s.mu.Lock()
			m.ids = ids
			s.mu.Unlock()
		}
	}
}
