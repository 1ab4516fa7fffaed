package main

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"time"
)

type (
	position struct{ X, Y float64 }
	velocity struct{ X, Y float64 }
	health   struct{ Value, Max float32 }
)

// A contender makes a store of len(order) entities. The i-th has position{i, 0} and velocity{1, 2}.
type contender struct {
	name string
	make func(order []int) store
}

// A store is one pass of each work over all of its entities. A work that it cannot do is nil.
type store struct {
	// iterate adds each velocity to its position.
	iterate func()
	// get reads each position by its entity's handle, in the shuffled order, and returns the sum of X.
	get func() float64
	// createAndRemove makes as many entities again, one at a time, with both components, and then removes them.
	createAndRemove func()
	// addAndRemove gives each entity a health, and then takes each away.
	addAndRemove func()
}

type work struct {
	name string
	pass func(store) func()
}

var works = []work{
	{"iterate two components", func(s store) func() { return s.iterate }},
	{"random get", func(s store) func() { return func() { s.get() } }},
	{"create and remove", func(s store) func() { return s.createAndRemove }},
	{"add and remove a component", func(s store) func() { return s.addAndRemove }},
}

// measure returns each contender's time for one entity, or 0 if it cannot do the work. The contenders take turns, and
// each one's fastest pass counts, so that a busy machine harms none more than another. All must end in the same state.
func measure(w work, contenders []contender, entities, passes int) ([]float64, error) {
	const passesInTurn = 5
	order := rand.New(rand.NewPCG(1, 2)).Perm(entities)
	stores, best := make([]store, len(contenders)), make([]float64, len(contenders))
	for i, c := range contenders {
		stores[i] = c.make(order)
	}
	for done := 0; done < passes; done += passesInTurn {
		runtime.GC()
		for i, s := range stores {
			if pass := w.pass(s); pass != nil {
				ns := float64(fastest(pass, min(passesInTurn, passes-done))) / float64(entities)
				if best[i] == 0 || ns < best[i] {
					best[i] = ns
				}
			}
		}
	}
	for i, s := range stores {
		if got, want := s.get(), stores[0].get(); got != want {
			return nil, fmt.Errorf("%s: %s ends with positions that sum to %v, not %v",
				w.name, contenders[i].name, got, want)
		}
	}
	return best, nil
}

func fastest(pass func(), n int) time.Duration {
	best := time.Hour
	for range n {
		start := time.Now()
		pass()
		best = min(best, time.Since(start))
	}
	return max(best, 1)
}

// shuffled returns the handles in the given order, so that a pass reads them in sequence.
func shuffled[T any](handles []T, order []int) []T {
	out := make([]T, len(order))
	for i, j := range order {
		out[i] = handles[j]
	}
	return out
}
