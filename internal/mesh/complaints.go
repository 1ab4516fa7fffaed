package mesh

import (
	"log/slog"
	"sync"
	"time"
)

// A peer that is refused tries again several times a second, so each complaint is logged once in a period.
const (
	complaintPeriod = 30 * time.Second
	complaintLimit  = 100
)

type complaints struct {
	log *slog.Logger

	mu    sync.Mutex
	since time.Time
	made  map[[2]string]bool
}

func (c *complaints) warn(message, peer string, cause error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.since) > complaintPeriod {
		c.since, c.made = time.Now(), map[[2]string]bool{}
	}
	if key := [2]string{message, peer}; !c.made[key] && len(c.made) < complaintLimit {
		c.made[key] = true
		c.log.Warn(message, "peer", peer, "cause", cause)
	}
}
