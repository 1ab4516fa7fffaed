package meta_test

import (
	"fmt"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/meta"
)

func Example() {
	type Pet struct {
		Kind string
		Meta meta.Store[*Pet]
	}
	pets := meta.NewRegistry[*Pet]()
	nickname := meta.RegisterPersistent(pets, "nickname", codec.String, func(p *Pet) string { return "a " + p.Kind })
	meals := meta.Register(pets, func(*Pet) []string { return nil }, meta.Named("meals"))

	pet := &Pet{Kind: "fox"}
	fmt.Println(*nickname.Get(&pet.Meta, pet))
	eaten := meals.Get(&pet.Meta, pet)
	*eaten = append(*eaten, "berries")

	fmt.Println("moved:", string(pets.AppendJSON(nil, &pet.Meta, true)))
	fmt.Println("saved:", string(pets.AppendJSON(nil, &pet.Meta, false)))
	// Output:
	// a fox
	// moved: {"meals":["berries"],"nickname":"a fox"}
	// saved: {"nickname":"a fox"}
}

func ExampleKey_Err() {
	pets := meta.NewRegistry[string]()
	first := meta.RegisterPersistent(pets, "age", codec.Integer, nil)
	second := meta.RegisterPersistent(pets, "age", codec.Double, nil)
	fmt.Println(first.Err(), second.Err() != nil, pets.Mistakes()[0].Rival == first)
	// Output: <nil> true true
}
