package codec

import (
	"encoding/base64"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"slices"
	"time"
)

// Derive returns the codec of a plain type, with def as its default.
//
// Every field of a struct is encoded, exported or not, under its own name, and the fields of an embedded struct
// count as the outer one's. A tag changes that:
//
//	Damage float32 `codec:"DamagePerTick,above=0,formerly=Hurt"`
//	cache  *index  `codec:"-"`
//
// The options are required, nonnull, nonempty, formerly=Key, and the bounds min=, max=, above= and below=. With no
// codec tag, the name in a json tag is used.
//
// Fields may be numbers, strings, booleans, structs, pointers, slices, arrays, maps and sets (maps to struct{}).
// time.Time, time.Duration and slog.Level get [Instant], [Duration] and [LogLevel]; a named [16]byte is a UUID; []byte
// is base64; a type with MarshalText and UnmarshalText is a string. A field whose type F has a method
// "Codec() codec.Codec[F]" gets that codec. Functions, channels, interfaces and types that contain themselves are
// refused.
func Derive[T any](def T) Codec[T] {
	// T's own Codec method is passed over, as it may be the very thing that is being defined.
	return derived[T](deriveShape(reflect.TypeFor[T](), nil)).WithDefault(def)
}

// For returns the codec that [Derive] would give a field of type T.
func For[T any]() Codec[T] { return derived[T](shapeFor(reflect.TypeFor[T](), nil)) }

func derived[T any](s *shape, err error) Codec[T] {
	if err != nil {
		return refused[T](fmt.Errorf("codec: cannot derive a codec for %v: %w", reflect.TypeFor[T](), err))
	}
	return Codec[T]{s}
}

// anyCodec is a Codec of any type.
type anyCodec interface{ erased() *shape }

func (c Codec[T]) erased() *shape { return c.s }

// shapeFor returns the shape of t, its own if it has one. around lists the types that t was found in.
func shapeFor(t reflect.Type, around []reflect.Type) (*shape, error) {
	method := reflect.New(t).MethodByName("Codec")
	if !method.IsValid() || method.Type().NumIn() != 0 || method.Type().NumOut() != 1 ||
		!method.Type().Out(0).Implements(reflect.TypeFor[anyCodec]()) {
		return deriveShape(t, around)
	}
	switch own := method.Call(nil)[0].Interface().(anyCodec).erased(); {
	case own == nil:
		return nil, fmt.Errorf("the Codec method of %v returns the zero Codec; define that codec before this one", t)
	case own.typ != t: // promoted from an embedded field
		return deriveShape(t, around)
	default:
		refused, _ := own.node.(refusedNode)
		return own, refused.err
	}
}

func deriveShape(t reflect.Type, around []reflect.Type) (*shape, error) {
	if s := builtInShape(t); s != nil {
		return s, nil
	}
	if slices.Contains(around, t) {
		return nil, fmt.Errorf("%v contains itself; keep such values in a slice, and refer to them by index", t)
	}
	around = append(around, t)
	switch t.Kind() {
	case reflect.Struct:
		return deriveStruct(t, around)
	case reflect.Map:
		return deriveMap(t, around)
	case reflect.Pointer, reflect.Slice, reflect.Array:
		element, err := shapeFor(t.Elem(), around)
		if err != nil {
			return nil, err
		}
		if t.Kind() == reflect.Pointer {
			return optionalShape(t, element), nil
		}
		return arrayShape(t, element), nil
	case reflect.Interface:
		return nil, fmt.Errorf("%v is an interface; use a Builder with a CodecMap", t)
	default:
		return nil, fmt.Errorf(`%v cannot be encoded; a field can be left out with the tag codec:"-"`, t)
	}
}

var base64Bytes = Convert(String, func(text string) ([]byte, error) {
	b, err := base64.StdEncoding.AppendDecode(nil, []byte(text))
	if err != nil {
		return nil, errors.New("must be base64, got " + quoted(text))
	}
	return b, nil
}, base64.StdEncoding.EncodeToString)

// builtInShape returns the shape of a type that is not taken apart, or nil.
func builtInShape(t reflect.Type) *shape {
	switch zero := reflect.Zero(t); {
	case t == reflect.TypeFor[time.Duration]():
		return Duration.s
	case t == reflect.TypeFor[slog.Level]():
		return LogLevel.s
	case t == reflect.TypeFor[Raw]():
		return RawJSON.s
	case t.Kind() == reflect.Struct && t.ConvertibleTo(Instant.s.typ):
		return newShape(t, Instant.s.node)
	case t.Kind() == reflect.Array && t.Name() != "" && t.ConvertibleTo(UUIDString.s.typ):
		return newShape(t, UUIDString.s.node)
	case isText(t):
		return newShape(t, textNode{t})
	case t.Kind() == reflect.Slice && t.Elem() == reflect.TypeFor[byte]():
		return newShape(t, base64Bytes.s.node)
	case t.Kind() == reflect.String:
		return newShape(t, stringNode{})
	case t.Kind() == reflect.Bool:
		return newShape(t, boolNode{})
	case zero.CanInt(), zero.CanUint(), zero.CanFloat():
		return newShape(t, numericNode(t))
	default:
		return nil
	}
}

func deriveMap(t reflect.Type, around []reflect.Type) (*shape, error) {
	if t.Key().Kind() == reflect.Pointer {
		return nil, fmt.Errorf("%v has pointers for keys", t)
	}
	key, err := shapeFor(t.Key(), around)
	if err != nil {
		return nil, err
	}
	if t.Elem() == reflect.TypeFor[struct{}]() {
		return setShape(t, key), nil
	}
	value, err := shapeFor(t.Elem(), around)
	if err != nil {
		return nil, err
	}
	if t.Key().Kind() == reflect.String {
		return stringKeys.mapShape(t, value), nil
	}
	return jsonKeys(key).mapShape(t, value), nil
}

// jsonKeys spells a key as its JSON, less the quotes if that is a string.
func jsonKeys(key *shape) keyText {
	return keyText{
		format: func(p addr) string {
			r := reader{src: key.encode(nil, jsonForm, p, nil), form: jsonForm}
			if r.peek() != kindString {
				return string(r.src)
			}
			text, _ := r.text()
			return string(text)
		},
		parse: func(text string, p addr) error {
			if _, err := key.readAll(&reader{src: []byte(text), form: jsonForm}, p); err == nil {
				return nil
			}
			_, err := key.readAll(&reader{src: AppendString(nil, text), form: jsonForm}, p)
			return err
		},
	}
}
