package codec

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/worldmesh/worldmesh/internal/base/only"
	"github.com/worldmesh/worldmesh/internal/base/tabular"
)

// Columns is for the engine alone. It takes a type apart into the columns of a table: one for each number, boolean
// or text in it, at any depth. Anything else, such as a list, is one column of JSON.
func Columns[T any](_ only.Engine, c Codec[T]) (sources []tabular.Source[[]T]) {
	for _, s := range c.s.columns() {
		sources = append(sources, tabular.Source[[]T]{Path: s.Path, Kind: s.Kind, Optional: s.Optional,
			Append: func(to *tabular.Column, values []T) {
				if len(values) > 0 {
					s.Append(to, strided{addrOf(&values[0]), c.s.typ.Size(), len(values)})
				}
			}})
	}
	return sources
}

// strided is at least one value, at even steps in memory.
type strided struct {
	first  addr
	stride uintptr
	count  int
}

func (s strided) at(i int) addr { return plus(s.first, uintptr(i)*s.stride) }

type columnSource = tabular.Source[strided]

// columnar is a node whose values can be read from memory. The others are read from their JSON.
type columnar interface{ columns() []columnSource }

func (s *shape) columns() []columnSource {
	if n, ok := s.node.(columnar); ok {
		return n.columns()
	}
	kind := tabular.Text
	switch schema := s.schema(nil); schema["type"] {
	case "integer":
		if kind = tabular.Int; schema["maximum"] == any(uint64(math.MaxUint64)) {
			kind = tabular.Uint
		}
	case "number":
		kind = tabular.Float
	case "boolean":
		kind = tabular.Bool
	}
	return []columnSource{{Kind: kind, Optional: true, Append: func(to *tabular.Column, values strided) {
		var json []byte
		for i := range values.count {
			json = s.encode(json[:0], jsonForm, values.at(i), nil)
			appendJSONCell(to, json)
		}
	}}}
}

func appendJSONCell(to *tabular.Column, json []byte) {
	text := string(json)
	if r := (reader{src: json, form: jsonForm}); r.peek() == kindString {
		unquoted, _ := r.text()
		text = string(unquoted)
	}
	word, err := parseWord(to.Kind, text)
	switch {
	case view(json) == "null" || err != nil:
		to.Pad(to.Len() + 1)
	case to.Kind == tabular.Text:
		to.Texts = append(to.Texts, text)
	default:
		to.Words = append(to.Words, word)
	}
}

func parseWord(kind tabular.Kind, text string) (uint64, error) {
	switch {
	case kind == tabular.Int:
		n, err := strconv.ParseInt(text, 10, 64)
		return uint64(n), err
	case kind == tabular.Uint:
		return strconv.ParseUint(text, 10, 64)
	case kind == tabular.Float:
		x, err := strconv.ParseFloat(text, 64)
		return math.Float64bits(x), err
	case text == "true":
		return 1, nil
	}
	return 0, nil
}

func (rec *record) columns() (sources []columnSource) {
	for _, f := range rec.written {
		for _, inner := range f.columns() {
			sources = append(sources, columnSource{
				Path: strings.TrimSuffix(f.key+"."+inner.Path, "."), Kind: inner.Kind, Optional: inner.Optional,
				Append: func(to *tabular.Column, values strided) {
					values.first = plus(values.first, f.offset)
					inner.Append(to, values)
				},
			})
		}
	}
	return sources
}

func (n *optionalNode) columns() []columnSource {
	sources := n.target.columns()
	for i, inner := range sources {
		sources[i].Optional = true
		sources[i].Append = func(to *tabular.Column, values strided) {
			for i := range values.count {
				if target := *as[addr](values.at(i)); target != nil {
					inner.Append(to, strided{first: target, count: 1})
				} else {
					to.Pad(to.Len() + 1)
				}
			}
		}
	}
	return sources
}

func (w *word) columns() []columnSource {
	switch w.tag {
	case tagInt8:
		return wordColumn(tabular.Int, appendIntegers[int8])
	case tagInt16:
		return wordColumn(tabular.Int, appendIntegers[int16])
	case tagInt32:
		return wordColumn(tabular.Int, appendIntegers[int32])
	case tagInt64:
		return wordColumn(tabular.Int, appendIntegers[int64])
	case tagUint8:
		return wordColumn(tabular.Int, appendIntegers[uint8])
	case tagUint16:
		return wordColumn(tabular.Int, appendIntegers[uint16])
	case tagUint32:
		return wordColumn(tabular.Int, appendIntegers[uint32])
	case tagUint64:
		return wordColumn(tabular.Uint, appendIntegers[uint64])
	case tagFloat32:
		return wordColumn(tabular.Float32, appendFloat32s)
	default:
		return wordColumn(tabular.Float, appendIntegers[uint64])
	}
}

func (boolNode) columns() []columnSource { return wordColumn(tabular.Bool, appendIntegers[uint8]) }

func wordColumn(kind tabular.Kind, read func([]uint64, strided) []uint64) []columnSource {
	return []columnSource{{Kind: kind, Append: func(to *tabular.Column, values strided) {
		to.Words = read(slices.Grow(to.Words, values.count), values)
	}}}
}

func appendIntegers[T integer](words []uint64, values strided) []uint64 {
	for i := range values.count {
		words = append(words, uint64(*as[T](values.at(i))))
	}
	return words
}

func appendFloat32s(words []uint64, values strided) []uint64 {
	for i := range values.count {
		words = append(words, math.Float64bits(float64(*as[float32](values.at(i)))))
	}
	return words
}

func (stringNode) columns() []columnSource {
	return textColumn(func(p addr) string { return *as[string](p) })
}

func (n *enumNode[T]) columns() []columnSource {
	return textColumn(func(p addr) string {
		if i, named := slices.BinarySearch(n.values, *as[T](p)); named {
			return n.list[i]
		}
		return string(n.unnamed.encode(nil, jsonForm, p, nil))
	})
}

func textColumn(text func(addr) string) []columnSource {
	return []columnSource{{Kind: tabular.Text, Append: func(to *tabular.Column, values strided) {
		for i := range values.count {
			to.Texts = append(to.Texts, text(values.at(i)))
		}
	}}}
}

func (uuidNode) columns() []columnSource {
	return []columnSource{{Kind: tabular.UUID, Append: func(to *tabular.Column, values strided) {
		for i := range values.count {
			to.IDs = append(to.IDs, *as[[16]byte](values.at(i)))
		}
	}}}
}
