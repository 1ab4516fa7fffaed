package world

import (
	"sync"
	"sync/atomic"
)

// warnings tells a game's author of things that are allowed, but are likely to be mistakes. Unlike a fault, a warning
// fails nothing. It is given once for the whole game, however many regions meet it.
type warnings struct {
	given sync.Map // by topic
	sink  atomic.Pointer[func(string)]
}

// onWarning has sink called with each later warning, from any goroutine.
func (g *Game) onWarning(sink func(string)) { g.warnings.sink.Store(&sink) }

// warn gives a warning, unless there has been one on its topic.
func (g *Game) warn(topic string, describe func() string) {
	if sink := g.warnings.sink.Load(); sink != nil {
		if _, given := g.warnings.given.LoadOrStore(topic, struct{}{}); !given {
			(*sink)(describe())
		}
	}
}
