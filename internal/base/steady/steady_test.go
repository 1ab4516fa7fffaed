package steady_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/internal/base/steady"
)

var epoch = time.Unix(1<<30, 0)

// machine has a wall clock that is wrong by some amount, and a node's clock.
type machine struct {
	steady.Clock
	wrong time.Duration
}

func (m *machine) reading(uptime time.Duration) steady.Reading {
	return steady.Reading{Wall: epoch.Add(uptime + m.wrong), Uptime: uptime}
}

func newMachine() *machine {
	m := &machine{}
	m.Clock = steady.New(epoch, m.reading(0))
	return m
}

func TestJumpsOnAnyNodesAreReportedAndMoveNobodysTime(t *testing.T) {
	const step, exchangeEvery, delay = 100 * time.Millisecond, 5, time.Millisecond
	sizes := []time.Duration{steady.MinJump, time.Second, time.Hour, 10 * 365 * 24 * time.Hour}
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		nodes := []*machine{newMachine(), newMachine(), newMachine()}
		shown := []time.Time{epoch, epoch, epoch}
		for round := 1; round <= 1000; round++ {
			uptime := time.Duration(round) * step
			jump, all := sizes[random.IntN(len(sizes))]*time.Duration(1-2*random.IntN(2)), random.IntN(100) == 0
			for i, m := range nodes {
				var want time.Duration
				if all || random.IntN(100) == 0 {
					want = jump
				} else if random.IntN(20) == 0 { // It is put right.
					want = -m.wrong
				}
				m.wrong += want
				if got := m.Observe(m.reading(uptime)); got != want {
					t.Fatalf("seed %d: a jump of %v was reported as %v", seed, want, got)
				}
				if round%exchangeEvery == 0 {
					nodes[0].Observe(nodes[0].reading(uptime))
					nodes[0].CatchUp(m.At(uptime).Add(-delay))
					m.CatchUp(nodes[0].At(uptime).Add(-delay))
				}
				now := m.At(uptime)
				if passed := now.Sub(shown[i]); (passed - step).Abs() > 5*time.Millisecond {
					t.Fatalf("seed %d: %v passed in %v", seed, passed, step)
				}
				if apart := now.Sub(nodes[0].At(uptime)); apart.Abs() > 5*time.Millisecond {
					t.Fatalf("seed %d: two nodes are %v apart", seed, apart)
				}
				if off := now.Sub(epoch) - uptime; off.Abs() > uptime/1000 {
					t.Fatalf("seed %d: after %v the time is out by %v", seed, uptime, off)
				}
				shown[i] = now
			}
		}
	}
}

func TestClockComesLevelWithTheWallBySmallSteps(t *testing.T) {
	for _, wrong := range []time.Duration{-time.Second, time.Millisecond, time.Second} {
		m := newMachine()
		m.wrong = wrong
		end := 1001 * time.Second
		for uptime := time.Duration(0); uptime <= end; uptime += time.Second {
			m.Observe(m.reading(uptime))
		}
		if off := m.At(end).Sub(m.reading(end).Wall); off != 0 {
			t.Errorf("a wall clock that moved by %v is still %v away", wrong, off)
		}
	}
}

func TestNextRunNeverStartsBeforeTheLastEnded(t *testing.T) {
	const stop = time.Minute
	for name, c := range map[string]struct{ during, after, want time.Duration }{
		"no jump":                           {0, 0, stop},
		"set back between runs":             {0, -time.Hour, steady.MarkEvery},
		"set back while running":            {-time.Hour, -time.Hour, stop},
		"set forward while running":         {time.Hour, time.Hour, stop},
		"set back, and right between runs":  {-time.Hour, 0, stop},
		"forward, and right between runs":   {time.Hour, 0, stop},
		"set back twice":                    {-time.Hour, -2 * time.Hour, steady.MarkEvery},
		"set forward between runs, or long": {0, time.Hour, time.Hour + stop},
	} {
		m := newMachine()
		m.wrong = c.during
		m.Observe(m.reading(time.Second))
		mark := m.Mark()
		m.wrong = c.after
		if got := mark.Resume(m.reading(time.Second + stop).Wall).Sub(mark.Time); got != c.want {
			t.Errorf("%s: %v passed between the runs, not %v", name, got, c.want)
		}
	}
}
