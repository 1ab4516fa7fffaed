package ecs_test

import (
	"fmt"
	"log"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
)

func Example() {
	type Speed struct{ Forward float64 }
	speedType := ecs.Define("Speed", codec.Derive(Speed{Forward: 4}))

	registry := ecs.NewRegistry()
	if err := registry.Add(speedType); err != nil {
		log.Fatal(err)
	}
	store := ecs.NewStore(registry)
	runner := store.Create(ecs.TransformType, speedType)

	for b := range store.Batches(ecs.All(ecs.TransformType, speedType)) {
		transforms, speeds := ecs.TransformType.Column(b), speedType.PeekColumn(b)
		for i := range transforms {
			transforms[i].Position.X += speeds[i].Forward
		}
	}
	fmt.Println(ecs.TransformType.Get(store, runner).Position)
	// Output: {4 0 0}
}

func ExampleComponentType() {
	store := ecs.NewStore(components)
	e := store.Create()
	HealthType.Ensure(store, e).Value -= 30
	PurseType.Put(store, e, Purse{Coins: 5})
	PurseType.Remove(store, e)
	fmt.Println(*HealthType.Get(store, e), PurseType.Has(store, e))
	// Output: {70 100} false
}

func ExampleQuery() {
	store := ecs.NewStore(components)
	store.Create(HealthType, PurseType)
	store.Create(HealthType, BackpackType)
	store.Create(HealthType, PurseType, FrozenType)
	store.Create(HealthType)
	fmt.Println(store.Count(ecs.All(HealthType).Any(PurseType, BackpackType).None(FrozenType)))
	// Output: 2
}

func ExampleHolder() {
	holder := ecs.NewHolder(PurseType.With(Purse{Coins: 5}))
	HealthType.In(holder).Ensure().Max = 120

	store := ecs.NewStore(components)
	e := store.Add(holder, ecs.Spawn)
	PurseType.Get(store, e).Coins++
	fmt.Printf("%s\n", store.Remove(e, ecs.Unload).AppendDocument(nil))
	// Output: {"Components":{"Health":{"Value":100,"Max":120},"Purse":{"Coins":6}}}
}

func ExampleEntityStore() {
	here := ecs.NewEntityStore(components, ecs.EntityStoreConfig{World: "meadow"})
	there := ecs.NewEntityStore(components, ecs.EntityStoreConfig{World: "cave"})
	e := here.Create(HealthType)
	ref := here.Ref(e)

	travelling := here.AppendBinary(nil, e, true)
	here.Discard(e, ecs.MigrateOut)
	if _, err := there.AddBinary(travelling, ecs.MigrateIn, true); err != nil {
		log.Fatal(err)
	}
	for _, store := range []*ecs.EntityStore{here, there} {
		_, found := store.ByRef(ref)
		fmt.Println(store.World(), found)
	}
	// Output:
	// meadow false
	// cave true
}

func ExampleRef() {
	var ref ecs.Ref
	if err := ref.UnmarshalText([]byte("7C9E6679-7425-40DE-944B-E07FC1F90AE7")); err != nil {
		log.Fatal(err)
	}
	_, err := ref.Validate(ecs.NewEntityStore(components, ecs.EntityStoreConfig{}))
	fmt.Println(err)
	// Output: entity 7c9e6679-7425-40de-944b-e07fc1f90ae7 is not in this store
}

func ExampleStore_AddBatch() {
	store := ecs.NewStore(components)
	store.AddBatch(ecs.NewHolder(PurseType.With(Purse{})), 4, ecs.Spawn, func(b ecs.Batch) {
		for i := range b.Len() {
			PurseType.Column(b)[i].Coins = int64(10 * i)
		}
	})
	for b := range store.Batches(ecs.All(PurseType)) {
		fmt.Println(PurseType.PeekColumn(b))
	}
	// Output: [{0} {10} {20} {30}]
}

func ExampleCommandBuffer() {
	store := ecs.NewStore(components)
	store.Create(HealthType)
	store.Add(ecs.NewHolder(HealthType.With(Health{Value: 0})), ecs.Spawn)

	commands := ecs.NewCommandBuffer(store)
	for e := range store.Entities(ecs.All(HealthType)) {
		if HealthType.Peek(store, e).Value == 0 {
			commands.Remove(e, ecs.Remove)
		}
	}
	fmt.Println(store.Len())
	commands.Apply()
	fmt.Println(store.Len())
	// Output:
	// 2
	// 1
}

func ExampleEvent() {
	type Damage struct{ Amount float32 }
	damage := ecs.DefineEvent[Damage]()

	store := ecs.NewStore(components)
	damage.Listen(store, ecs.All(FrozenType), func(_ *ecs.CommandBuffer, _ ecs.Entity, d *Damage) { d.Amount *= 2 })
	damage.Listen(store, ecs.All(HealthType), func(_ *ecs.CommandBuffer, e ecs.Entity, d *Damage) {
		HealthType.Get(store, e).Value -= d.Amount
	})

	warm, frozen := store.Create(HealthType), store.Create(HealthType, FrozenType)
	commands := ecs.NewCommandBuffer(store)
	damage.Emit(commands, warm, Damage{10})
	damage.Emit(commands, frozen, Damage{10})
	commands.Apply()
	fmt.Println(HealthType.Get(store, warm).Value, HealthType.Get(store, frozen).Value)
	// Output: 90 80
}

func ExampleSchedule() {
	heal := ecs.System{
		Name: "heal", After: []string{"thaw"}, Query: ecs.All(HealthType).None(FrozenType),
		Run: func(_ *ecs.CommandBuffer, b ecs.Batch, dt float64) {
			healths := HealthType.Column(b)
			for i := range healths {
				healths[i].Value += float32(8 * dt)
			}
		},
	}
	thaw := ecs.System{
		Name: "thaw", Query: ecs.All(FrozenType),
		Run: func(commands *ecs.CommandBuffer, b ecs.Batch, _ float64) {
			for i := range b.Len() {
				FrozenType.RemoveLater(commands, b.Entity(i))
			}
		},
	}
	schedule, err := ecs.NewSchedule(heal, thaw)
	if err != nil {
		log.Fatal(err)
	}
	store := ecs.NewStore(components)
	e := store.Add(ecs.NewHolder(HealthType.With(Health{Value: 50}), FrozenType.With(Frozen{})), ecs.Spawn)
	schedule.Tick(store, 0.5)
	fmt.Println(HealthType.Get(store, e).Value)
	// Output: 54
}

func ExampleResource() {
	deaths := ecs.DefineResource[int](nil)
	store := ecs.NewStore(components)
	store.OnRemove(ecs.All(HealthType), func(_ *ecs.CommandBuffer, _ ecs.Entity, reason ecs.RemoveReason) {
		if reason == ecs.Remove {
			*deaths.Get(store)++
		}
	})
	store.Discard(store.Create(HealthType), ecs.Remove)
	store.Discard(store.Create(HealthType), ecs.MigrateOut)
	fmt.Println(*deaths.Get(store))
	// Output: 1
}

func ExampleRegistry_DecodeDocument() {
	holder, warnings, err := components.DecodeDocument([]byte(`{"Components": {"purse": {}, "Helth": {"Value": 1.0}}}`))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s\n%v\n", holder.AppendDocument(nil), warnings[0])
	// Output:
	// {"Components":{"Helth":{"Value":1.0},"Purse":{"Coins":0}}}
	// Components.Helth: unknown component "Helth" is kept, but does nothing (did you mean "Health"?)
}

func ExampleStore_Changes() {
	store := ecs.NewEntityStore(components, ecs.EntityStoreConfig{})
	looked, paid, left := store.Create(PurseType), store.Create(PurseType), store.Create(PurseType)
	store.TrackChanges()

	PurseType.Get(store, looked)
	PurseType.Get(store, paid).Coins += 5
	store.Discard(left, ecs.Remove)

	store.Changes(false,
		func(e ecs.Entity) { fmt.Println("save", store.NetworkID(e)) },
		func(_ ecs.Ref, networkID uint64) { fmt.Println("delete", networkID) })
	// Output:
	// delete 3
	// save 2
}
