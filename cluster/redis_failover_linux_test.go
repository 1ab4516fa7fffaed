package cluster

import (
	"errors"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
)

const redisListing = "worldmesh:{root}:regions"

// awaitWatch waits until a node has read the list of regions from a server twice more, and so has weighed it once.
func awaitWatch(t *testing.T, root *testrig.Redis) {
	reads := func() int {
		_, stats, _ := strings.Cut(root.Do("info", "commandstats"), "cmdstat_hmget:calls=")
		calls, _, _ := strings.Cut(stats, ",")
		n, _ := strconv.Atoi(calls)
		return n
	}
	before := reads()
	testrig.Until(t, "the list to be read", func() bool { return reads() >= before+2 })
}

func TestWritesThatNoReplicaHadAreNotMissedAfterAFailover(t *testing.T) {
	t.Parallel()
	servers := testrig.StartFailoverCluster(t)
	p := probeRedisURL(t, servers.URL, RedisOptions{WaitReplicas: 1})
	info := p.add(p.take(storageKey(0), "a", "").Info, "one")
	root := servers.Master(redisListing, nil)
	servers.CutFromReplicas(root)
	// The second node finds the region listed already, and its own connection has written nothing to wait for.
	for _, node := range []storageProbe{p, probeRedisURL(t, servers.URL, RedisOptions{WaitReplicas: 1})} {
		if _, _, err := node.Storage.(*redisStorage).enrol(t.Context(), storageKey(1), nil); err == nil {
			t.Error("a region was enrolled with no replica")
		}
		if node != p {
			node.Close()
		}
	}
	awaitWatch(t, root)
	root.Kill()
	root = servers.Master(redisListing, root)
	p.same(root.Do("scard", redisListing), "1")
	p.same(len(p.list()), 1)
	p.add(info, "two")

	// A loss of what was acknowledged still shows, even to a node that wrote none of it.
	p.Close()
	witness := probeRedisURL(t, servers.URL, RedisOptions{WaitReplicas: 1})
	testrig.Until(t, "a count", func() bool { return witness.Storage.(*redisStorage).enrolled.Load() == 1 })
	root.Do("del", redisListing)
	testrig.Until(t, "a halt", func() bool { return errors.Is(witness.Halted(), ErrHalted) })
}

// A master that was replaced, and does not know it yet, lacks the later writes and has no replicas.
func TestMasterWithNoReplicasProvesNoLoss(t *testing.T) {
	t.Parallel()
	servers := testrig.StartFailoverCluster(t)
	p := probeRedisURL(t, servers.URL, RedisOptions{WaitReplicas: 1})
	ahead := p.add(p.take(storageKey(0), "a", "").Info, "one")
	ahead.Seq++
	servers.CutFromReplicas(servers.Master(p.Storage.(*redisStorage).regionKeys(storageKey(0))[0], nil))
	if err := p.Check(t.Context(), ahead.Fence, ahead.Seq); err == nil || p.Halted() != nil {
		t.Fatalf("got %v, want an error that asks for a repeat", err)
	}
	servers.Mend()
	p.check(ahead, ErrWentBack)
}

func TestWritesFollowAFailoverWhileTheOldMasterIsSilent(t *testing.T) {
	t.Parallel()
	freeze := func(t *testing.T, _ *testrig.Failover, victims ...*testrig.Redis) {
		for _, victim := range victims {
			signalProcess(t, victim.Process, syscall.SIGSTOP)
		}
	}
	cut := func(_ *testing.T, servers *testrig.Failover, victims ...*testrig.Redis) { servers.CutOff(victims...) }
	strand := func(_ *testing.T, servers *testrig.Failover, victims ...*testrig.Redis) {
		servers.CutOffWithClients(victims...) // they go on answering, with what is no longer true
	}
	for name, c := range map[string]struct {
		start func(testing.TB) *testrig.Failover
		fault func(*testing.T, *testrig.Failover, ...*testrig.Redis)
	}{
		"ClusterFrozen":     {testrig.StartFailoverCluster, freeze},
		"ClusterCutOff":     {testrig.StartFailoverCluster, cut},
		"SentinelsFrozen":   {testrig.StartFailoverSentinels, freeze},
		"SentinelsCutOff":   {testrig.StartFailoverSentinels, cut},
		"SentinelsStranded": {testrig.StartFailoverSentinels, strand},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			servers := c.start(t)
			url, victims := servers.URL, []*testrig.Redis(nil)
			if servers.Sentinels != nil { // The URL names one, which fails too. The node must have found the others.
				first, _, _ := strings.Cut(url, ",")
				url, victims = first+"?master_name=main", append(victims, servers.Sentinels[0])
			}
			log, logged := redisTestLog(t)
			p := probeRedisURL(t, url, RedisOptions{WaitReplicas: 1, Log: log})
			p.add(p.take(storageKey(0), "a", "").Info, "one")
			master := servers.Master(redisListing, nil)
			for _, server := range servers.Servers {
				if strings.Contains(server.Do("role"), "slave") {
					server.Do("config", "set", "appendfsync", "everysec")
				}
			}
			c.fault(t, servers, append(victims, master)...)
			servers.Master(redisListing, master)
			p.add(p.take(storageKey(0), "a", "").Info, "two")
			p.holds(storageKey(0), "one", "two")
			if !strings.Contains(logged(), "setting=appendfsync is=everysec") {
				t.Errorf("the new master's weak setting is not in the log:\n%s", logged())
			}
		})
	}
}
