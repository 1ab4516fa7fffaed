package actors

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

// registry holds the worlds that a node hosts, in the order in which they were added. It is safe for concurrent use,
// and reading it never waits. The zero value is empty.
//
// A world may be added or removed at any moment, so look one up once, and keep the pointer for as long as the job
// takes. A name that comes back is a new [hostedWorld].
type registry struct {
	// changing keeps writers apart. Each replaces the snapshot, and never changes one.
	changing sync.Mutex
	snapshot atomic.Pointer[registered]
}

type registered struct {
	hosted []*hostedWorld
	worlds []*world.World // parallel to hosted
	byName map[string]*hostedWorld
}

func (r *registry) current() registered {
	if s := r.snapshot.Load(); s != nil {
		return *s
	}
	return registered{}
}

// all and list return the worlds. The caller must not change the slice.
func (r *registry) all() []*hostedWorld  { return r.current().hosted }
func (r *registry) list() []*world.World { return r.current().worlds }

// get returns the world with a name, or nil.
func (r *registry) get(name string) *hostedWorld { return r.current().byName[name] }

// find returns the world with a name, or a refusal.
func (r *registry) find(name string) (*hostedWorld, error) {
	if w := r.get(name); w != nil {
		return w, nil
	}
	return nil, wire.Refuse(wire.Absent, "there is no world %.100q", name)
}

func (r *registry) add(w *hostedWorld) error {
	r.changing.Lock()
	defer r.changing.Unlock()
	if r.get(w.name) != nil {
		return fmt.Errorf("two worlds are named %q", w.name)
	}
	r.publish(append(slices.Clone(r.all()), w))
	return nil
}

// remove takes a world out and ends its goroutines, unless it is out already. Its regions then no longer belong on the
// node as they are: see [host.belongs].
func (r *registry) remove(w *hostedWorld) {
	r.changing.Lock()
	defer r.changing.Unlock()
	r.publish(slices.DeleteFunc(slices.Clone(r.all()), func(other *hostedWorld) bool { return other == w }))
	w.end()
}

func (r *registry) publish(hosted []*hostedWorld) {
	next := &registered{hosted: hosted, byName: make(map[string]*hostedWorld, len(hosted))}
	for _, w := range hosted {
		next.worlds, next.byName[w.name] = append(next.worlds, w.World), w
	}
	r.snapshot.Store(next)
}

// regionWidth returns that of a world's regions in blocks, or 0 if there is no such world.
func (r *registry) regionWidth(name string) int {
	if w := r.get(name); w != nil {
		return w.Spec().RegionChunks * ecs.ChunkSize
	}
	return 0
}
