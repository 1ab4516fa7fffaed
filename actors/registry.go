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
	// byName holds each *hostedWorld under its name, and a made one under its ID too.
	byName sync.Map
}

type registered struct {
	hosted []*hostedWorld
	worlds []*world.World // parallel to hosted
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

// get returns the world with a name or an ID, or nil.
func (r *registry) get(name string) *hostedWorld {
	found, _ := r.byName.Load(name)
	w, _ := found.(*hostedWorld)
	return w
}

// world is get for the universe.
func (r *registry) world(name string) *world.World {
	if w := r.get(name); w != nil {
		return w.World
	}
	return nil
}

// find returns the world with a name, or a refusal.
func (r *registry) find(name string) (*hostedWorld, error) {
	if w := r.get(name); w != nil {
		return w, nil
	}
	return nil, wire.Refuse(wire.Absent, "there is no world %.100q", name)
}

// given returns the names of the worlds that come from the node's files, in order.
func (r *registry) given() (names []string) {
	for _, w := range r.all() {
		if w.made() == nil {
			names = append(names, w.ID())
		}
	}
	slices.Sort(names)
	return names
}

func (r *registry) add(w *hostedWorld) error {
	r.changing.Lock()
	defer r.changing.Unlock()
	if _, taken := r.byName.LoadOrStore(w.Spec().Name, w); taken {
		return fmt.Errorf("two worlds are named %q", w.Spec().Name)
	}
	r.byName.Store(w.ID(), w)
	r.snapshot.Store(&registered{append(slices.Clip(r.all()), w), append(slices.Clip(r.list()), w.World)})
	return nil
}

// remove takes a world out and ends its goroutines, unless it is out already. Its regions then no longer belong on the
// node as they are: see [host.belongs].
func (r *registry) remove(w *hostedWorld) {
	r.changing.Lock()
	defer r.changing.Unlock()
	if i := slices.Index(r.all(), w); i >= 0 {
		r.byName.Delete(w.Spec().Name)
		r.byName.Delete(w.ID())
		hosted, worlds := r.all(), r.list()
		r.snapshot.Store(&registered{slices.Concat(hosted[:i], hosted[i+1:]), slices.Concat(worlds[:i], worlds[i+1:])})
	}
	w.end()
}

// regionWidth returns that of a world's regions in blocks, or 0 if there is no such world.
func (r *registry) regionWidth(name string) int {
	if w := r.get(name); w != nil {
		return w.Spec().RegionChunks * ecs.ChunkSize
	}
	return 0
}
