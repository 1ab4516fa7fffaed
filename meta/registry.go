package meta

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/internal/base/only"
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
	adding   sync.Mutex // held to replace table, and guards mistakes
	mistakes []*Mistake
	table    atomic.Pointer[table] // replaced, never changed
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

	key     AnyKey
	origin  string // the code that registered it
	newCell func() cell
	// These are nil for a key with no codec.
	anyCodec    any
	schema      func() codec.Schema
	checkStrict func(src []byte) error
}

// Schema describes the key's values as JSON. It is nil for a local key with no codec.
func (i Info) Schema() codec.Schema {
	if i.schema == nil {
		return nil
	}
	return i.schema()
}

// CheckStrict is for the engine alone. It returns the error that [codec.Codec.DecodeStrict] gives for a value's JSON,
// if the key has a codec.
func (i Info) CheckStrict(_ only.Engine, src []byte) error {
	if i.checkStrict == nil {
		return nil
	}
	return i.checkStrict(src)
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

// add is called with r.adding held.
func (r *Registry[P]) add(info *Info) {
	old := r.table.Load()
	t := &table{count: old.count + 1, byName: maps.Clone(old.byName), sorted: slices.Clone(old.sorted)}
	if info.Name != "" {
		t.byName[info.Name] = info
	}
	if info.Lifetime != Local {
		t.sorted = append(t.sorted, info)
		slices.SortFunc(t.sorted, func(a, b *Info) int { return strings.Compare(a.Name, b.Name) })
	}
	r.table.Store(t)
}

func checkName(name string) error {
	if name == "" || len(name) > MaxNameLength || !utf8.ValidString(name) {
		return fmt.Errorf("the name must be 1 to %d bytes of UTF-8, got %.40q", MaxNameLength, name)
	}
	return nil
}
