package instancing

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/base/suggest"
	"github.com/worldmesh/worldmesh/internal/node/worldrecord"
	"github.com/worldmesh/worldmesh/internal/patch/seed"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

// Limits on made worlds.
const (
	// MaxWorlds is how many worlds a cluster may host at once. Requests that race may pass it by a few.
	MaxWorlds = 10_000
	// MaxSpecBytes bounds the stored form of a world's spec, which is mostly its settings.
	MaxSpecBytes    = 256 << 10
	MaxEmptySeconds = 30 * 24 * 3600
)

// Template is what instances are made from.
type Template interface {
	// Spec returns the template's own, with some settings laid over it. They are a JSON object, or nil.
	Spec(settings []byte) (world.Spec, error)
	// Populate passes the first contents of an instance to emit.
	Populate(instance *world.World, emit func(wire.Parcel)) error
}

// Templates holds a node's, by name.
type Templates map[string]Template

// Resolve returns the world that a request asks for, but for its ID, or a refusal.
func (all Templates) Resolve(key string, r world.InstanceSpec) (made worldrecord.Made, _ Template, err error) {
	template, names := all[r.Template], slices.Sorted(maps.Keys(all))
	switch {
	case len(all) == 0:
		return made, nil, wire.Refuse(wire.Invalid,
			`Template: there is no template %.80q, nor any other; serve a world file with "Template": true`, r.Template)
	case template == nil:
		return made, nil, wire.Refuse(wire.Invalid, "Template: there is no template %.80q%s",
			r.Template, suggest.Hint(r.Template, names))
	}
	made = worldrecord.Made{Template: r.Template, EmptySeconds: r.EmptySeconds, Key: key}
	if made.Spec, err = template.Spec(r.Settings); err != nil {
		if _, refused := errors.AsType[*wire.Refusal](err); !refused {
			err = wire.Refuse(wire.Invalid, "%v", err)
		}
		return made, nil, err
	}
	if made.Spec.Name = r.Name; r.Seed != nil {
		made.Spec.Seed = *r.Seed
	}
	return made, template, nil
}

// Check returns a made world as a game makes it, or a refusal. The cluster hosts so many already.
func Check(game *world.Game, made *worldrecord.Made, hosted int) (*world.World, error) {
	w, err := made.World(game)
	if err != nil {
		return nil, wire.Refuse(wire.Invalid, "%v", err)
	}
	made.Spec = w.Spec() // With its defaults, which a later build may change.
	switch stored, _ := json.Marshal(made.Spec); {
	case len(stored) > MaxSpecBytes:
		return nil, wire.Refuse(wire.TooLarge, "Settings: they take %d bytes when stored, and the limit is %d",
			len(stored), MaxSpecBytes)
	case made.EmptySeconds < 0 || made.EmptySeconds > MaxEmptySeconds:
		return nil, wire.Refuse(wire.Invalid, "EmptySeconds: must be from 0 to %d, got %d",
			MaxEmptySeconds, made.EmptySeconds)
	case hosted >= MaxWorlds:
		return nil, wire.Refuse(wire.TooLarge, "the cluster has %d worlds, which is the limit; delete some", hosted)
	}
	return w, nil
}

// Claims lists the UUIDs in a new world that the cluster may have already. Only a lasting world has any: those that its
// file states, and those of its names, which an earlier world of the same name has also had.
type Claims struct{ Refs []ecs.Ref }

// Gather returns an emit that also adds the UUIDs of a world's names.
func (c *Claims) Gather(w *world.World, emit func(wire.Parcel)) func(wire.Parcel) {
	if w.Template() != "" {
		return emit
	}
	return func(parcel wire.Parcel) {
		for _, id := range parcel.Carries {
			if seed.IsName(id.Ref) {
				c.Refs = append(c.Refs, id.Ref)
			}
		}
		emit(parcel)
	}
}
