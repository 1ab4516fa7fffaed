package gateway

import (
	"maps"
	"sync"

	"golang.org/x/time/rate"

	"github.com/worldmesh/worldmesh/ecs"
)

// allowances limits the rate of each player's durable sends, commands and chat. It goes by player and not by
// connection, so that logging in again earns no new burst.
type allowances struct {
	mu       sync.Mutex
	limiters map[ecs.Ref]*rate.Limiter
	// tidyAt is the number of limiters at which those that have filled up again are forgotten.
	tidyAt int
}

// spend reports whether a player may send one more now.
func (a *allowances) spend(player ecs.Ref) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.limiters[player] == nil {
		if len(a.limiters) >= a.tidyAt {
			maps.DeleteFunc(a.limiters, func(_ ecs.Ref, l *rate.Limiter) bool { return l.Tokens() >= maxSends })
			a.tidyAt = 2*len(a.limiters) + 64
		}
		a.limiters[player] = rate.NewLimiter(sendRate, maxSends)
	}
	return a.limiters[player].Allow()
}
