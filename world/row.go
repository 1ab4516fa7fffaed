package world

import (
	"fmt"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// The first byte of the key of a row or an export line. Blocks have their own.
const (
	keyArrival    = 'a'
	keyCall       = wire.CallForm
	keyClaims     = 'c'
	keyDeadLetter = 'l'
	keyEntity     = wire.EntityKey
	keyMessage    = 'm'
	keyName       = 'n'
	keyShared     = wire.SharedKey
)

type entityKey [1 + len(ecs.Ref{})]byte

func (k *entityKey) of(ref ecs.Ref) []byte {
	k[0] = keyEntity
	copy(k[1:], ref[:])
	return k[:]
}

// saver turns a region into rows for storage or lines for an export, and restores it from rows.
type saver struct {
	*contents
	validator *validator
	shared    *sharedState
	dead      *deadLetters
	calls     *calls
	names     *names
	blocks    *blocks
	fields    *fields
	lifecycle *lifecycle
	inbox     *inbox
	crossings *crossings
	lattices  *lattices
	scratch   []byte
}

// Changes reports the rows that have changed or gone since the last Changes or Save, with or without their transient
// data. A change to that alone does not count, and one to a continuous component counts only if continuous is set.
// A row's bytes are good only during the call.
func (sv *saver) Changes(continuous, transient bool, visit func(wire.Row)) {
	var key entityKey
	var invalid []invalidRow
	sv.validator.checkSkipped()
	changed := func(row ecs.Entity) {
		sv.validator.encode(row, transient)
		if err := sv.validator.checkSaved(row); err != nil {
			invalid = append(invalid, invalidRow{row, err})
			return
		}
		visit(sv.entityRow(&key, row))
	}
	removed := func(ref ecs.Ref, networkID uint64) {
		visit(wire.Row{Key: key.of(ref), Entity: wire.Identity{Ref: ref, NetworkID: networkID}})
	}
	sv.store.Changes(continuous, changed, removed)
	sv.saveInvalid(invalid, transient, visit)
	if sv.shared.dirty {
		sv.shared.save(visit)
	}
	sv.dead.save(false, visit)
	sv.calls.save(false, visit)
	sv.lattices.save(false, visit)
	sv.names.save(false, visit)
	sv.blocks.saver.changes(transient, visit)
	sv.fields.changes(continuous, visit)
}

// Save reports every row, with or without transient data. A row's bytes are good only during the call.
func (sv *saver) Save(transient bool, visit func(wire.Row)) {
	var key entityKey
	var invalid []invalidRow
	for row := range sv.store.Entities(ecs.Query{}) {
		sv.validator.encode(row, transient)
		if err := sv.validator.checkSaved(row); err != nil {
			invalid = append(invalid, invalidRow{row, err})
			continue
		}
		visit(sv.entityRow(&key, row))
	}
	sv.saveInvalid(invalid, transient, visit)
	if sv.durable {
		sv.store.TrackChanges()
	}
	if len(sv.shared.values) > 0 {
		sv.shared.save(visit)
	}
	sv.dead.save(true, visit)
	sv.calls.save(true, visit)
	sv.lattices.save(true, visit)
	sv.names.save(true, visit)
	sv.blocks.saver.save(transient, visit)
	sv.fields.save(transient, visit)
}

// invalidRow is an entity that is to be set aside once the loop that found it has ended.
type invalidRow struct {
	row   ecs.Entity
	cause error
}

func (sv *saver) saveInvalid(invalid []invalidRow, transient bool, visit func(wire.Row)) {
	var key entityKey
	for _, bad := range invalid {
		sv.validator.setAside(bad.row, bad.cause)
		sv.validator.encode(bad.row, transient)
		visit(sv.entityRow(&key, bad.row))
		sv.store.MarkClean(bad.row)
	}
}

// entityRow returns the row of the entity that was last encoded.
func (sv *saver) entityRow(key *entityKey, row ecs.Entity) wire.Row {
	out := wire.Row{Entity: sv.identity(row), Value: sv.validator.encoded}
	out.Key = key.of(out.Entity.Ref)
	var hasMeta bool
	if sv.scratch, hasMeta = sv.store.AppendMeta(sv.scratch[:0], row, false); hasMeta {
		out.Meta = sv.scratch
	}
	return out
}

func (sh *sharedState) save(visit func(wire.Row)) {
	sh.dirty = false
	visit(wire.Row{Key: []byte{keyShared}, Value: sh.Shared()})
}

// Restore puts back a row that Changes or Save gave, dropping its transient data unless that is asked for.
func (sv *saver) Restore(key, value []byte, transient bool) error {
	switch {
	case len(key) == 1 && key[0] == keyShared:
		values, err := readShared(value)
		if err != nil {
			return fmt.Errorf("world-wide state: %w", err)
		}
		sv.shared.values = values
		return nil
	case len(key) > 0 && key[0] == keyDeadLetter:
		return sv.dead.restore(key[1:], value)
	case len(key) > 0 && key[0] == keyCall:
		return sv.calls.keep(value)
	case len(key) > 0 && key[0] == keyName:
		return sv.names.restore(key[1:])
	case isFieldKey(key):
		return sv.fields.restore(key, value, transient)
	case len(key) > 0 && key[0] == keyClaims:
		return sv.lattices.restore(key, value)
	case !isEntityKey(key):
		sv.blocks.ghosts.loaded = true
		return sv.blocks.saver.restore(key, value, transient)
	}
	row, err := sv.store.AddBinary(value, ecs.Load, transient)
	if err != nil {
		return fmt.Errorf("entity %v: %w", ecs.Ref(key[1:]), err)
	}
	sv.store.MarkClean(row)
	sv.validator.checkReadable(row)
	sv.crossings.install(row, byPosition, ecs.Entity{})
	sv.lattices.enter(row)
	if !transient { // a handover or a sleep, which keeps everything, is no more a load than a crossing is
		sv.lifecycle.oweAdded(row, ecs.Load)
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
