package codec

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
)

// A Part is one piece of a [Builder]: a [Field], a [Version], an [Upgrade], a [Downgrade] or an [AfterDecode] step.
type Part[T any] struct {
	field     *field
	version   int
	step      *step
	downgrade *downgradeStep
	err       error // the mistake in its definition
}

// Builder returns the codec of a struct, as an object with the given fields in the given order. A key that is
// missing or null keeps its value from def, at any depth. Fields of T that no part names are not encoded.
func Builder[T any](def T, parts ...Part[T]) Codec[T] {
	rec := new(record)
	for _, part := range parts {
		switch {
		case part.err != nil:
			return mistaken[T]("Builder", "%v", part.err).WithDefault(def)
		case part.field != nil:
			rec.fields = append(rec.fields, *part.field)
		case part.step != nil:
			rec.steps = append(rec.steps, *part.step)
		case part.downgrade != nil:
			rec.downgrades = append(rec.downgrades, *part.downgrade)
		case part.version != 0:
			rec.version = part.version
		default:
			return mistaken[T]("Builder", "a Part is the zero value; define it before its use").WithDefault(def)
		}
	}
	if err := rec.compile(); err != nil {
		return mistaken[T]("Builder", "%v", err).WithDefault(def)
	}
	return newCodec[T](rec).WithDefault(def)
}

// Field binds a key to a field of T. The accessor is called once, to find where the field lies, so it must return
// the address of something inside the struct, and not follow a pointer.
func Field[T, F any](key string, c Codec[F], accessor func(*T) *F, validators ...Validator[F]) Part[T] {
	c = c.With(validators...)
	if err := c.Err(); err != nil {
		return Part[T]{err: fmt.Errorf("field %q: %s", key, strings.TrimPrefix(err.Error(), "codec: "))}
	}
	offset, ok := locate(accessor)
	if !ok {
		return Part[T]{err: fmt.Errorf("the accessor of %q must return the address of a field inside the struct", key)}
	}
	return Part[T]{field: newField(key, c.s, offset)}
}

// locate returns the offset of the field that an accessor gives.
func locate[T, F any](accessor func(*T) *F) (offset uintptr, ok bool) {
	defer func() { _ = recover() }() // one that is nil, or follows a pointer or an index, panics on a zero T
	probe := new(T)
	return offsetOf(probe, accessor(probe))
}

func newField(key string, s *shape, offset uintptr) *field {
	return &field{shape: s, key: key, offset: offset, until: math.MaxInt}
}

// Required makes it an error for JSON to leave the field out or give it as null.
func (p Part[T]) Required() Part[T] {
	return p.change("Required", func(f *field) { f.required = true })
}

// Formerly gives the keys that a renamed field had before, oldest first. They are still read. The binary form goes
// on using the oldest, so that builds from before and after the change share the field.
func (p Part[T]) Formerly(keys ...string) Part[T] {
	return p.change("Formerly", func(f *field) { f.former = slices.Concat(f.former, keys) })
}

// Since says that the field exists from this [Version] on.
func (p Part[T]) Since(version int) Part[T] {
	return p.change("Since", func(f *field) { f.since = version })
}

// Until says that this [Version] is the last with the field. It is then read from old data, for an [Upgrade] to use,
// and no longer written. Another field may take over its key from the next version on.
func (p Part[T]) Until(version int) Part[T] {
	return p.change("Until", func(f *field) { f.until = version })
}

func (p Part[T]) change(method string, change func(*field)) Part[T] {
	if p.field == nil {
		return Part[T]{err: cmp.Or(p.err, errors.New(method+" applies only to a Field"))}
	}
	f := *p.field
	change(&f)
	return Part[T]{field: &f}
}

// Version numbers the meaning of a struct's fields, from 1, and is written under the key "Version".
//
// Binary data with no version is from before there was one, and counts as 0. JSON with none is taken to be written
// by hand, for the present version, unless it has a key that only an earlier version had.
func Version[T any](version int) Part[T] {
	if version < 1 || version > math.MaxInt32 {
		return Part[T]{err: fmt.Errorf("a Version must be from 1 to %d, got %d", math.MaxInt32, version)}
	}
	return Part[T]{version: version}
}

// Upgrade runs on a value that was decoded from a version below to. Upgrades run in order of version, before any
// [AfterDecode] step and before the validators.
func Upgrade[T any](to int, upgrade func(*T)) Part[T] {
	if upgrade == nil {
		return Part[T]{err: errors.New("an Upgrade or an AfterDecode has a nil function")}
	}
	return Part[T]{step: &step{below: to, run: func(p addr) { upgrade(as[T](p)) }}}
}

// AfterDecode runs on every value that was decoded, from either form, to rebuild what is not encoded. It also runs
// whenever the value is loaded or moved, so running it twice must do no harm.
func AfterDecode[T any](after func(*T)) Part[T] { return Upgrade(always, after) }

// Keyed binds a codec to a key: the value is read from, and written as, that member of an object. A missing key
// gives the default, and the object's other members are [Unknown].
func Keyed[T any](key string, c Codec[T]) Codec[T] { return keyed(c, Field(key, c, itself)) }

// KeyedRequired is [Keyed] for a key that JSON must have.
func KeyedRequired[T any](key string, c Codec[T]) Codec[T] {
	return keyed(c, Field(key, c, itself).Required())
}

func keyed[T any](c Codec[T], field Part[T]) Codec[T] {
	if err := c.Err(); err != nil {
		return refused[T](err)
	}
	return Builder(c.Default(), field)
}

func itself[T any](v *T) *T { return v }
