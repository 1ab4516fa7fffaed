package worldfile

import (
	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/internal/wire/jsonfile"
	"github.com/worldmesh/worldmesh/world"
)

const positionPath = "Components.Transform.Position"

// entityReader reads entity documents, and gathers the warnings about them.
type entityReader struct {
	game     *world.Game
	warnings warnings
	scratch  []byte
}

func (r *entityReader) read(v jsonfile.Value) (*ecs.Holder, error) {
	h, warnings, err := r.game.Components().DecodeDocument(v.JSON)
	if err != nil {
		return nil, v.Refuse(err)
	}
	r.warnings.addAll(v, warnings)
	return h, r.checkSize(h, v)
}

// readIn is read for an entity that is to stand in w.
func (r *entityReader) readIn(w *world.World, v jsonfile.Value) (*ecs.Holder, error) {
	h, err := r.read(v)
	if err != nil {
		return nil, err
	}
	if t := ecs.TransformType.In(h).Get(); t != nil {
		if err := w.CheckPosition(t.Position); err != nil {
			return nil, v.RefuseAt(positionPath, "%v", err)
		}
	}
	return h, nil
}

func (r *entityReader) checkSize(h *ecs.Holder, v jsonfile.Value) error {
	if r.scratch = h.AppendBinary(r.scratch[:0], true); len(r.scratch) > world.MaxEntityBytes {
		return v.RefuseAt("", "the entity is too large: it encodes to %d bytes, and the limit is %d",
			len(r.scratch), world.MaxEntityBytes)
	}
	return nil
}

// Players and prefab entities repeat their UUID in a component, which the engine itself has no use for.
const uuidComponent = "UUID"

var uuidComponentCodec = codec.Keyed("UUID", codec.As[ecs.Ref](codec.UUIDBinary))

// identify gives a holder its UUID, also in its UUID component if it has one.
func identify(registry *ecs.Registry, h *ecs.Holder, ref ecs.Ref) error {
	h.Ref = ref
	old, ok := h.AppendComponent(nil, uuidComponent)
	if !ok {
		return nil
	}
	kept, _ := uuidComponentCodec.DecodeJSON(old, new(ecs.Ref)) // a malformed one is replaced whole
	value, err := registry.DecodeComponent(uuidComponent, uuidComponentCodec.AppendJSON(old[:0], new(ref), kept))
	if err != nil {
		return codec.AsError(err).Within(0, "Components."+uuidComponent)
	}
	h.PutValue(value)
	return nil
}

// Reidentify returns the arrival of an imported entity under another UUID.
func Reidentify(w *world.World, arrival wire.Parcel, ref ecs.Ref) (wire.Parcel, error) {
	h, err := w.Game().Components().DecodeTrustedDocument(engine.ExportParcel(w, arrival).JSON)
	if err == nil {
		err = identify(w.Game().Components(), h, ref)
	}
	if err != nil {
		return arrival, err
	}
	return engine.Arrival(w, h, ecs.MigrateIn), nil
}
