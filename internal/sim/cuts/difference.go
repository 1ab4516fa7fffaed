package cuts

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/worldmesh/worldmesh/internal/wire"
)

// Difference is the first place where two runs disagree.
type Difference struct {
	Tick int64
	// Entity is a UUID, or empty if it is blocks, a message or world-wide state that differ.
	Entity string
	// Path leads to the value, as in "Components.Health.Value". It is empty if only one run has the thing at all.
	Path string
	// Runs names the two runs, and Values gives the JSON in each, or "nothing".
	Runs, Values [2]string
}

func (d *Difference) Error() string {
	what := "the export"
	if d.Entity != "" {
		what = "entity " + d.Entity
	}
	if d.Path != "" {
		what += ": " + d.Path
	}
	return fmt.Sprintf("tick %d: %s differs\n  with %s: %.300s\n  with %s: %.300s",
		d.Tick, what, d.Runs[0], d.Values[0], d.Runs[1], d.Values[1])
}

// compare returns the first difference between two trials, which is in an entity if any entity differs.
func compare(a, b *trial) (first *Difference) {
	for left, right := a.lines, b.lines; len(left) > 0 || len(right) > 0; {
		var x, y wire.Line
		order := cmp.Compare(len(right), len(left))
		if len(left) > 0 && len(right) > 0 {
			order = bytes.Compare(left[0].Key, right[0].Key)
		}
		if order <= 0 {
			x, left = left[0], left[1:]
		}
		if order >= 0 {
			y, right = right[0], right[1:]
		}
		entity := x.IsEntity() || y.IsEntity()
		if bytes.Equal(x.JSON, y.JSON) || first != nil && !entity {
			continue
		}
		first = &Difference{Tick: a.world.Tick(), Runs: [2]string{a.name, b.name}}
		first.narrow(x.JSON, y.JSON)
		if entity {
			first.Entity = strings.Trim(cmp.Or(string(members(x.JSON)["UUID"]), string(members(y.JSON)["UUID"])), `"`)
			break
		}
	}
	return first
}

// narrow follows two JSON values down to the first member that differs.
func (d *Difference) narrow(a, b []byte) {
	d.Values = [2]string{cmp.Or(string(a), "nothing"), cmp.Or(string(b), "nothing")}
	left, right := members(a), members(b)
	if left == nil || right == nil {
		return
	}
	keys := slices.AppendSeq(slices.Collect(maps.Keys(left)), maps.Keys(right))
	slices.Sort(keys)
	for _, key := range keys {
		if !bytes.Equal(left[key], right[key]) {
			d.Path = strings.TrimPrefix(d.Path+"."+key, ".")
			d.narrow(left[key], right[key])
			return
		}
	}
}

// members returns the members of an object, or the elements of an array by index, and otherwise nil.
func members(value []byte) (found map[string]json.RawMessage) {
	var elements []json.RawMessage
	if json.Unmarshal(value, &found) != nil && json.Unmarshal(value, &elements) == nil {
		found = map[string]json.RawMessage{}
		for i, element := range elements {
			found[strconv.Itoa(i)] = element
		}
	}
	return found
}
