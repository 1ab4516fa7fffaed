// Package gen writes, for the SDKs, the types of all that a game and its players' clients send each other. It reads
// them from the schemas of the game's codecs.
package gen

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"
	"unicode"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/world"
)

// A group is the components, inputs or outputs of a game.
type group struct {
	name, about string
	// suffix keeps the type of an input from taking a component's name.
	suffix string
	// sent is set for what the client writes.
	sent    bool
	members []field
}

func groupsOf(g *world.Game) []group {
	visible, private, inputs, outputs := engine.ClientSchemas(g)
	delete(inputs, world.CommandInput) // The SDKs have calls of their own for these two.
	delete(inputs, world.ChatInput)
	return []group{
		{"Components", "What every player is shown of an entity.", "", false, fieldsOf(visible)},
		{"Private", "What a player alone is shown of their own entity.", "", false, fieldsOf(private)},
		{"Inputs", "What a player may send.", "Input", true, fieldsOf(inputs)},
		{"Outputs", "What the game sends to players.", "Output", false, fieldsOf(outputs)},
	}
}

type kind int

const (
	anything kind = iota
	boolean
	integer
	float
	text
	uuid
	list
	dictionary
	record
	// variants are records that the text under one key tells apart.
	variants
)

// A shape is what a schema says of a type.
type shape struct {
	kind     kind
	nullable bool
	// low and high bound an integer.
	low, high *big.Int
	// words are all that some text may be, if it is limited.
	words []string
	// element is that of a list or a dictionary.
	element *shape
	// fields are a record's. Of variants, they are each one's record, under the word that it has for the tag.
	fields []field
	tag    string
	// title is the name of the Go type of a record or of variants, if it has one.
	title string
	// sparse is set for a record that has only the keys that were given a value: a meta store.
	sparse bool
	// optional is set for a value in such a record, where an empty list is not the same as none.
	optional bool
}

type field struct {
	key string
	*shape
	// required is set if an input must have it. initial is its default as JSON, if the schema has one.
	required bool
	initial  string
	// isVersion is set for a record's version, whose initial is the same wherever the record is.
	isVersion bool
}

func fieldsOf[S any](schemas map[string]S) (fields []field) {
	for _, key := range slices.Sorted(maps.Keys(schemas)) {
		s, _ := any(schemas[key]).(codec.Schema)
		f := field{key: key, shape: shapeOf(s), required: s["const"] != nil}
		switch initial := s["default"].(type) {
		case json.RawMessage:
			f.initial = string(initial)
		case int:
			f.initial, f.isVersion = fmt.Sprint(initial), true
		}
		fields = append(fields, f)
	}
	return fields
}

func shapeOf(s codec.Schema) *shape {
	if choices, ok := s["anyOf"].([]codec.Schema); ok { // A codec writes this only for "or null".
		inner := shapeOf(choices[0])
		inner.nullable = true
		return inner
	}
	if word, ok := s["const"].(string); ok {
		return &shape{kind: text, words: []string{word}}
	}
	switch s["type"] {
	case "boolean":
		return &shape{kind: boolean}
	case "integer":
		return &shape{kind: integer, low: bound(s["minimum"], -1<<31), high: bound(s["maximum"], 1<<31-1)}
	case "number":
		return &shape{kind: float}
	case "string":
		if s["format"] == "uuid" {
			return &shape{kind: uuid}
		}
		words, _ := s["enum"].([]string)
		return &shape{kind: text, words: words}
	case "array":
		items, _ := s["items"].(codec.Schema)
		return &shape{kind: list, element: shapeOf(items)}
	case "object":
		object := objectOf(s)
		object.title, _ = s["title"].(string)
		return object
	}
	return &shape{}
}

func objectOf(s codec.Schema) *shape {
	required, _ := s["required"].([]string)
	if values, ok := s["additionalProperties"].(codec.Schema); ok {
		return &shape{kind: dictionary, element: shapeOf(values)}
	}
	if choices, ok := s["oneOf"].([]codec.Schema); ok {
		all := &shape{kind: variants, tag: required[0]}
		for _, choice := range choices {
			word := choice["properties"].(codec.Schema)[all.tag].(codec.Schema)["const"].(string)
			all.fields = append(all.fields, field{key: word, shape: shapeOf(choice)})
		}
		return all
	}
	properties, ok := s["properties"].(codec.Schema)
	if !ok {
		return &shape{} // Variants and meta stores are not described again inside themselves.
	}
	fields := fieldsOf(properties)
	for i, f := range fields {
		fields[i].required = f.required || slices.Contains(required, f.key)
	}
	return &shape{kind: record, fields: fields, sparse: s["additionalProperties"] == true}
}

// signature is the same for two shapes that one type can stand for. It leaves out the defaults, which depend on where
// the shape is, and whether the whole may be null.
func (s *shape) signature() string {
	all := fmt.Sprintf("%d %q %v %v %q %q %t", s.kind, s.title, s.low, s.high, s.words, s.tag, s.sparse)
	if s.element != nil {
		all += fmt.Sprintf(" [%t %s]", s.element.nullable, s.element.signature())
	}
	for _, f := range s.fields {
		if all += fmt.Sprintf(" {%q %t %s}", f.key, f.nullable, f.signature()); f.isVersion {
			all += f.initial
		}
	}
	return all
}

func bound(limit any, otherwise int64) *big.Int {
	if n, ok := new(big.Int).SetString(fmt.Sprint(limit), 10); ok {
		return n
	}
	return big.NewInt(otherwise)
}

// fits reports whether each value of an integer can be held in so many bits, one of which is the sign.
func (s *shape) fits(bits int) bool {
	return new(big.Int).Not(s.low).BitLen() < bits && s.high.BitLen() < bits
}

// names is the identifiers that one scope has.
type names map[string]bool

// identifier returns one that is like some text: ItemInventory for "item.Inventory".
func identifier(like string) (name string) {
	for _, word := range strings.FieldsFunc(like, func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r)
	}) {
		name += strings.ToUpper(word[:1]) + word[1:]
	}
	if name == "" || unicode.IsDigit(rune(name[0])) {
		name = "N" + name
	}
	return name
}

// take returns a new identifier that is like some text.
func (taken names) take(like string) string {
	name := identifier(like)
	free := name
	for n := 2; taken[free]; n++ {
		free = fmt.Sprint(name, n)
	}
	taken[free] = true
	return free
}

func reserve(words string) names {
	taken := names{}
	for word := range strings.FieldsSeq(words) {
		taken[word] = true
	}
	return taken
}

// quote returns a literal that means the same in JSON, TypeScript and C#, and is safe in a comment of theirs.
func quote(s string) string {
	quoted, _ := json.Marshal(s)                                  // Any string can be written.
	return strings.ReplaceAll(string(quoted), "\u0085", `\u0085`) // C# ends a line at that.
}

const notice = `Written by "worldmesh gen". Run that again when the game changes.`
