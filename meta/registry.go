package meta

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"github.com/worldmesh/worldmesh/codec"
)

// MaxNameLength is the longest name of a value, in bytes.
const MaxNameLength = 256

// A Lifetime says what a key's values survive.
type Lifetime uint8

const (
	// Transient values move with their parent, but are not saved. This is the default.
	Transient Lifetime = iota
	// Persistent values move with their parent, and are saved.
	Persistent
	// Local values are never encoded: elsewhere they are rebuilt from the default. They suit caches and handles.
	Local
)

// A Registry holds the keys for parents of type P. It is safe for concurrent use.
type Registry[P any] struct {
	adding sync.Mutex
	table  atomic.Pointer[table] // replaced, never changed
}

type table struct {
	count  int
	byName map[string]*Info
	sorted []*Info // the keys that are encoded, in order of name
}

// Info describes a key, whatever its type.
type Info struct {
	ID       int    // depends on the order of registration, so it must not be stored or sent
	Name     string // may be empty for a local key
	Lifetime Lifetime

	origin  string // the code that registered it
	newCell func() cell
	schema  func() codec.Schema // nil for a key with no codec
}

// Schema describes the key's values as JSON. It is nil for a local key with no codec.
func (i Info) Schema() codec.Schema {
	if i.schema == nil {
		return nil
	}
	return i.schema()
}

// NewRegistry returns a registry with no keys.
func NewRegistry[P any]() *Registry[P] {
	r := new(Registry[P])
	r.table.Store(&table{byName: map[string]*Info{}})
	return r
}

// Names returns, in order, the names of the keys that are not local.
func (r *Registry[P]) Names() []string {
	var names []string
	for _, info := range r.table.Load().sorted {
		names = append(names, info.Name)
	}
	return names
}

// Lookup returns the key with this name, in any letter case, unless it is local.
func (r *Registry[P]) Lookup(name string) (Info, bool) {
	if info := r.encoded(name); info != nil {
		return *info, true
	}
	return Info{}, false
}

func (r *Registry[P]) encoded(name string) *Info {
	t := r.table.Load()
	if info := t.byName[name]; info != nil && info.Lifetime != Local {
		return info
	}
	for _, info := range t.sorted {
		if strings.EqualFold(info.Name, name) {
			return info
		}
	}
	return nil
}

// add gives info its id.
func (r *Registry[P]) add(info *Info) error {
	r.adding.Lock()
	defer r.adding.Unlock()
	old := r.table.Load()
	if first := old.byName[info.Name]; first != nil {
		return fmt.Errorf("meta: the name %q is already registered for %v, by %s; give each key a name of its own",
			info.Name, reflect.TypeFor[P](), first.origin)
	}
	info.ID = old.count
	t := &table{count: old.count + 1, byName: maps.Clone(old.byName), sorted: slices.Clone(old.sorted)}
	if info.Name != "" {
		t.byName[info.Name] = info
	}
	if info.Lifetime != Local {
		t.sorted = append(t.sorted, info)
		slices.SortFunc(t.sorted, func(a, b *Info) int { return strings.Compare(a.Name, b.Name) })
	}
	r.table.Store(t)
	return nil
}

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
// "combat.Cooldowns". Register is for package-level variables, and panics where [TryRegister] returns an error.
func Register[P, T any](r *Registry[P], def func(P) T, options ...Option) Key[P, T] {
	k, err := TryRegister(r, def, options...)
	if err != nil {
		panic(fmt.Errorf("%s: %w", caller(), err))
	}
	return k
}

// RegisterPersistent is [Register] for a key whose values are saved.
func RegisterPersistent[P, T any](r *Registry[P], name string, c codec.Codec[T], def func(P) T) Key[P, T] {
	return Register(r, def, Persistent, Named(name), WithCodec(c))
}

// TryRegister is [Register] with an error for a name that is taken or missing, or a type that cannot be encoded.
func TryRegister[P, T any](r *Registry[P], def func(P) T, options ...Option) (Key[P, T], error) {
	var s settings
	for _, o := range options {
		o.apply(&s)
	}
	t := reflect.TypeFor[T]()
	if s.name == "" && s.lifetime == Transient && t.PkgPath() != "" {
		s.name = t.String()
	}
	k := &definition[T]{Info: Info{Name: s.name, Lifetime: s.lifetime, origin: caller()}, def: def}
	k.newCell = func() cell { return &typedCell[T]{key: k} }
	if err := k.setCodec(s.codec); err != nil {
		return Key[P, T]{}, fmt.Errorf("meta: the key %q of type %v: %w", s.name, t, err)
	}
	if !k.codec.IsZero() {
		k.schema = k.codec.Schema
	}
	if err := checkName(s.name); err != nil && s.lifetime != Local {
		return Key[P, T]{}, fmt.Errorf("meta: a key of type %v: %w; give it meta.Named(...), or make it meta.Local",
			t, err)
	}
	if err := r.add(&k.Info); err != nil {
		return Key[P, T]{}, err
	}
	return Key[P, T]{id: k.ID, definition: k}, nil
}

func (k *definition[T]) setCodec(given any) (err error) {
	if given == nil {
		if k.Lifetime == Local {
			return nil
		}
		if k.codec, err = codec.For[T](); err != nil {
			return fmt.Errorf("give it meta.WithCodec(...), or make it meta.Local: %w", err)
		}
		return nil
	}
	if k.codec, _ = given.(codec.Codec[T]); k.codec.IsZero() {
		return errors.New("its codec is of another type, or is the zero Codec")
	}
	return k.codec.Err()
}

// caller names the package, file and line that called into this package. A key belongs to no plugin, so that is how a
// mistake in one is placed.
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

func checkName(name string) error {
	if name == "" || len(name) > MaxNameLength || !utf8.ValidString(name) {
		return fmt.Errorf("the name must be 1 to %d bytes of UTF-8, got %.40q", MaxNameLength, name)
	}
	return nil
}
