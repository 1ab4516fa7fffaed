package world

import (
	"slices"

	"github.com/worldmesh/worldmesh/ecs"
)

// checkpoint is what it takes to undo an edit. Game code changes no entity but its own, and sends.
type checkpoint struct {
	entity []byte
	seated bool
	riders []ecs.Entity
	sent   int
}

func (p *patch) checkpoint(row ecs.Entity) checkpoint {
	riders := slices.Clone(p.seating.riders[p.store.Ref(row)])
	return checkpoint{p.store.AppendBinary(nil, row, true), p.seated(row), riders, len(p.out.parcels)}
}

func (p *patch) rollBack(row ecs.Entity, to *checkpoint) {
	p.out.parcels = p.out.parcels[:to.sent]
	if p.store.Alive(row) {
		if slices.Equal(p.store.AppendBinary(nil, row, true), to.entity) {
			return
		}
		p.unseat(row, p.mountOf(row))
		p.discard(row, ecs.Unload)
	}
	row, err := p.store.AddBinary(to.entity, ecs.Load, true)
	if err != nil {
		panic(err) // this very build wrote those bytes a moment ago
	}
	if p.checkReadable(row); to.seated {
		p.seat(row, p.mountOf(row))
	}
	ref := p.store.Ref(row)
	delete(p.seating.riders, ref)
	for _, rider := range to.riders {
		attachedType.Put(p.store, rider, attached{ref})
		p.seat(rider, ref)
	}
}
