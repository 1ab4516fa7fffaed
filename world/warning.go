package world

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
)

// warnings tells a game's author of things that are allowed, but are likely to be mistakes. Unlike a fault, a warning
// fails nothing. It is given once for the whole game, however many regions meet it.
type warnings struct {
	given sync.Map // by topic
	sink  atomic.Pointer[func(string)]
}

// onWarning has sink called with the warnings about the game's definition, and with each later one, from any goroutine.
func (g *Game) onWarning(sink func(string)) {
	g.warnings.sink.Store(&sink)
	g.warnOfOptionsAsKeys()
}

var tagOption = regexp.MustCompile(`^((min|max|above|below|formerly)=.*|required|nonnull|nonempty)$`)

// warnOfOptionsAsKeys finds a tag such as codec:"min=0". It cannot be refused, since data may be stored under that key.
func (g *Game) warnOfOptionsAsKeys() {
	schemas := g.dataSchemas()
	for plugin, schema := range g.settingsSchemas() {
		schemas["settings "+plugin] = schema
	}
	for _, owner := range slices.Sorted(maps.Keys(schemas)) {
		keys := map[string]bool{}
		gatherKeys(keys, schemas[owner])
		for _, key := range slices.Sorted(maps.Keys(keys)) {
			if tagOption.MatchString(key) {
				g.warn("key "+key, func() string {
					return fmt.Sprintf("%s has a field with the key %q; an option goes after a comma, as in codec:%q",
						owner, key, ","+key)
				})
			}
		}
	}
}

// warn gives a warning, unless there has been one on its topic.
func (g *Game) warn(topic string, describe func() string) {
	if sink := g.warnings.sink.Load(); sink != nil {
		if _, given := g.warnings.given.LoadOrStore(topic, struct{}{}); !given {
			(*sink)(describe())
		}
	}
}
