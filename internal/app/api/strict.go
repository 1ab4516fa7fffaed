package api

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/base/only"
	"github.com/worldmesh/worldmesh/internal/base/suggest"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/meta"
)

// A write keeps what the game does not know, which suits a program that carries another build's data. A person at a
// keyboard has more likely made a slip, so with ?strict=true the write is refused.

// strictType is the Type of a [Problem] with a write that would be taken if it were not strict.
const strictType = "urn:worldmesh:strict"

// gameValue describes a component or a meta key.
type gameValue struct {
	Name string
	// Transient is set if it does not outlive a restart.
	Transient bool `json:",omitempty"`
}

func describeGame(_ context.Context, r *request) (reply, error) {
	components, keys, registry := []gameValue{}, []gameValue{}, r.node.Game().Components()
	for _, name := range registry.Names() {
		components = append(components, gameValue{name, registry.Lookup(name).Is(ecs.Transient | ecs.Local)})
	}
	for _, key := range metaKeys() {
		keys = append(keys, gameValue{key.Name, key.Lifetime != meta.Persistent})
	}
	return replyValue(struct{ Components, Meta []gameValue }{components, keys})
}

// metaKeys returns those that a write can set.
func metaKeys() (keys []meta.Info) {
	for _, name := range ecs.EntityMeta.Names() {
		if key, _ := ecs.EntityMeta.Lookup(name); key.Lifetime != meta.Local {
			keys = append(keys, key)
		}
	}
	return keys
}

// checkStrictly looks for slips in the write of a component or a meta value, if the request asks for that. It passes a
// body that is wrong in any case, for the write itself to refuse.
func (r *request) checkStrictly(edit *wire.Edit) error {
	if edit.Verb != wire.PutComponent && edit.Verb != wire.PutMeta {
		return nil
	}
	if strict, err := r.flag("strict"); !strict {
		return err
	}
	var slip error
	if edit.Verb == wire.PutComponent {
		slip = slipInComponent(r.node.Game().Components(), edit.Name, edit.Body)
	} else {
		slip = slipInMeta(edit.Name, edit.Body)
	}
	if slip == nil {
		return nil
	}
	p := problemf(http.StatusUnprocessableEntity, "%v", slip)
	p.Type = strictType
	return p
}

func slipInComponent(registry *ecs.Registry, name string, body []byte) error {
	value, err := registry.DecodeComponent(name, body)
	if err != nil {
		return nil
	}
	if value.Type() == nil {
		return fmt.Errorf("the game has no component %.80q%s", name, suggest.Hint(name, registry.Names()))
	}
	if err := value.Type().CheckStrict(only.Engine{}, body); err != nil {
		return err
	}
	stored, _ := ecs.NewHolder(value).AppendComponent(nil, value.Type().Name())
	return findReset(value.Type().Name(), parse(body), parse(stored))
}

func slipInMeta(name string, body []byte) error {
	var holder ecs.Holder
	if ecs.EntityMeta.PutJSON(holder.Meta(), name, body) != nil {
		return nil
	}
	var names []string
	for _, key := range metaKeys() {
		if names = append(names, key.Name); !strings.EqualFold(key.Name, name) {
			continue
		}
		stored, has := ecs.EntityMeta.GetJSON(holder.Meta(), name)
		if !has {
			return fmt.Errorf("null would remove %s", key.Name)
		}
		if err := key.CheckStrict(only.Engine{}, body); err != nil {
			return err
		}
		return findReset(key.Name, parse(body), parse(stored))
	}
	return fmt.Errorf("the game has no meta key %.80q%s", name, suggest.Hint(name, names))
}

func parse(valid []byte) (value any) {
	_ = json.Unmarshal(valid, &value) // It fails only for a number past a float64, and reads the rest.
	return value
}

// findReset returns an error for the first null that would be stored as something else.
func findReset(path string, given, stored any) error {
	switch given := given.(type) {
	case nil:
		if stored != nil {
			return fmt.Errorf("null would reset %s to its default", path)
		}
	case []any:
		elements, _ := stored.([]any)
		for i := range min(len(given), len(elements)) {
			if err := findReset(fmt.Sprintf("%s[%d]", path, i), given[i], elements[i]); err != nil {
				return err
			}
		}
	case map[string]any:
		members, _ := stored.(map[string]any)
		folded := map[string]string{} // A known key may be given in any letter case.
		for key := range members {
			folded[strings.ToLower(key)] = key
		}
		for _, key := range slices.Sorted(maps.Keys(given)) {
			member, ok := members[key]
			if !ok {
				member = members[folded[strings.ToLower(key)]]
			}
			if err := findReset(path+"."+key, given[key], member); err != nil {
				return err
			}
		}
	}
	return nil
}
