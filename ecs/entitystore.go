package ecs

import (
	"errors"
	"fmt"

	"github.com/google/uuid"
)

// EntityStore is a [Store] made by [NewEntityStore]. Each of its entities has a UUID and a network id, and can be
// found by either. The methods that deal in those panic on a bare store.
type EntityStore = Store

// EntityStoreConfig says how an entity store names its entities. Its zero value is usable.
type EntityStoreConfig struct {
	// World is the name of the store's world.
	World string
	// NewRef names an entity that comes with no Ref. The default gives random UUIDs.
	NewRef func() Ref
	// NetworkID numbers an entity that comes with no network id. The default counts up from the highest yet seen.
	NetworkID func() uint64
}

// ErrAbsent reports a [Ref] whose entity is not in the store.
var ErrAbsent = errors.New("not in this store")

// ErrPresent reports an entity that is in the store already.
var ErrPresent = errors.New("in this store already")

type identities struct {
	EntityStoreConfig
	bySlot  []identity
	highest uint64
	byRef   index
	// byNetworkID is nil until the first lookup. Most stores never have one.
	byNetworkID *index
}

type identity struct {
	networkID uint64
	hops      uint32
}

// claim is the ids for an entity that is about to be added.
type claim struct {
	ref       Ref
	networkID uint64
	hash      uint32
	taken     bool
}

// NewEntityStore returns a store that finds its entities by UUID and by network id.
func NewEntityStore(r *Registry, config EntityStoreConfig) *EntityStore {
	s := NewStore(r)
	s.ids = &identities{EntityStoreConfig: config}
	if config.NewRef == nil {
		s.ids.NewRef = NewRef
	}
	if config.NetworkID == nil {
		s.ids.NetworkID = func() uint64 { return s.ids.highest + 1 }
	}
	return s
}

// NewRef returns a random UUID.
func NewRef() Ref { return Ref(uuid.New()) }

// World returns the name of the store's world.
func (s *Store) World() string { return s.identities().World }

// Ref returns the entity's UUID.
func (s *Store) Ref(e Entity) Ref {
	s.identities()
	t, row := s.locate(e)
	return t.refs[row]
}

// NetworkID returns the entity's network id.
func (s *Store) NetworkID(e Entity) uint64 { return s.identity(e).networkID }

// Hops returns a counter that travels with the entity. Of two copies of one entity, the later has the higher count.
func (s *Store) Hops(e Entity) uint32 { return s.identity(e).hops }

// SetHops sets the counter that Hops returns.
func (s *Store) SetHops(e Entity, hops uint32) {
	s.identity(e).hops = hops
	s.changed(e.slot)
}

// ByRef finds an entity by its UUID.
func (s *Store) ByRef(ref Ref) (Entity, bool) {
	if slot := s.slotOf(ref, hashRef(ref)); slot != 0 {
		return s.entityIn(slot), true
	}
	return Entity{}, false
}

// Validate finds the entity in a store, or returns an error that wraps [ErrAbsent].
func (r Ref) Validate(s *EntityStore) (Entity, error) {
	e, ok := s.ByRef(r)
	if !ok {
		return e, fmt.Errorf("entity %s is %w", r, ErrAbsent)
	}
	return e, nil
}

// ByNetworkID finds an entity by its network id. The first call builds an index.
func (s *Store) ByNetworkID(id uint64) (Entity, bool) {
	ids := s.identities()
	if ids.byNetworkID == nil {
		ids.byNetworkID = new(index)
		for _, t := range s.tables {
			for _, slot := range t.slots {
				ids.byNetworkID.add(hashNumber(ids.bySlot[slot].networkID), slot)
			}
		}
	}
	slot := ids.byNetworkID.find(hashNumber(id), func(slot uint32) bool { return ids.bySlot[slot].networkID == id })
	if slot == 0 {
		return Entity{}, false
	}
	return s.entityIn(slot), true
}

func (s *Store) identities() *identities {
	if s.ids == nil {
		panic("ecs: a bare store keeps no UUIDs or network ids; make it with NewEntityStore instead of NewStore")
	}
	return s.ids
}

func (s *Store) identity(e Entity) *identity {
	s.locate(e)
	return &s.identities().bySlot[e.slot]
}

func (s *Store) slotOf(ref Ref, hash uint32) uint32 {
	return s.identities().byRef.find(hash, func(slot uint32) bool {
		at := s.slots[slot]
		return s.tables[at.table].refs[at.row] == ref
	})
}

func (s *Store) claim(h *Holder) claim {
	c := claim{ref: h.Ref, networkID: h.NetworkID}
	if c.ref.IsZero() {
		c.ref = s.ids.NewRef()
	}
	c.hash = hashRef(c.ref)
	c.taken = s.slotOf(c.ref, c.hash) != 0
	if c.networkID == 0 && !c.taken {
		c.networkID = s.ids.NetworkID()
	}
	return c
}

func (ids *identities) add(slot uint32, c claim, hops uint32) {
	*place(&ids.bySlot, slot) = identity{c.networkID, hops}
	ids.highest = max(ids.highest, c.networkID)
	ids.byRef.add(c.hash, slot)
	if ids.byNetworkID != nil {
		ids.byNetworkID.add(hashNumber(c.networkID), slot)
	}
}

func (s *Store) release(slot uint32, ref Ref) {
	networkID := s.ids.bySlot[slot].networkID
	s.ids.byRef.remove(hashRef(ref), slot)
	if s.ids.byNetworkID != nil {
		s.ids.byNetworkID.remove(hashNumber(networkID), slot)
	}
	if s.tracker != nil {
		s.tracker.removed = append(s.tracker.removed, removal{ref, networkID})
	}
}
