package meta

import (
	"errors"
	"fmt"
	"path"
	"reflect"
	"runtime"
	"slices"
	"strings"

	"github.com/worldmesh/worldmesh/codec"
)

// An Option adjusts a key as it is registered. A [Lifetime] is one.
type Option interface{ apply(*settings) }

type settings struct {
	name     string
	lifetime Lifetime
	codec    any
}

type option func(*settings)

func (o option) apply(s *settings)   { o(s) }
func (l Lifetime) apply(s *settings) { s.lifetime = l }

// Named gives the name under which a key's values are stored and sent.
func Named(name string) Option { return option(func(s *settings) { s.name = name }) }

// WithCodec gives a key a codec in place of the one derived from its type.
func WithCodec[T any](c codec.Codec[T]) Option { return option(func(s *settings) { s.codec = c }) }

// Register adds a key, whose default value for a parent is made by def (or is the codec's default, if def is nil).
//
// The key is transient unless an option says otherwise. A key that is not [Local] needs a codec, which is derived
// from T if none is given, and a name. A transient key with no [Named] takes the name of a declared T, such as
// "combat.Cooldowns".
//
// If the name is taken or missing, or the type cannot be encoded, the key is refused: [Key.Err] and
// [Registry.Mistakes] say why, and using it panics.
func Register[P, T any](r *Registry[P], def func(P) T, options ...Option) Key[P, T] {
	var s settings
	for _, o := range options {
		o.apply(&s)
	}
	if t := reflect.TypeFor[T](); s.name == "" && s.lifetime == Transient && t.PkgPath() != "" {
		s.name = t.String()
	}
	d := &definition[T]{Info: Info{Name: s.name, Lifetime: s.lifetime, origin: caller()}, def: def}
	d.newCell = func() cell { return &typedCell[T]{key: d} }
	k := Key[P, T]{id: refusedID, definition: d}
	if r == nil {
		d.mistake = &Mistake{Key: k, cause: errors.New("its Registry is nil; make that before whatever uses it")}
		return k
	}

	r.adding.Lock()
	defer r.adding.Unlock()
	if err := d.complete(s.codec); err != nil {
		d.mistake = &Mistake{Key: k, cause: err}
	} else if first := r.table.Load().byName[d.Name]; first != nil {
		d.mistake = &Mistake{Key: k, Rival: first.key, cause: fmt.Errorf(
			"the name %q is already registered by %s; give each key a name of its own", d.Name, first.origin)}
	}
	if d.mistake != nil {
		r.mistakes = append(r.mistakes, d.mistake)
		return k
	}
	k.id = r.table.Load().count
	d.ID, d.key = k.id, k
	r.add(&d.Info)
	return k
}

// RegisterPersistent is [Register] for a key whose values are saved.
func RegisterPersistent[P, T any](r *Registry[P], name string, c codec.Codec[T], def func(P) T) Key[P, T] {
	return Register(r, def, Persistent, Named(name), WithCodec(c))
}

// complete gives a key its codec, and checks that and its name.
func (d *definition[T]) complete(given any) error {
	var fits bool
	switch d.codec, fits = given.(codec.Codec[T]); {
	case given == nil && d.Lifetime == Local:
		return nil
	case given == nil:
		if d.codec = codec.For[T](); d.codec.Err() != nil {
			return fmt.Errorf("give it meta.WithCodec(...), or make it meta.Local: %w", d.codec.Err())
		}
	case !fits:
		return fmt.Errorf("its codec is of another type than %v", reflect.TypeFor[T]())
	case d.codec.Err() != nil:
		return d.codec.Err()
	}
	if err := checkName(d.Name); err != nil && d.Lifetime != Local {
		return fmt.Errorf("%w; give it meta.Named(...), or make it meta.Local", err)
	}
	d.anyCodec, d.schema = d.codec, d.codec.Schema
	d.checkStrict = func(src []byte) error { return d.codec.DecodeStrict(src, new(T)) }
	return nil
}

// A Mistake is why [Register] refused a key. It names the package, file and line that asked for it.
type Mistake struct {
	Key AnyKey
	// Rival is the key that has its name, or nil if that is not the trouble.
	Rival AnyKey

	cause error
}

func (m *Mistake) Error() string {
	return fmt.Sprintf("meta key %.80q, in %s: %v", m.Key.Name(), m.Key.info().origin, m.cause)
}

// Mistakes returns why each of the keys that r has refused was refused, in order.
func (r *Registry[P]) Mistakes() []*Mistake {
	r.adding.Lock()
	defer r.adding.Unlock()
	return slices.Clone(r.mistakes)
}

// caller names the package, file and line that called into this package.
func caller() string {
	own := reflect.TypeFor[Info]().PkgPath() + "."
	var stack [8]uintptr
	for frames := runtime.CallersFrames(stack[:runtime.Callers(1, stack[:])]); ; {
		frame, more := frames.Next()
		if !strings.HasPrefix(frame.Function, own) || !more {
			name, _, _ := strings.Cut(path.Base(frame.Function), ".")
			return fmt.Sprintf("package %s (%s:%d)", name, path.Base(frame.File), frame.Line)
		}
	}
}
