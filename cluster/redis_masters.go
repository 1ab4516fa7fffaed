package cluster

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/worldmesh/worldmesh/internal/base/waiting"
)

const (
	// Every redisAskInterval a node asks redisAsked servers who the masters are.
	redisAskInterval = 250 * time.Millisecond
	redisAsked       = 3
	// redisEpochMemory is how long a layout that nobody confirms outranks those with a lower epoch. Epochs start
	// again when a deployment is rebuilt.
	redisEpochMemory = 30 * time.Second
)

var errRedisNoMaster = errors.New("some keys have no master")

// redisMasters knows which server holds each key, and follows failovers. go-redis's own clients for Sentinel and Redis
// Cluster rely on one server at a time for that, and learn nothing for as long as it is silent.
type redisMasters struct {
	connect func(address string) *redis.Client
	log     *slog.Logger

	routes atomic.Pointer[[]redisRoute]
	life   context.Context
	end    context.CancelFunc
	work   sync.WaitGroup

	mu        sync.Mutex
	layout    redisLayout
	confirmed time.Time
	masters   map[string]*redisMaster
	witnesses map[string]*redisWitness
}

// redisWitness is a sentinel, or any server of a Redis Cluster.
type redisWitness struct {
	*redis.Client
	busy atomic.Bool // it has yet to answer a question
}

type redisRoute struct {
	redisSlots
	master *redisMaster
}

// redisMaster is one server, for as long as it is a master. Each has its own pipelines, so that a shard that is down
// holds up no other.
type redisMaster struct {
	*redis.Client
	small, bulk storageBatcher[*redisCall]
	// life ends, and with it every call that is waiting, when another server takes over.
	life context.Context
	end  context.CancelFunc
}

func (m *redisMaster) close() {
	m.end()
	m.Close()
}

func newRedisMasters(log *slog.Logger, connect func(address string) *redis.Client) *redisMasters {
	m := &redisMasters{connect: connect, log: log, witnesses: map[string]*redisWitness{}}
	m.life, m.end = context.WithCancel(context.Background())
	return m
}

// of returns the master that holds a key.
func (m *redisMasters) of(key string) (*redisMaster, error) {
	slot := redisSlotOf(key)
	for _, route := range *m.routes.Load() {
		if route.first <= slot && slot <= route.last {
			return route.master, nil
		}
	}
	return nil, errRedisNoMaster
}

// adopt routes calls by a layout, unless a later one is known. So a master that has been replaced, and still claims
// its keys, is not gone back to.
func (m *redisMasters) adopt(layout redisLayout) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if layout.epoch < m.layout.epoch && time.Since(m.confirmed) < redisEpochMemory {
		return
	}
	masters, routes := map[string]*redisMaster{}, make([]redisRoute, len(layout.slots))
	for i, slots := range layout.slots {
		if masters[slots.address] == nil {
			masters[slots.address] = m.master(slots.address)
		}
		routes[i] = redisRoute{slots, masters[slots.address]}
	}
	m.routes.Store(&routes)
	for address, former := range m.masters {
		if masters[address] == nil {
			m.log.Warn("a Redis server is no longer a master", "address", address)
			former.close()
		}
	}
	m.layout, m.confirmed, m.masters = layout, time.Now(), masters
}

func (m *redisMasters) master(address string) *redisMaster {
	if known := m.masters[address]; known != nil {
		return known
	}
	master := &redisMaster{Client: m.connect(address)}
	master.life, master.end = context.WithCancel(m.life)
	master.small.run, master.bulk.run = master.pipeline, master.pipeline
	return master
}

func redisClientAt(address string, options redis.Options) *redis.Client {
	options.Addr = address
	return redis.NewClient(&options)
}

// follow asks the servers of a URL for the layout, and fails if none gives it. Until close, it then keeps asking them
// and those that they name.
func (m *redisMasters) follow(ctx context.Context, seeds []string, options *redis.Options, ask redisLayoutQuery) error {
	hear := func(ctx context.Context, server *redis.Client) error {
		ctx, cancel := context.WithTimeout(ctx, redisTimeout)
		defer cancel()
		layout, err := ask(ctx, server)
		if err == nil {
			m.adopt(layout)
		}
		return err
	}
	failures := make([]error, len(seeds))
	for i, address := range seeds {
		m.work.Go(func() {
			server := redisClientAt(address, *options)
			defer server.Close()
			failures[i] = hear(ctx, server)
		})
	}
	if m.work.Wait(); !slices.Contains(failures, nil) {
		return failures[0]
	}
	m.work.Go(func() {
		for waiting.Sleep(m.life, redisAskInterval) {
			for _, witness := range m.chooseWitnesses(seeds, options) {
				witness.busy.Store(true)
				m.work.Go(func() {
					defer witness.busy.Store(false)
					_ = hear(m.life, witness.Client) // others are asked too, and a call that fails says why
				})
			}
		}
	})
	return nil
}

// chooseWitnesses picks at random among those that are not busy, so a silent one takes few turns.
func (m *redisMasters) chooseWitnesses(seeds []string, options *redis.Options) (chosen []*redisWitness) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.life.Err() != nil {
		return nil
	}
	addresses := slices.Concat(seeds, m.layout.witnesses)
	for _, address := range addresses {
		if m.witnesses[address] == nil {
			m.witnesses[address] = &redisWitness{Client: redisClientAt(address, *options)}
		}
	}
	for address, witness := range m.witnesses {
		if !slices.Contains(addresses, address) {
			witness.Close()
			delete(m.witnesses, address)
		} else if !witness.busy.Load() {
			chosen = append(chosen, witness)
		}
	}
	rand.Shuffle(len(chosen), func(i, j int) { chosen[i], chosen[j] = chosen[j], chosen[i] })
	return chosen[:min(len(chosen), redisAsked)]
}

func (m *redisMasters) close() {
	m.end()
	m.mu.Lock()
	for _, witness := range m.witnesses {
		witness.Close()
	}
	m.mu.Unlock()
	m.work.Wait()
	for _, master := range m.masters {
		master.close()
	}
}
