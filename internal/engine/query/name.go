package query

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/base/tabular"
	"github.com/worldmesh/worldmesh/internal/engine/sample"
)

// name is something that a condition or an order reads of an entity.
type name struct {
	// text is the name as it was written.
	text   string
	source source
	kind   tabular.Kind
	// component is set unless the name is UUID or World, and field if it is one of that component's.
	component *ecs.Type
	field     sample.Field
}

type source uint8

const (
	fromField source = iota
	presence         // a whole component, which is true of all that have it
	fromUUID
	fromWorld
)

// names are those that a game has.
type names struct {
	components *ecs.Registry
	fields     []sample.Field
}

func newNames(components *ecs.Registry) names { return names{components, sample.Fields(components)} }

// find takes a name in any letter case. The game's own come first.
func (known names) find(text string) (name, error) {
	for _, f := range known.fields {
		if strings.EqualFold(f.Path, text) {
			return name{text, fromField, f.Kind, f.Component(), f}, nil
		}
	}
	switch t := known.component(text); {
	case t != nil:
		return name{text: text, source: presence, kind: tabular.Bool, component: t}, nil
	case strings.EqualFold(text, "UUID"):
		return name{text: text, source: fromUUID, kind: tabular.UUID}, nil
	case strings.EqualFold(text, "World"):
		return name{text: text, source: fromWorld, kind: tabular.Text}, nil
	}
	below, err := sample.Choose(known.components, []string{text})
	if err != nil {
		return name{}, err
	}
	return name{}, fmt.Errorf("%q has several fields; name one, such as %s", text, below[0].Path)
}

// component returns the one of a name, or nil. A local one does not count, since it is not stored.
func (known names) component(text string) *ecs.Type {
	for _, name := range known.components.Names() {
		if t := known.components.Lookup(name); strings.EqualFold(name, text) && !t.Is(ecs.Local) {
			return t
		}
	}
	return nil
}

// example returns a value of the type that a condition sees.
func (n *name) example() any {
	switch n.kind {
	case tabular.Int:
		return 0
	case tabular.Uint, tabular.Float, tabular.Float32:
		return 0.0
	case tabular.Bool:
		return false
	}
	return ""
}

// cell is a column that holds one entity's value for a name.
type cell struct{ tabular.Table }

func newCell(n *name) cell { return cell{tabular.Table{Columns: []tabular.Column{{Kind: n.kind}}}} }

// read returns the cell's column, or nil if the entity has no value, as for an optional field that is null.
func (c *cell) read(n *name, entity ecs.Batch, world string) *tabular.Column {
	c.Reset()
	switch column := &c.Columns[0]; n.source {
	case presence:
		column.Words = append(column.Words, 1)
	case fromUUID:
		column.IDs = append(column.IDs, entity.Refs()[0])
	case fromWorld:
		column.Texts = append(column.Texts, world)
	default:
		if n.field.Append(column, entity); !column.Has(0) {
			return nil
		}
	}
	return &c.Columns[0]
}

// valueOf returns a cell's value for a condition.
func valueOf(c *tabular.Column) any {
	switch c.Kind {
	case tabular.Int:
		return int(c.Words[0])
	case tabular.Uint, tabular.Float:
		return c.Number(0)
	case tabular.Float32: // It must equal the number that its JSON shows: 0.1, and not 0.10000000149.
		var digits [32]byte
		x, _ := strconv.ParseFloat(string(strconv.AppendFloat(digits[:0], c.Number(0), 'g', -1, 32)), 64)
		return x
	case tabular.Bool:
		return c.Words[0] != 0
	case tabular.UUID:
		return ecs.Ref(c.IDs[0]).String()
	}
	return c.Texts[0]
}

// appendKey appends a cell's value as bytes that sort as the values do.
func appendKey(key []byte, c *tabular.Column, descending bool) []byte {
	const sign = 1 << 63
	start := len(key)
	switch c.Kind {
	case tabular.Text:
		// The end sorts before any byte, a zero included.
		key = append(append(key, strings.ReplaceAll(c.Texts[0], "\x00", "\x00\x01")...), 0, 0)
	case tabular.UUID:
		key = append(key, c.IDs[0][:]...)
	case tabular.Int:
		key = binary.BigEndian.AppendUint64(key, c.Words[0]^sign)
	case tabular.Float, tabular.Float32:
		if x := c.Number(0); x < 0 {
			key = binary.BigEndian.AppendUint64(key, ^math.Float64bits(x))
		} else {
			key = binary.BigEndian.AppendUint64(key, math.Float64bits(x)|sign)
		}
	default:
		key = binary.BigEndian.AppendUint64(key, c.Words[0])
	}
	for i := start; descending && i < len(key); i++ {
		key[i] = ^key[i]
	}
	return key
}
