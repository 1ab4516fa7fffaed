package shard_test

import (
	"fmt"
	"log"
	"time"

	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/internal/app/worldfile"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// An entity that crosses a border is sent only once storage knows that it has left.
func ExampleRegion() {
	game, err := world.NewGame(motion.Plugin)
	check(err)
	file, err := worldfile.Parse("meadow.json", []byte(`{"Name": "meadow", "RegionChunks": 1, "Entities": [
		{"Components": {"Transform": {"Position": {"X": 31.9}}, "Velocity": {"Velocity": {"X": 30}}}}
	]}`), game, worldfile.Overrides{})
	check(err)
	config := shard.Config{
		Game: game, Universe: engine.NewUniverse([]*world.World{file.World}, nil),
		NetworkID: func() uint64 { return 1 },
	}
	population := shard.NewPopulation(config, "meadow")
	check(file.Populate(func(parcel wire.Parcel) { check(population.Add(parcel)) }))

	clock := shard.Clock{Rate: 30, Since: time.Unix(0, 0)}
	for first := range population.Commits() {
		r, err := shard.Load(config, first.Fence, first.Seq, [][]byte{first.Record}, clock.Since, clock)
		check(err)
		r.Advance(clock.Time(1), clock)
		ready := r.Ready()
		fmt.Println(first.Fence.Region, "has commit", ready.Commit.Seq, "to store, and",
			len(ready.Envelopes), "to send")
		r.Committed()
		fmt.Println("now it sends to", r.Ready().Envelopes[0].To)
	}
	// Output:
	// meadow/0_0 has commit 2 to store, and 0 to send
	// now it sends to meadow/1_0
}

// A brief pause ends with its hold, even if the node that asked for it has died.
func ExampleClock_Due() {
	start := time.Unix(0, 0)
	clock := shard.Clock{
		Rate: 30, Tick: 100, Paused: true, Brief: true, Hold: shard.HoldOrders, Until: start.Add(4 * time.Second),
	}
	fmt.Println(clock.Due(start.Add(3*time.Second)), clock.Due(start.Add(5*time.Second)))
	// Output: 100 130
}

// An entity is absent only when every stored region has denied it.
func ExampleInquiry() {
	west := region.Key{World: "meadow", ID: region.Cell(0, 0)}
	east := region.Key{World: "meadow", ID: region.Cell(1, 0)}
	now := time.Unix(0, 0)
	inquiry := shard.NewInquiry(1, now)
	inquiry.Expect([]region.Key{west, east})
	for _, key := range []region.Key{west, east} {
		inquiry.Add(shard.Answer{Region: key, Age: time.Minute}, now.Add(time.Millisecond))
		fmt.Println("absent after", key, "has answered:", inquiry.Finding(0).Verdict == shard.Absent)
	}
	// Output:
	// absent after meadow/0_0 has answered: false
	// absent after meadow/1_0 has answered: true
}
