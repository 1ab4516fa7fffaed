package cluster_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/shard"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// Taking a region ends its former owner's right to commit it.
func ExampleStorage() {
	dir, err := os.MkdirTemp("", "worldmesh")
	check(err)
	defer os.RemoveAll(dir)
	storage, err := cluster.OpenFile(dir)
	check(err)
	defer storage.Close()

	ctx, key := context.Background(), region.Key{World: "meadow", ID: region.Cell(0, 0)}
	first, err := storage.Take(ctx, key, "a", "")
	check(err)
	commit := &shard.Commit{Fence: first.Fence, Seq: 1, Record: []byte("one"), State: shard.Running}
	check(storage.Commit(ctx, commit))

	second, err := storage.Take(ctx, key, "b", "a")
	check(err)
	fmt.Printf("b has epoch %d, and the log %q\n", second.Fence.Epoch, second.Records)
	commit.Seq++
	fmt.Println("a commits again:", storage.Commit(ctx, commit))
	// Output:
	// b has epoch 2, and the log ["one"]
	// a commits again: the region was taken since
}

// The first node leads, and plans a region as soon as one is wanted.
func ExampleJoin() {
	dir, err := os.MkdirTemp("", "worldmesh")
	check(err)
	defer os.RemoveAll(dir)
	server, err := cluster.StartNATS(dir)
	check(err)
	defer server.Close()
	ctx := context.Background()
	conn, err := cluster.ConnectNATS(ctx, server.URL(), nil)
	check(err)
	defer conn.Close()

	members, err := cluster.Join(ctx, conn, cluster.JoinConfig{Self: cluster.Member{Name: "a"}})
	check(err)
	defer members.Leave()
	for len(members.View().Regions("a")) == 0 {
		members.Want(region.Key{World: "meadow", ID: region.Cell(3, -2)})
		<-members.Changed()
	}
	fmt.Println(members.View().Leader, "leads, and runs", members.View().Regions("a"))
	// Output: a leads, and runs [meadow/3_-2]
}

func ExampleArea_UnmarshalText() {
	var area cluster.Area
	check(area.UnmarshalText([]byte("meadow:0,0,1024,2048")))
	fmt.Println(area.World)
	fmt.Println(area.UnmarshalText([]byte("meadow:0,0,0,2048")))
	// Output:
	// meadow
	// area "meadow:0,0,0,2048" is empty: MINX must be below MAXX, and MINZ below MAXZ
}
