package actors

import (
	"bytes"
	"context"
	"crypto/rand"
	"time"

	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/base/waiting"
	"github.com/worldmesh/worldmesh/internal/node/worldrecord"
)

const (
	// A node that has stored leadAfter regions of a world goes on only if it has the lead. It renews that every
	// leadEvery, and another takes over once it has not for leadLife.
	leadAfter = 256
	leadEvery = 250 * time.Millisecond
	leadLife  = 3 * time.Second
)

// populatingLead lets one of the nodes that start together populate a wide world, while the others wait. That only
// saves storage the work: it is safe for any number of them to populate it at once.
type populatingLead struct {
	storage cluster.Storage
	world   string
	// held is what this node last wrote in the lead's record, and renewed when.
	held    []byte
	renewed time.Time
}

func (l *populatingLead) name() string { return "populating/" + l.world }

// await returns once this node has the lead, or another has finished the world.
func (l *populatingLead) await(ctx context.Context) (finished bool, err error) {
	if time.Since(l.renewed) < leadEvery {
		return false, nil
	}
	for seen, since := l.held, time.Now(); ; waiting.Sleep(ctx, leadEvery/2) {
		record, err := worldrecord.Read(ctx, l.storage, l.world)
		if err != nil || record != nil && record.Populated {
			return err == nil, err
		}
		stored, err := l.storage.Get(ctx, l.name())
		if err != nil {
			return false, err
		}
		if !bytes.Equal(stored, seen) {
			seen, since = stored, time.Now()
		}
		if stored != nil && !bytes.Equal(stored, l.held) && time.Since(since) < leadLife {
			continue
		}
		next := []byte(rand.Text())
		if swapped, err := l.storage.Swap(ctx, l.name(), stored, next); err != nil || swapped {
			l.held, l.renewed = next, time.Now()
			return false, err
		}
	}
}

// end gives up the lead, if this node has it. If that fails, the lead lapses.
func (l *populatingLead) end(ctx context.Context) {
	if l.held != nil {
		_, _ = l.storage.Swap(ctx, l.name(), l.held, nil)
	}
}
