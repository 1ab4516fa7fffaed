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

// validator finds the entities that game code has made invalid, or that this build cannot read, and sets them aside.
type validator struct {
	*contents
	// encoded is the binary form of the entity that was last encoded.
	encoded []byte
	// unchecked is set once an entity has been saved without a check, because the world was paused.
	paused, unchecked bool
}

func (v *validator) setAside(row ecs.Entity, cause error) {
	if !asideType.Has(v.store, row) {
		asideType.Put(v.store, row, aside{cause.Error()})
		v.faults.report(errSetAside(v.store.Ref(row), cause))
	}
}

func errSetAside(ref ecs.Ref, cause error) error {
	return fmt.Errorf("entity %v is set aside: %w", ref, cause)
}

func errPosition(cause error) error { return fmt.Errorf("Components.Transform.Position.%w", cause) }

// encode leaves an entity's binary form in p.validator.encoded.
func (v *validator) encode(row ecs.Entity, transient bool) {
	v.encoded = v.store.AppendBinary(v.encoded[:0], row, transient)
}

// checkEncoded says why the entity that was last encoded is invalid. Call it only at moments that the cut does not
// choose, and so never at a crossing: a value that is wrong for one tick would otherwise fail on some cuts and pass on
// others.
func (v *validator) checkEncoded(row ecs.Entity) error {
	if err := checkSize(len(v.encoded)); err != nil {
		return err
	}
	return v.checkValues(row)
}

// validate refuses an entity that would be refused if it came from outside. It overwrites encoded.
func (v *validator) validate(row ecs.Entity) error {
	v.encode(row, true)
	return v.checkEncoded(row)
}

// inspect sets an entity aside if it is invalid.
func (v *validator) inspect(row ecs.Entity) {
	if err := v.validate(row); err != nil {
		v.setAside(row, err)
	}
}

// SetPaused says whether the world is paused. Its saves then check nothing, so that a step gives what lockstep gives,
// which never saves. What they pass over is checked at the first save after the pause.
func (v *validator) SetPaused(paused bool) { v.paused = paused }

// checkSaved is checkEncoded for an entity that is being saved.
func (v *validator) checkSaved(row ecs.Entity) error {
	if v.paused {
		v.unchecked = true
		return nil
	}
	if asideType.Has(v.store, row) {
		return nil
	}
	return v.checkEncoded(row)
}

// checkSkipped inspects every entity, if a pause has ended in which some were saved.
func (v *validator) checkSkipped() {
	if v.unchecked && !v.paused {
		v.unchecked = false
		for _, row := range v.rows(ecs.None(asideType)) {
			v.inspect(row)
		}
	}
}

func checkSize(bytes int) error {
	if bytes > MaxEntityBytes {
		return fmt.Errorf("the entity takes %d bytes, and the limit is %d", bytes, MaxEntityBytes)
	}
	return nil
}

func (v *validator) checkValues(row ecs.Entity) error {
	if t := ecs.TransformType.Peek(v.store, row); t != nil && !v.box.Holds(&t.Position) {
		if err := checkPosition(v.world.confine(t.Position)); err != nil {
			return errPosition(err)
		}
	}
	if values := v.store.PeekMeta(row); values != nil {
		if err := values.Validate(); err != nil {
			return codec.AsError(err).Within(0, "Meta")
		}
	}
	return v.store.Validate(row)
}

// reinstate puts an entity that was set aside back to work, if nothing is wrong with it now.
func (v *validator) reinstate(row ecs.Entity) {
	if !asideType.Has(v.store, row) {
		return
	}
	if v.validate(row) == nil {
		asideType.Remove(v.store, row)
	}
}
