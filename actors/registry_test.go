package actors

import (
	"fmt"
	"sync"
	"testing"

	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/world"
)

func TestRegistryCanChangeWhileItIsRead(t *testing.T) {
	game, err := world.NewGame()
	if err != nil {
		t.Fatal(err)
	}
	r, p := &registry{}, &parts{life: newLifetime()}
	universe := engine.NewChangingUniverse(r.list, nil)
	hosted := func(name string) *hostedWorld {
		w, _ := game.World(world.Spec{Name: name})
		return newHostedWorld(p, World{World: w})
	}
	first := hosted("first")
	if r.add(first) != nil || r.add(hosted("first")) == nil {
		t.Fatal("a name must be free once, and only once")
	}
	var group sync.WaitGroup
	for i := range 4 {
		group.Go(func() {
			name := fmt.Sprint("instance", i)
			var former *hostedWorld
			for range 200 {
				w := hosted(name)
				if err := r.add(w); err != nil {
					t.Error(err)
				}
				if former != nil {
					r.remove(former) // A second removal must not take the world that has its name now.
				}
				if r.get(name) != w || universe.World(name) != w.World || r.all()[0] != first {
					t.Errorf("%s is not there after it was added", name)
				}
				if r.remove(w); r.get(name) != nil || universe.World(name) != nil || w.life.Err() == nil {
					t.Errorf("%s lives on after it was removed", name)
				}
				former = w
			}
		})
	}
	if group.Wait(); len(r.all()) != 1 || len(universe.Worlds()) != 1 || first.life.Err() != nil {
		t.Errorf("%d worlds are left", len(r.all()))
	}
}
