package gateway

import (
	"testing"
	"time"
)

func TestFramesAreSpreadOverBeatsAndSlowDownWithinALimit(t *testing.T) {
	const players, span = 1000, 6 * time.Second
	for _, c := range []struct {
		beat, every time.Duration
		// largest is the most players that one beat may serve.
		largest int
	}{
		{beatEvery, frameTime, 55}, {2 * beatEvery, frameTime, 105}, {4 * beatEvery, 2 * frameTime, 105},
		{12 * beatEvery, maxSlowdown * frameTime, 205}, {time.Second, time.Second, players},
	} {
		var s schedule
		var frames [players]time.Duration
		for range span / c.beat {
			due, served := s.advance(c.beat, frameTime), 0
			for id := range frames {
				if due.has(phaseOf(uint64(id))) {
					frames[id]++
					served++
				}
			}
			if served > c.largest {
				t.Fatalf("with a beat every %v, one served %d players", c.beat, served)
			}
		}
		for id, count := range frames {
			if count != span/c.every {
				t.Fatalf("with a beat every %v, player %d got %d frames, want %d", c.beat, id, count, span/c.every)
			}
		}
	}
}
