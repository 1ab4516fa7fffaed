package cluster

import (
	"cmp"
	"context"
	"net"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"
)

// redisSlotCount is the number of parts into which a Redis Cluster divides all keys.
const redisSlotCount = 16384

// redisLayout is one server's account of who the masters are.
type redisLayout struct {
	// epoch rises with each failover.
	epoch uint64
	slots []redisSlots
	// witnesses are the addresses of the other servers that can give an account.
	witnesses []string
}

// redisSlots is a range of slots, and the address of their master.
type redisSlots struct {
	first, last int
	address     string
}

type redisLayoutQuery func(context.Context, *redis.Client) (redisLayout, error)

func redisLayoutOfOne(address string) redisLayout {
	return redisLayout{slots: []redisSlots{{0, redisSlotCount - 1, address}}}
}

// redisSlotOf returns the slot of a key that has a hash tag, as all of ours do: the tag's CRC-16/XMODEM.
func redisSlotOf(key string) int {
	_, tag, _ := strings.Cut(key, "{")
	tag, _, _ = strings.Cut(tag, "}")
	var crc uint16
	for i := range len(tag) {
		crc ^= uint16(tag[i]) << 8
		for range 8 {
			crc = crc<<1 ^ crc>>15*0x1021
		}
	}
	return int(crc) % redisSlotCount
}

// Both queries read the epoch before the masters, so that a failover in between never gives a former master a new
// epoch. Both make do without the epoch and the witnesses, which an ACL may withhold.

func askSentinel(name string) redisLayoutQuery {
	return func(ctx context.Context, sentinel *redis.Client) (redisLayout, error) {
		state := redis.NewMapStringStringCmd(ctx, "sentinel", "master", name)
		master := redis.NewStringSliceCmd(ctx, "sentinel", "get-master-addr-by-name", name)
		others := redis.NewMapStringStringSliceCmd(ctx, "sentinel", "sentinels", name)
		pipe := sentinel.Pipeline()
		_ = pipe.BatchProcess(ctx, state, master, others) // it only queues them
		if _, err := pipe.Exec(ctx); len(master.Val()) != 2 {
			return redisLayout{}, cmp.Or(err, errRedisNoMaster)
		}
		layout := redisLayoutOfOne(net.JoinHostPort(master.Val()[0], master.Val()[1]))
		layout.epoch, _ = strconv.ParseUint(state.Val()["config-epoch"], 10, 64)
		for _, other := range others.Val() {
			layout.witnesses = append(layout.witnesses, net.JoinHostPort(other["ip"], other["port"]))
		}
		return layout, nil
	}
}

func askRedisCluster(ctx context.Context, server *redis.Client) (layout redisLayout, err error) {
	pipe := server.Pipeline()
	nodes, ranges := pipe.ClusterNodes(ctx), pipe.ClusterSlots(ctx)
	if _, err := pipe.Exec(ctx); len(ranges.Val()) == 0 || ranges.Err() != nil {
		return layout, cmp.Or(err, errRedisNoMaster)
	}
	for line := range strings.Lines(nodes.Val()) {
		const epochField, firstSlotField = 6, 8
		if fields := strings.Fields(line); len(fields) > firstSlotField {
			epoch, _ := strconv.ParseUint(fields[epochField], 10, 64)
			layout.epoch = max(layout.epoch, epoch)
		}
	}
	for _, slots := range ranges.Val() {
		for i, node := range slots.Nodes {
			address := redisAddressFrom(server.Options().Addr, node.Addr)
			if layout.witnesses = append(layout.witnesses, address); i == 0 {
				layout.slots = append(layout.slots, redisSlots{slots.Start, slots.End, address})
			}
		}
	}
	return layout, nil
}

// redisAddressFrom completes an address that the server at origin gave, which may leave out what the two share.
func redisAddressFrom(origin, address string) string {
	originHost, originPort, _ := net.SplitHostPort(origin)
	host, port, _ := net.SplitHostPort(address)
	local := func(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }
	if host == "" || local(host) && !local(originHost) {
		host = originHost
	}
	if port == "0" {
		port = originPort
	}
	return net.JoinHostPort(host, port)
}
