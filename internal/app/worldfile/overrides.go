package worldfile

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/internal/wire/jsonfile"
	"github.com/worldmesh/worldmesh/world"
)

// Overrides are flags that take the place of what a world file says. The zero value changes nothing.
type Overrides struct {
	Seed         *int64
	RegionChunks int
	// Set holds assignments such as flock.Cohesion=0.05. A value that is not JSON is a string. Later ones win.
	Set []string
}

func (o Overrides) apply(spec *world.Spec) error {
	if o.Seed != nil {
		spec.Seed = *o.Seed
	}
	spec.RegionChunks = cmp.Or(o.RegionChunks, spec.RegionChunks)
	for _, assignment := range o.Set {
		flag := jsonfile.Place{File: "--set " + assignment}
		path, text, ok := splitAssignment(assignment)
		if !ok {
			return flag.Refuse("", "must have the form plugin.Key=value")
		}
		value, err := codec.Canonical(nil, []byte(text))
		if err != nil {
			value = codec.AppendString(nil, text)
		}
		if err := assign(spec.Settings, path, value); err != nil {
			return flag.Refuse("", "cannot be applied: what holds that key %v", err)
		}
	}
	return nil
}

func splitAssignment(assignment string) (path []string, value string, ok bool) {
	left, value, ok := strings.Cut(assignment, "=")
	path = strings.Split(strings.TrimSpace(left), ".")
	return path, value, ok && len(path) >= 2 && len(path) <= codec.MaxDepth && !slices.Contains(path, "")
}

// assign sets a value at a path of keys, in any letter case, below the members of an object.
func assign(members map[string][]byte, path []string, value []byte) error {
	key := path[0]
	if _, exact := members[key]; !exact {
		keys := slices.Sorted(maps.Keys(members))
		if i := slices.IndexFunc(keys, func(k string) bool { return strings.EqualFold(k, key) }); i >= 0 {
			key = keys[i]
		}
	}
	if len(path) == 1 {
		members[key] = value
		return nil
	}
	inner, err := membersOf(members[key])
	if err == nil {
		err = assign(inner, path[1:], value)
	}
	members[key] = objectOf(inner)
	return err
}

// membersOf reads nil as an empty object.
func membersOf(object []byte) (map[string][]byte, error) {
	members := map[string][]byte{}
	if object == nil {
		return members, nil
	}
	return members, codec.Members(object, func(k string, v []byte, _ int64) error { members[k] = v; return nil })
}

func objectOf(members map[string][]byte) []byte {
	object := []byte{'{'}
	for i, k := range slices.Sorted(maps.Keys(members)) {
		if i > 0 {
			object = append(object, ',')
		}
		object = append(append(codec.AppendString(object, k), ':'), members[k]...)
	}
	return append(object, '}')
}

// behind returns the flag that a refusal of the spec is about, if there is one.
func (o Overrides) behind(refusal *codec.Error) (flag string, ok bool) {
	if refusal.Path == "RegionChunks" && o.RegionChunks != 0 {
		return "--region-chunks", true
	}
	refused := strings.FieldsFunc(refusal.Path, func(r rune) bool { return r == '.' || r == '[' })
	for _, assignment := range slices.Backward(o.Set) {
		path, _, _ := splitAssignment(assignment)
		path = slices.Insert(path, 0, "Settings")
		n := min(len(path), len(refused))
		if n < 2 || !slices.EqualFunc(path[:n], refused[:n], strings.EqualFold) {
			continue
		}
		// A refusal of an object above the assigned value is the flag's only if it names the flag's key.
		names := func(key string) bool { return strings.Contains(refusal.Cause, `"`+key+`"`) }
		if n == len(path) || names(path[n]) || names(path[n-1]) {
			return "--set " + assignment, true
		}
	}
	return "", false
}
