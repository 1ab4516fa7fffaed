package bots

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/worldmesh/worldmesh/client"
)

const (
	// lastLook is how long a bot waits to see the effect of its last inputs.
	lastLook = 2 * time.Second
	// turnEvery is the mean number of seconds between a bot's turns.
	turnEvery = 4
)

// bot is one scripted player.
type bot struct {
	client *client.Client

	mu sync.Mutex
	// unseen holds the inputs whose effect has yet to show. One that was lost counts as seen when a later one is.
	unseen    []input
	latencies []time.Duration
	// steady is set once all the bots are in, and early is how many latencies had been measured by then.
	steady bool
	early  int
	// place is the region that the bot was last seen in, and visible is set while it sees itself.
	place               place
	visible, cornered   bool
	leaving             bool
	crossings, flickers int
}

type input struct {
	sequence int64
	sent     time.Time
}

type place struct {
	world string
	x, z  float64
}

// heading is the stock game's input "Walk".
type heading struct {
	X, Z float64
	Yaw  float32
}

// walk keeps to a nearly straight line, which meets borders soonest, until ctx ends. Then the bot leaves.
func (b *bot) walk(ctx context.Context, rate float64) error {
	every := time.Duration(float64(time.Second) / rate)
	timer := time.NewTimer(rand.N(every))
	defer timer.Stop()
	for angle := 2 * math.Pi * rand.Float64(); ; timer.Reset(every/2 + rand.N(every)) {
		select {
		case <-ctx.Done():
			return b.leave()
		case <-b.client.Done():
			return b.client.Err()
		case <-timer.C:
		}
		b.mu.Lock()
		if b.cornered {
			angle = 2 * math.Pi * rand.Float64()
		} else if rand.Float64() < 1/(turnEvery*rate) {
			angle += rand.NormFloat64() / 4
		}
		glance, sent := float32(angle+rand.NormFloat64()/4), time.Now() // So every input changes what is seen.
		sequence, err := b.client.Input("Walk", heading{math.Cos(angle), math.Sin(angle), glance})
		if err == nil {
			b.unseen = append(b.unseen, input{sequence, sent})
		}
		b.mu.Unlock()
	}
}

func (b *bot) leave() error {
	waiting := func() bool {
		b.mu.Lock()
		defer b.mu.Unlock()
		return len(b.unseen) > 0
	}
	for deadline := time.Now().Add(lastLook); waiting() && time.Now().Before(deadline); {
		time.Sleep(50 * time.Millisecond)
	}
	b.mu.Lock()
	b.leaving = true
	b.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	return b.client.Leave(ctx)
}

// steadyLatencies returns those from when all the bots were in, and how long each unseen input had waited by the end.
func (b *bot) steadyLatencies(end time.Time) []time.Duration {
	if !b.steady {
		return nil
	}
	latencies := slices.Clone(b.latencies[b.early:])
	for _, in := range b.unseen {
		latencies = append(latencies, end.Sub(in.sent))
	}
	return latencies
}

func (b *bot) see(v *client.View) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for len(b.unseen) > 0 && b.unseen[0].sequence <= v.Applied {
		b.latencies, b.unseen = append(b.latencies, time.Since(b.unseen[0].sent)), b.unseen[1:]
	}
	self := v.Player()
	if self == nil && b.visible && !b.leaving {
		b.flickers++
	}
	if b.visible = self != nil; !b.visible {
		return
	}
	width := float64(v.World.RegionWidth)
	now := place{v.World.Name, math.Floor(self.X / width), math.Floor(self.Z / width)}
	if b.place != now && b.place != (place{}) {
		b.crossings++
	}
	atEdge := func(x float64, low, high int64) bool { return min(x-float64(low), float64(high)-x) < 0.1 }
	edge := v.World.Bounds
	b.place, b.cornered = now, edge != nil && !v.World.Wrap &&
		(atEdge(self.X, edge.MinX, edge.MaxX) || atEdge(self.Z, edge.MinZ, edge.MaxZ))
}
