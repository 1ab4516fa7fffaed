package gateway

import "time"

const (
	// A connection gets a frame every frameEvery, or half as often on a node with more than manyViewers.
	frameEvery  = 50 * time.Millisecond
	manyViewers = 250
	// Players' frames are spread over the beats between, so that an input never queues behind a frame for everybody.
	beatEvery = 4 * time.Millisecond
	// A late beat catches up by beatFrames frames or by maxStep of time, whichever is more.
	beatFrames = 60
	maxStep    = 6 * time.Millisecond
	// maxSlowdown is how many times further apart frames may be on a node that is short of processor time.
	maxSlowdown = 3
)

// schedule says whose frames are due. It falls behind the real time while beats come late, so that a busy node makes
// fewer frames, and not longer bursts of them that would make it later still.
type schedule struct{ reached time.Duration }

// frameInterval is the time between a connection's frames, on a node with so many players.
func frameInterval(players int) time.Duration {
	if players > manyViewers {
		return 2 * frameEvery
	}
	return frameEvery
}

// advance returns the phases that are due at a beat, some time after the last one.
func (s *schedule) advance(elapsed time.Duration, players int) arc {
	last, every := s.reached, frameInterval(players)
	most := max(maxStep, every*beatFrames/time.Duration(max(players, 1)), elapsed/maxSlowdown)
	s.reached += min(elapsed, most)
	return arcOf(every, last, s.reached)
}

// phase is a fraction of a period, in 65,536ths. It spreads what is done once a period over the whole of it.
type phase uint16

// phaseOf spreads consecutive ids evenly, by steps of the golden ratio.
func phaseOf(id uint64) phase { return phase(id * 0x9e3779b97f4a7c15 >> 48) }

// arc is the phases that come round in some stretch of time.
type arc struct {
	start  phase
	length int64
}

func arcOf(period, from, to time.Duration) arc {
	steps := func(t time.Duration) int64 { return int64(t/period<<16 + t%period<<16/period) }
	return arc{phase(steps(from)), steps(to) - steps(from)}
}

func (a arc) has(p phase) bool { return int64(p-a.start) < a.length }
