package actors_test

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/actors"
	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
)

func TestKillingNodesLosesAndDoublesNothing(t *testing.T) {
	t.Parallel()
	r := plainRig(t)
	nodes := r.start("a", "b", "c")
	r.busy(func() {
		nodes[0].Kill()
		nodes[0] = r.start("d")[0]
		for _, node := range nodes {
			node.Kill()
		}
		r.start("a", "b")
	})
	r.audit()
	r.verify()
}

func TestWorldCarriesOnAfterRedisRestartsAndNATSIsWiped(t *testing.T) {
	t.Parallel()
	nats, redis := testrig.StartNATS(t), testrig.StartRedis(t)
	r := newRig(t, nats.URL, redis.URL)
	node := r.start("a", "b")[0]
	r.busy(func() {
		redis.Kill()
		ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
		defer cancel()
		if _, err := node.Read(ctx, id(999), wire.Edit{Verb: wire.GetEntity}); causeOf(err) != wire.Unavailable {
			t.Errorf("a read without storage: %v", err)
		}
		redis.Start()
		must(0, r.grant(1))
		nats.Wipe()
		must(0, r.grant(2)) // Losing NATS stops placement, not the world.
		nats.Start()
	})
	r.audit()
}

func TestRedisThatLosesWritesLeavesAnEarlierWholeWorld(t *testing.T) {
	t.Parallel()
	redis := testrig.StartRedis(t)
	r := newRig(t, testrig.StartNATS(t).URL, redis.URL)
	r.start("a", "b")
	r.busy(func() {})
	restore, kept := redis.Backup(), r.granted
	r.busy(func() {})
	restore()
	r.granted = kept
	r.busy(func() {})
	r.audit()
	r.verify()
}

func TestRedisOutOfMemoryRefusesWritesAndCorruptsNothing(t *testing.T) {
	t.Parallel()
	redis := testrig.StartRedis(t)
	r := newRig(t, testrig.StartNATS(t).URL, redis.URL)
	node := r.start("a")[0]
	r.busy(func() {
		redis.Do("CONFIG", "SET", "maxmemory", "1")
		ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
		defer cancel()
		edit := wire.Edit{Verb: wire.PutMeta, Name: "player_title", Body: []byte(`"late"`)}
		if _, err := node.Write(ctx, actors.Once{}, id(0), edit); causeOf(err) != wire.Unavailable {
			t.Errorf("a write to a full Redis: %v", err)
		}
		redis.Do("CONFIG", "SET", "maxmemory", "0")
	})
	r.audit()
}

func TestWorldRunsOnRedisClusterAndSurvivesLosingANATSServer(t *testing.T) {
	t.Parallel()
	nats, redis := testrig.StartNATSCluster(t), testrig.StartRedisCluster(t)
	r := newRig(t, nats.URL, redis.URL)
	nodes := r.start("a", "b")
	r.busy(func() {
		nats.Servers[0].Stop()
		redis.Servers[1].Restart()
		nodes[0].Kill()
	})
	r.audit()
	r.verify()
}

func TestWorldStaysWholeThroughASentinelFailover(t *testing.T) {
	t.Parallel()
	sentinel := testrig.StartSentinel(t)
	r := newRig(t, testrig.StartNATS(t).URL, sentinel.URL)
	r.replicas = 1
	r.start("a", "b")
	r.busy(func() {
		sentinel.Master.Kill()
		testrig.Until(t, "the replica to be promoted", func() bool {
			return strings.Contains(sentinel.Replica.Do("INFO", "replication"), "role:master")
		})
		sentinel.Replica.StartReplica()
	})
	r.audit()
}

// interrupted is real storage whose node ends after it has created some regions.
type interrupted struct {
	cluster.Storage
	left atomic.Int32
	end  context.CancelFunc
}

func (s *interrupted) Create(ctx context.Context, first *shard.Commit) error {
	if s.left.Add(-1) < 0 {
		s.end()
		return context.Canceled
	}
	return s.Storage.Create(context.WithoutCancel(ctx), first)
}

func TestPopulatingThatIsCutShortFinishesOnceAtTheNextStart(t *testing.T) {
	t.Parallel()
	r := plainRig(t)
	for _, regions := range []int32{2, 5} {
		ctx, end := context.WithCancel(t.Context())
		r.wrap = func(s cluster.Storage) cluster.Storage {
			cut := &interrupted{Storage: s, end: end}
			cut.left.Store(regions)
			return cut
		}
		if _, err := r.tryStart(ctx, "a"); err == nil {
			t.Fatal("the node started")
		}
	}
	r.wrap = nil
	r.start("a", "b")
	r.audit()
}

func TestDamagedRegionStopsAloneAndIsNeverOverwritten(t *testing.T) {
	t.Parallel()
	r := plainRig(t)
	r.files = []string{`{"Name": "w", "RegionChunks": 1, "Entities": [
		{"UUID": "` + refOf(0).String() + `", "Components": {"Transform": {}}},
		{"UUID": "` + refOf(1).String() + `", "Components": {"Transform": {"Position": {"X": 999}}}}]}`}
	r.start("a")[0].Kill()
	storage := must(cluster.OpenRedis(t.Context(), r.redis, cluster.RedisOptions{Cluster: "test"}))
	defer storage.Close()
	key := region.Key{World: "w", ID: region.Cell(0, 0)}
	log := must(storage.Take(t.Context(), key, "vandal", must(storage.Read(t.Context(), key)).Owner))
	junk := &shard.Commit{
		Fence: log.Fence, Seq: log.Seq + 1, Record: []byte("\x01not a record at all"), State: shard.Released,
	}
	must(0, storage.Commit(t.Context(), junk))

	node := r.start("a")[0]
	testrig.Until(t, "the damage to be reported", func() bool {
		return slices.ContainsFunc(node.Status(t.Context()).Regions, func(r actors.RegionStatus) bool {
			return r.Region == "0_0" && strings.Contains(r.Error, "checksum")
		})
	})
	must(0, r.grant(1))
	ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
	defer cancel()
	if _, err := node.Read(ctx, id(0), wire.Edit{Verb: wire.GetEntity}); causeOf(err) != wire.Unavailable {
		t.Errorf("reading an entity of the damaged region: %v", err)
	}
	must(0, node.Stop(t.Context(), false))
	if after := must(storage.Read(t.Context(), key)); after.Seq != junk.Seq {
		t.Errorf("the log went from commit %d to %d", junk.Seq, after.Seq)
	}
}

func TestNodeCutOffFromRedisAloneGivesUpItsRegionsUntilItIsBack(t *testing.T) {
	t.Parallel()
	redis := testrig.StartRedis(t)
	redis.Do("ACL", "SETUSER", "b", "on", ">b", "~*", "+@all")
	r := newRig(t, testrig.StartNATS(t).URL, strings.Replace(redis.URL, "://", "://b:b@", 1))
	r.start("b") // The first leads, so the plan must change without the leader's storage.
	r.redis = redis.URL
	a := r.start("a")[0]
	regionsOfB := func() int { return a.Status(t.Context()).Nodes[1].Regions }
	r.busy(func() {
		redis.Do("ACL", "SETUSER", "b", "off")
		redis.Do("CLIENT", "KILL", "USER", "b")
		testrig.Until(t, "the node to give up its regions", func() bool { return regionsOfB() == 0 })
		for n := range traders {
			must(0, r.grant(n))
		}
		redis.Do("ACL", "SETUSER", "b", "on")
		testrig.Until(t, "the node to have regions again", func() bool { return regionsOfB() > 0 })
	})
	r.audit()
	r.verify()
}

func TestRedisThatIsDownForEveryNodeDrainsNone(t *testing.T) {
	t.Parallel()
	redis := testrig.StartRedis(t)
	r := newRig(t, testrig.StartNATS(t).URL, redis.URL)
	nodes := r.start("a", "b")
	watchUntil := func(reached bool) {
		testrig.Until(t, "both nodes to be sure of storage", func() bool {
			for _, node := range nodes[0].Status(t.Context()).Nodes {
				if node.Draining {
					t.Fatalf("node %s is draining", node.Name)
				}
			}
			return nodes[0].ReachesSteadily(reached) && nodes[1].ReachesSteadily(reached)
		})
	}
	redis.Kill()
	watchUntil(false)
	redis.Start()
	watchUntil(true)
	r.audit()
}

func TestRegionsAreLoadedAgainAfterAnyNumberOfPanicsInTheEngine(t *testing.T) {
	t.Parallel()
	r := plainRig(t)
	n := r.start("a")[0]
	r.busy(func() { n.PanicInRegions(12) })
	r.audit()
}
