//go:build sdks

package sdktest

import (
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/client"
	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
)

// BenchmarkJoin times new players from dialling until they have all 25 chunks in view. The first finds the world empty.
func BenchmarkJoin(b *testing.B) {
	b.Run("Near", func(b *testing.B) { benchJoin(b, startCluster(b).urls[0]) })
	b.Run("Distant", func(b *testing.B) { benchJoin(b, startCluster(b).distant(b)) })
}

func benchJoin(b *testing.B, server string) {
	var worst time.Duration
	for b.Loop() {
		began, shown := time.Now(), make(chan struct{}, 1)
		player, err := client.Dial(b.Context(), client.Config{Servers: []string{server}, OnFrame: func(v *client.View) {
			if hasTerrain(v) && len(shown) == 0 {
				shown <- struct{}{}
			}
		}})
		if err != nil {
			b.Fatal(err)
		}
		select {
		case <-shown:
		case <-time.After(testrig.Patience):
			b.Fatal("no terrain came")
		}
		worst = max(worst, time.Since(began))
		b.StopTimer()
		if err := player.Leave(b.Context()); err != nil {
			b.Fatal(err)
		}
		b.StartTimer()
	}
	b.ReportMetric(float64(worst.Milliseconds()), "worst-ms")
}

func hasTerrain(v *client.View) bool {
	for i := range int32(25) {
		if v.Block(32*(i%5-2), 0, 32*(i/5-2)).Name == "" {
			return false
		}
	}
	return true
}
