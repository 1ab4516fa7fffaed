package actors_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.opentelemetry.io/otel/propagation"

	"github.com/worldmesh/worldmesh/actors"
	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/trade"
	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

// minting returns a plugin in which the message Mint calls a service, whose reply adds a coin.
func minting(do func(ctx context.Context, key string) error) world.Plugin {
	mint := world.DefineService("Mint", world.Empty, world.Empty,
		func(ctx context.Context, key string, _ struct{}) (struct{}, error) { return struct{}{}, do(ctx, key) },
	).With(world.ServiceLimits{Timeout: time.Hour})
	return world.Plugin{Name: "mint", Parts: []world.Part{
		world.DefineMessage("Mint", world.Empty).Handle(ecs.Query{}, func(e world.Entity, _ ecs.Ref, _ struct{}) {
			mint.Call(e, struct{}{})
		}),
		mint.Replied(ecs.All(trade.WalletType), func(e world.Entity, r world.Reply[struct{}, struct{}]) {
			if r.Err == nil {
				world.Get(e, trade.WalletType).Coins++
			}
		}),
	}}
}

func TestCallsThatHangOnANodeThatIsKilledAreRepliedToOnce(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	keys, open := map[string]int{}, make(chan struct{})
	r := plainRig(t)
	r.plugins = []world.Plugin{minting(func(ctx context.Context, key string) error {
		mu.Lock()
		keys[key]++
		mu.Unlock()
		select {
		case <-open:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	})}
	nodes := r.start("a", "b")
	for n := range traders {
		must(r.write(id(n), wire.Edit{Verb: wire.Deliver, Name: "Mint"}))
	}
	called := func() int {
		mu.Lock()
		defer mu.Unlock()
		return len(keys)
	}
	testrig.Until(t, "every call made", func() bool { return called() == traders })
	_, lines, err := nodes[0].Export(t.Context(), "w")
	if exported := strings.Count(fmt.Sprintf("%s", lines), `{"Call":"Mint"`); exported != traders {
		t.Errorf("the export has %d calls; %v", exported, err)
	}
	nodes[1].Kill()
	close(open)
	testrig.Eventually(t, "a coin for each call", func() error {
		var coins int64
		for _, d := range r.everyone() {
			coins += d.Components.Wallet.Coins
		}
		if coins != traders*(startCoins+1) || called() != traders {
			return fmt.Errorf("there are %d coins, from %d keys", coins, called())
		}
		return nil
	})
}

func TestACallIsASpanInItsCallersTrace(t *testing.T) {
	const trace = "4bf92f3577b34da6a3ce929d0e0e4736"
	c, r := startCollector(t), plainRig(t)
	var seen atomic.Value
	r.plugins = []world.Plugin{minting(func(ctx context.Context, _ string) error {
		header := propagation.MapCarrier{}
		propagation.TraceContext{}.Inject(ctx, header)
		seen.Store(header["traceparent"])
		return nil
	})}
	node := r.start("a")[0]
	header := propagation.MapCarrier{"traceparent": "00-" + trace + "-00f067aa0ba902b7-01"}
	ctx, cancel := context.WithTimeout(propagation.TraceContext{}.Extract(t.Context(), header), testrig.Patience)
	defer cancel()
	must(node.Write(ctx, actors.Once{}, id(0), wire.Edit{Verb: wire.Deliver, Name: "Mint"}))
	if c.await(t, trace, "order", "service Mint"); !strings.Contains(fmt.Sprint(seen.Load()), trace) {
		t.Errorf("the function's context has the trace %v", seen.Load())
	}
}

func TestARankingHasOtherWorldsSleepersAndOfflinePlayers(t *testing.T) {
	t.Parallel()
	richest := world.DefineRanking("Richest", trade.WalletType, 3, func(w *trade.Wallet) float64 { return float64(w.Coins) })
	var seen atomic.Value
	r := plainRig(t)
	r.plugins = []world.Plugin{{Name: "rich", Parts: []world.Part{richest,
		world.System{Name: "read", Query: ecs.All(trade.TraderType), Each: func(e world.Entity) {
			var text string
			for _, rank := range richest.Get(e) {
				text += fmt.Sprintf("%v@%s ", rank.Score, rank.World)
			}
			seen.Store(text)
		}},
	}}}
	// So many still regions start asleep.
	r.files = append(r.files, `{"Name": "vault", "RegionChunks": 1, "Bounds": {"MaxX": 640, "MaxZ": 640}, "Spawns": [
		{"Count": 1500, "Components": {"Wallet": {"Coins": 3000}}}, {"Count": 1, "Components": {"Wallet": {"Coins": 5000}}}]}`)
	node := r.start("a", "b")[0]
	store := func(coins int, want string) {
		document := fmt.Sprintf(`{"UUID": "%s", "Components": {"Wallet": {"Coins": %d}}}`, refOf(99), coins)
		must(insist(r, func(ctx context.Context, _ *actors.Node) (bool, error) {
			return true, node.StorePlayer(ctx, actors.Once{}, []byte(document), true)
		}))
		testrig.Eventually(t, "the ranking "+want, func() error {
			if seen.Load() != want {
				return fmt.Errorf("it is %v", seen.Load())
			}
			return nil
		})
	}
	store(4000, "5000@vault 4000@ 3000@vault ")
	store(1, "5000@vault 3000@vault 3000@vault ")
}

// BenchmarkServiceCalls has 1,000 entities in 16 regions of one node on Redis each call a service that takes 5 ms, and
// call again when they have the reply.
func BenchmarkServiceCalls(b *testing.B) {
	var replies atomic.Int64
	echo := world.DefineService("Echo", codec.String, codec.String, func(_ context.Context, _, s string) (string, error) {
		time.Sleep(5 * time.Millisecond)
		return s, nil
	}).With(world.ServiceLimits{InFlight: 256})
	r := plainRig(b)
	r.files = []string{`{"Name": "w", "Bounds": {"MaxX": 1024, "MaxZ": 1024}, "Spawns": [{"Count": 1000}]}`}
	r.plugins = []world.Plugin{{Name: "echo", Parts: []world.Part{
		world.Hook{Name: "start", Query: ecs.All(ecs.TransformType), Added: func(e world.Entity, _ ecs.AddReason) {
			echo.Call(e, "an order of ordinary length, with a name and a price in it")
		}},
		echo.Replied(ecs.Query{}, func(e world.Entity, r world.Reply[string, string]) {
			replies.Add(1)
			echo.Call(e, r.Value)
		}),
	}}}
	r.start("a")
	testrig.Until(b, "the first replies", func() bool { return replies.Load() > 2000 })
	b.ResetTimer()
	before := replies.Load()
	testrig.Until(b, "the replies", func() bool { return replies.Load()-before >= int64(b.N) })
	b.ReportMetric(float64(replies.Load()-before)/b.Elapsed().Seconds(), "calls/s")
}
