package world

import (
	"fmt"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
)

// MaxEntityBytes is the most that one entity may take in its binary form. One that grows past it is still saved and
// still travels, but is set aside.
const MaxEntityBytes = 1 << 20

// aside marks an entity that game code has made invalid. Systems, timers and views skip it, and it is saved as it is,
// until an edit mends it.
type aside struct{ Cause string }

var asideType = ecs.Define("SetAside", codec.Builder(aside{},
	codec.Field("Cause", codec.String, func(a *aside) *string { return &a.Cause })))

func (p *patch) setAside(row ecs.Entity, cause error) {
	if !asideType.Has(p.store, row) {
		asideType.Put(p.store, row, aside{cause.Error()})
		p.faults.report(errSetAside(p.store.Ref(row), cause))
	}
}

func errSetAside(ref ecs.Ref, cause error) error {
	return fmt.Errorf("entity %v is set aside: %w", ref, cause)
}

func errPosition(cause error) error { return fmt.Errorf("Components.Transform.Position.%w", cause) }

// encode leaves an entity's binary form in p.encoded.
func (p *patch) encode(row ecs.Entity, transient bool) {
	p.encoded = p.store.AppendBinary(p.encoded[:0], row, transient)
}

// judge says why the entity that was last encoded is invalid. Call it only at moments that the cut does not choose,
// and so never at a crossing: a value that is wrong for one tick would otherwise fail on some cuts and pass on others.
func (p *patch) judge(row ecs.Entity) error {
	if err := checkSize(len(p.encoded)); err != nil {
		return err
	}
	return p.checkValues(row)
}

// validate refuses an entity that would be refused if it came from outside. It overwrites p.encoded.
func (p *patch) validate(row ecs.Entity) error {
	p.encode(row, true)
	return p.judge(row)
}

// inspect sets an entity aside if it is invalid.
func (p *patch) inspect(row ecs.Entity) {
	if err := p.validate(row); err != nil {
		p.setAside(row, err)
	}
}

// SetPaused says whether the world is paused. Its saves then judge nothing, so that a step gives what lockstep gives,
// which never saves. What they pass over is judged at the first save after the pause.
func (p *patch) SetPaused(paused bool) { p.paused = paused }

// judgeSaved is judge for an entity that is being saved.
func (p *patch) judgeSaved(row ecs.Entity) error {
	if p.paused {
		p.unjudged = true
		return nil
	}
	if asideType.Has(p.store, row) {
		return nil
	}
	return p.judge(row)
}

// catchUpJudging inspects every entity, if a pause has ended in which some were saved.
func (p *patch) catchUpJudging() {
	if p.unjudged && !p.paused {
		p.unjudged = false
		for _, row := range p.rows(ecs.None(asideType)) {
			p.inspect(row)
		}
	}
}

func checkSize(bytes int) error {
	if bytes > MaxEntityBytes {
		return fmt.Errorf("the entity takes %d bytes, and the limit is %d", bytes, MaxEntityBytes)
	}
	return nil
}

func (p *patch) checkValues(row ecs.Entity) error {
	if t := ecs.TransformType.Peek(p.store, row); t != nil && !p.box.Holds(&t.Position) {
		if err := checkPosition(p.world.confine(t.Position)); err != nil {
			return errPosition(err)
		}
	}
	if values := p.store.PeekMeta(row); values != nil {
		if err := values.Validate(); err != nil {
			return codec.AsError(err).Within(0, "Meta")
		}
	}
	return p.store.Validate(row)
}
