package actors

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/node/instancing"
	"github.com/worldmesh/worldmesh/internal/node/worldrecord"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// sweepEvery is how often the leader sweeps though no record calls for it. Parcels that are late, and the nodes that
// were slow to fill a world, can make regions of one whose record has gone.
const sweepEvery = 10 * time.Second

// madeWorlds keeps the registry in step with the stored records of made worlds, and does the leader's chores for them.
type madeWorlds struct {
	*parts
	// learning keeps apart the readings of one name, so that an older one is never acted on after a newer.
	learning [64]sync.Mutex
	// unfit holds, by name, the ID of each open world that this node's game cannot make. Its regions are dormant here.
	unfit sync.Map
	// littered is set when a deleted world is known to have something in storage.
	littered atomic.Bool

	// These belong to tend. The members are those that were there when strays were last sought.
	vacancies instancing.Vacancies
	swept     time.Time
	members   []cluster.Member
}

// learn reads the record with a name, and returns it once the node hosts what it says.
func (m *madeWorlds) learn(ctx context.Context, name string) (*worldrecord.Record, error) {
	record, err := worldrecord.Read(ctx, m.store, name)
	if err != nil || m.agrees(name, record) {
		return record, m.abortIfLeft(ctx, record, err)
	}
	lock := &m.learning[xxh3.HashString(name)%uint64(len(m.learning))]
	lock.Lock()
	defer lock.Unlock()
	if record, err = worldrecord.Read(ctx, m.store, name); err != nil || m.agrees(name, record) {
		return record, err
	}
	if w := m.worlds.get(name); w != nil {
		m.unhost(w)
	}
	if m.unfit.Delete(name); record.OpenID() != "" {
		m.host(record)
	}
	return record, nil
}

// agrees reports whether the node has acted on a record, which may be nil.
func (m *madeWorlds) agrees(name string, record *worldrecord.Record) bool {
	if w := m.worlds.get(name); w != nil {
		return w.made() == nil || w.ID() == record.OpenID()
	}
	unfit, _ := m.unfit.Load(name)
	id, _ := unfit.(string)
	return id == record.OpenID()
}

// abortIfLeft gives up a world that this node began to fill, and is no longer filling.
func (m *madeWorlds) abortIfLeft(ctx context.Context, record *worldrecord.Record, err error) error {
	if err != nil || record.Stage() != worldrecord.Filling || record.Made == nil || record.Made.Filler != m.peers.id {
		return err
	}
	if _, filling := m.instances.filling.Load(record.ID()); filling {
		return nil
	}
	return m.instances.keeper().Abort(ctx, record.ID())
}

func (m *madeWorlds) host(record *worldrecord.Record) {
	built, err := record.World(m.shard.Game)
	if err == nil {
		err = m.worlds.add(newMadeWorld(m.parts, record, built))
	}
	if err != nil {
		m.unfit.Store(record.Name, record.ID())
		m.log.Error("this build cannot host a stored world; delete it, or use the build that made it",
			"world", record.Name, "error", err)
	}
}

// unhost stops a world's regions before any later request reaches them.
func (m *madeWorlds) unhost(w *hostedWorld) {
	m.worlds.remove(w)
	m.littered.Store(true)
	m.ticker.remove(&w.board.entry)
	for _, h := range m.hosts.in(w.ID()) {
		h.tell(release{handover: true})
	}
}

// answer is a node's end of [instances.tellAll].
func (m *madeWorlds) answer(name string) bool {
	ctx, cancel := context.WithTimeout(m.life, statusLimit)
	defer cancel()
	_, err := m.learn(ctx, name)
	return err == nil
}

// stageOf returns that of a made world, and the stamp that goes with it, once the node has acted on that.
func (m *madeWorlds) stageOf(id string) (worldrecord.Stage, uint64, error) {
	record, err := m.learn(m.life, region.NameOf(id))
	stage, stamp := record.StageOf(id)
	return stage, stamp, err
}

// learnNew reads the records of the worlds that the node does not host, and reports whether any is of a made one that
// is not open. The worlds that it does host are looked at along with their clocks.
func (m *madeWorlds) learnNew() (unsettled bool, _ error) {
	names, err := worldrecord.Names(m.life, m.store)
	if err != nil {
		return false, err
	}
	names = slices.DeleteFunc(names, func(name string) bool { return m.worlds.get(name) != nil })
	passing := make([]bool, len(names))
	err = spread(len(names), func(i int) error {
		record, err := m.learn(m.life, names[i])
		if passing[i] = record != nil && record.Made != nil && record.OpenID() == ""; refusedAs(err, wire.Failed) {
			return nil // A damaged record is reported by whatever needs it, and must not hold up the others.
		}
		return err
	})
	return slices.Contains(passing, true), err
}

// tend is called once a second. What fails is tried again at the next.
func (m *madeWorlds) tend() {
	unsettled, err := m.learnNew()
	members := m.peers.members.View().Members
	if !m.peers.leading() || !m.peers.members.Fresh() {
		m.vacancies, m.members = instancing.Vacancies{}, nil
		return
	} else if err != nil {
		return
	}
	var open []*worldrecord.Made
	for _, w := range m.worlds.all() {
		if w.made() != nil {
			open = append(open, w.made())
		}
	}
	empty := m.vacancies.Due(open, m.shard.Universe.Players(), time.Now())
	_ = spread(len(empty), func(i int) error { return m.instances.close(m.life, empty[i]) })

	keeper := m.instances.keeper()
	if m.littered.Swap(false) || unsettled || time.Since(m.swept) >= sweepEvery {
		if clean, err := keeper.Sweep(m.life); err == nil && clean {
			m.swept = time.Now()
		} else if m.littered.Store(true); err != nil && m.life.Err() == nil {
			m.telemetry.complaints.Do(func() { m.log.Warn("deleted worlds are still in storage", "error", err) })
		}
	}
	gone := func(old cluster.Member) bool { return !m.peers.members.View().Alive(old.ID) }
	inUse := unsettled || len(open)+len(m.instances.templates) > 0
	if !inUse || m.members != nil && !slices.ContainsFunc(m.members, gone) || keeper.FindStrays(m.life) == nil {
		m.members = members
	}
}
