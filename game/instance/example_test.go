package instance_test

import (
	"fmt"

	"github.com/worldmesh/worldmesh/game/instance"
	"github.com/worldmesh/worldmesh/world"
	"github.com/worldmesh/worldmesh/worldtest"
)

// Each party that types /enter gets a crypt of its own.
func Example() {
	gate := world.Plugin{Name: "gate", Needs: []string{"instance"}, Parts: []world.Part{
		world.Command{Name: "enter", Run: func(call world.Call) error {
			instance.Enter(call.Entity, world.InstanceSpec{Template: "crypt", Name: "crypt-" + call.Text})
			return nil
		}},
		world.Command{Name: "leave", Run: func(call world.Call) error {
			call.GoBack()
			return nil
		}},
	}}
	w := worldtest.New(nil, `{"Name": "town"}`, world.Players, instance.Plugin, gate)
	w.Add(`{"Name": "crypt", "Template": true}`)
	ada, bo := w.Join("ada"), w.Join("bo")
	ada.Command("/enter wolves")
	bo.Command("/enter owls")
	fmt.Println(w.WorldOf(ada.Ref), w.WorldOf(bo.Ref))

	ada.Command("/leave")
	fmt.Println(w.WorldOf(ada.Ref))
	// Output:
	// crypt-wolves crypt-owls
	// town
}
