package testrig

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// failoverMillis is how long a master may be silent before it is replaced.
const failoverMillis = 2000

// Failover is a Redis deployment in which each master has two replicas, so that writes can wait for one even after a
// failover. Its servers can be cut off, on Linux. A server's Client goes round every cut.
type Failover struct {
	URL string
	// Servers hold the data. The masters are the first, until one fails.
	Servers   []*Redis
	Sentinels []*Redis

	t       testing.TB
	network *network
}

// StartFailoverCluster starts a Redis Cluster of three masters.
func StartFailoverCluster(t testing.TB) *Failover {
	t.Helper()
	const masters, size, slots = 3, 9, 16384
	f := &Failover{t: t, network: newNetwork(t)}
	var buses []int
	for i := range size {
		front, bus, frontBus := FreePort(t), FreePort(t), FreePort(t)
		r := f.addServer(front, "cluster-enabled yes", "cluster-replica-validity-factor 0",
			"cluster-allow-replica-migration no", "cluster-announce-ip 127.0.0.1",
			fmt.Sprint("cluster-node-timeout ", failoverMillis), fmt.Sprint("cluster-port ", bus),
			fmt.Sprint("cluster-announce-port ", front), fmt.Sprint("cluster-announce-bus-port ", frontBus))
		f.network.forward(frontBus, r, bus)
		if i < masters {
			r.Do("cluster", "addslotsrange", i*slots/masters, (i+1)*slots/masters-1)
		}
		r.Do("cluster", "set-config-epoch", i+1)
		for j, bus := range buses {
			r.Do("cluster", "meet", "127.0.0.1", f.Servers[j].front, bus)
		}
		buses = append(buses, frontBus)
	}
	for i, r := range f.Servers[masters:] {
		id := f.Servers[i%masters].Do("cluster", "myid")
		Eventually(t, "a replica to know its master", func() error {
			return r.Client.ClusterReplicate(context.Background(), id).Err()
		})
	}
	f.URL = "redis+cluster://" + fronts(f.Servers[:masters])
	f.Settle()
	return f
}

// StartFailoverSentinels starts one master, watched by three sentinels.
func StartFailoverSentinels(t testing.TB) *Failover {
	t.Helper()
	f := &Failover{t: t, network: newNetwork(t)}
	master := f.addServer(FreePort(t))
	for range 2 {
		f.addServer(FreePort(t), fmt.Sprint("replicaof 127.0.0.1 ", master.front))
	}
	master.await("connected_slaves:2", "info", "replication") // or the sentinels would learn of them 10 s later
	for range 3 {
		front := FreePort(t)
		r := f.network.join(front, func(source string) *Redis {
			return RedisConfig{Settings: []string{
				source, "sentinel announce-ip 127.0.0.1", fmt.Sprint("sentinel announce-port ", front),
				fmt.Sprintf("sentinel monitor main 127.0.0.1 %d 2", master.front),
				fmt.Sprint("sentinel down-after-milliseconds main ", failoverMillis),
				fmt.Sprint("sentinel failover-timeout main ", 2*failoverMillis),
			}}.prepare(t, "--sentinel")
		})
		r.Start()
		f.Sentinels = append(f.Sentinels, r)
	}
	f.URL = "redis+sentinel://" + fronts(f.Sentinels) + "?master_name=main"
	f.Settle()
	return f
}

func (f *Failover) addServer(front int, settings ...string) *Redis {
	r := f.network.join(front, func(source string) *Redis {
		return RedisConfig{Settings: append(settings, source, fmt.Sprint("replica-announce-port ", front))}.New(f.t)
	})
	r.Start()
	f.Servers = append(f.Servers, r)
	return r
}

func fronts(servers []*Redis) string {
	var addresses []string
	for _, r := range servers {
		addresses = append(addresses, Address(r.front))
	}
	return strings.Join(addresses, ",")
}

// Settle waits until every master has two replicas, and all who would vote in a failover know of them. Every server
// must be running.
func (f *Failover) Settle() {
	f.t.Helper()
	replicas := len(f.Servers) * 2 / 3
	Until(f.t, "Redis to be ready for a failover", func() bool {
		online := 0
		for _, r := range f.Servers {
			online += strings.Count(r.Do("info", "replication"), "state=online")
			if f.Sentinels != nil {
				continue
			}
			if nodes := r.Do("cluster", "nodes"); strings.Count(nodes, "slave ") != replicas ||
				strings.Contains(nodes, "fail") || !strings.Contains(r.Do("cluster", "info"), "cluster_state:ok") {
				return false
			}
		}
		return online == replicas && !slices.ContainsFunc(f.Sentinels, func(r *Redis) bool {
			known := r.Do("sentinel", "replicas", "main") + r.Do("sentinel", "sentinels", "main")
			return strings.Count(known, "master-link-status:ok") != replicas ||
				strings.Count(known, "flags:sentinel ") != len(f.Sentinels)-1 || strings.Contains(known, "s_down")
		})
	})
}

// Master waits for a server other than deposed to hold a key as a master with a replica, and returns it.
func (f *Failover) Master(key string, deposed *Redis) (master *Redis) {
	f.t.Helper()
	Until(f.t, "a master of "+key, func() bool {
		return slices.ContainsFunc(f.Servers, func(r *Redis) bool {
			if master = r; r == deposed {
				return false
			}
			info := r.Do("info", "replication")
			return strings.Contains(info, "role:master") && strings.Contains(info, "state=online") &&
				r.Client.Exists(context.Background(), key).Val() == 1
		})
	})
	return master
}

// CutOff parts some servers from the rest, and from every client.
func (f *Failover) CutOff(servers ...*Redis) {
	f.network.sever(func(a, b *Redis) bool { return slices.Contains(servers, a) && !slices.Contains(servers, b) })
}

// CutOffWithClients parts some servers from the rest. Clients still reach all.
func (f *Failover) CutOffWithClients(servers ...*Redis) {
	f.network.sever(func(a, b *Redis) bool {
		return slices.Contains(servers, a) && !slices.Contains(servers, b) && b != nil
	})
}

// CutFromReplicas parts a master from its replicas alone, so that it stays the master.
func (f *Failover) CutFromReplicas(master *Redis) {
	replicas := slices.DeleteFunc(slices.Clone(f.Servers), func(r *Redis) bool {
		return !strings.Contains(r.Do("info", "replication"), fmt.Sprintf("master_port:%d\r", master.front))
	})
	f.network.sever(func(a, b *Redis) bool { return a == master && slices.Contains(replicas, b) })
}

// Mend ends any cut.
func (f *Failover) Mend() { f.network.sever(nil) }
