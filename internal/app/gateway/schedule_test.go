package gateway

import (
	"testing"
	"time"
)

func TestFramesAreSpreadOverBeatsAndSlowDownWithinALimit(t *testing.T) {
	const span, ms = 18 * time.Second, time.Millisecond
	for _, c := range []struct {
		players     int
		beat, every time.Duration
		// largest is the most players that one beat may serve.
		largest int
	}{
		{1000, beatEvery, frameTime, 45}, {1000, 12 * ms, 2 * frameTime, 65},
		{1000, 60 * ms, maxSlowdown * frameTime, 205}, {1000, time.Second, time.Second, 1000},
		{manyViewers, 10 * ms, frameEvery, 55}, {10, frameEvery, frameEvery, 10},
	} {
		var s schedule
		frames := make([]time.Duration, c.players)
		for range span / c.beat {
			due, served := s.advance(c.beat, c.players), 0
			for id := range frames {
				if due.has(phaseOf(uint64(id))) {
					frames[id]++
					served++
				}
			}
			if served > c.largest {
				t.Fatalf("%+v: one beat served %d players", c, served)
			}
		}
		for id, count := range frames {
			if count != span/c.every {
				t.Fatalf("%+v: player %d got %d frames, want %d", c, id, count, span/c.every)
			}
		}
	}
}
