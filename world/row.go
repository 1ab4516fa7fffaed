package world

import (
	"fmt"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// The first byte of the key of a row or an export line. Blocks have their own.
const (
	keyArrival    = 'a'
	keyDeadLetter = 'l'
	keyEntity     = wire.EntityKey
	keyMessage    = 'm'
	keyShared     = wire.SharedKey
)

type entityKey [1 + len(ecs.Ref{})]byte

func (k *entityKey) of(ref ecs.Ref) []byte {
	k[0] = keyEntity
	copy(k[1:], ref[:])
	return k[:]
}

// Changes reports the rows that have changed or gone since the last Changes or Save, with no transient data. A change
// to a continuous component counts only if continuous is set. A row's bytes are good only during the call.
func (p *patch) Changes(continuous bool, visit func(wire.Row)) {
	var key entityKey
	var invalid []invalidRow
	p.catchUpJudging()
	changed := func(row ecs.Entity) {
		p.encode(row, false)
		if err := p.judgeSaved(row); err != nil {
			invalid = append(invalid, invalidRow{row, err})
			return
		}
		visit(p.entityRow(&key, row))
	}
	removed := func(ref ecs.Ref, networkID uint64) {
		visit(wire.Row{Key: key.of(ref), Entity: wire.Identity{Ref: ref, NetworkID: networkID}})
	}
	p.store.Changes(continuous, changed, removed)
	p.saveInvalid(invalid, false, visit)
	if p.shared.dirty {
		p.saveShared(visit)
	}
	p.saveDeadLetters(false, visit)
	p.blocks.changes(continuous, visit)
}

// Save reports every row, with or without transient data. A row's bytes are good only during the call.
func (p *patch) Save(transient bool, visit func(wire.Row)) {
	var key entityKey
	var invalid []invalidRow
	for row := range p.store.Entities(ecs.Query{}) {
		p.encode(row, transient)
		if err := p.judgeSaved(row); err != nil {
			invalid = append(invalid, invalidRow{row, err})
			continue
		}
		visit(p.entityRow(&key, row))
	}
	p.saveInvalid(invalid, transient, visit)
	if p.durable {
		p.store.TrackChanges()
	}
	if len(p.shared.values) > 0 {
		p.saveShared(visit)
	}
	p.saveDeadLetters(true, visit)
	p.blocks.save(transient, visit)
}

// invalidRow is an entity that is to be set aside once the loop that found it has ended.
type invalidRow struct {
	row   ecs.Entity
	cause error
}

func (p *patch) saveInvalid(invalid []invalidRow, transient bool, visit func(wire.Row)) {
	var key entityKey
	for _, bad := range invalid {
		p.setAside(bad.row, bad.cause)
		p.encode(bad.row, transient)
		visit(p.entityRow(&key, bad.row))
		p.store.MarkClean(bad.row)
	}
}

// entityRow returns the row of the entity that was last encoded.
func (p *patch) entityRow(key *entityKey, row ecs.Entity) wire.Row {
	out := wire.Row{Entity: p.identity(row), Value: p.encoded}
	out.Key = key.of(out.Entity.Ref)
	var hasMeta bool
	if p.scratch, hasMeta = p.store.AppendMeta(p.scratch[:0], row, false); hasMeta {
		out.Meta = p.scratch
	}
	return out
}

func (p *patch) saveShared(visit func(wire.Row)) {
	p.shared.dirty = false
	visit(wire.Row{Key: []byte{keyShared}, Value: p.Shared()})
}

// Restore puts back a row that Changes or Save gave, dropping its transient data unless that is asked for.
func (p *patch) Restore(key, value []byte, transient bool) error {
	switch {
	case len(key) == 1 && key[0] == keyShared:
		values, err := readShared(value)
		if err != nil {
			return fmt.Errorf("world-wide state: %w", err)
		}
		p.shared.values = values
		return nil
	case len(key) > 0 && key[0] == keyDeadLetter:
		return p.restoreDeadLetter(key[1:], value)
	case !isEntityKey(key):
		return p.blocks.restore(key, value, transient)
	}
	row, err := p.store.AddBinary(value, ecs.Load, transient)
	if err != nil {
		return fmt.Errorf("entity %v: %w", ecs.Ref(key[1:]), err)
	}
	p.store.MarkClean(row)
	p.checkReadable(row)
	p.install(row, byPosition, ecs.Entity{})
	if !transient { // a handover or a sleep, which keeps everything, is no more a load than a crossing is
		p.expect(row, ecs.Load)
	}
	return nil
}

func isEntityKey(key []byte) bool { return len(key) == len(entityKey{}) && key[0] == keyEntity }

// rowIdentity returns the ids in a stored row, and false unless it is an entity's and can be read.
func rowIdentity(key, value []byte) (wire.Identity, bool) {
	if !isEntityKey(key) {
		return wire.Identity{}, false
	}
	ref, networkID, _, err := ecs.BinaryIdentity(value)
	return wire.Identity{Ref: ref, NetworkID: networkID}, err == nil
}
