package actors

import (
	"cmp"
	"context"
	"encoding/json"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/worldmesh/worldmesh/internal/base/waiting"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
)

// This file tells every node of an export, so that its regions keep their logs until those are copied. A node that
// misses the word costs the export another attempt, and cannot make it wrong.

const (
	// noticeLife is how long a node goes on counting an export whose own node has died. That repeats the notice after
	// each noticeEvery.
	noticeLife  = 10 * time.Second
	noticeEvery = time.Second
)

// exportNotice says that an export of a world is in progress, or has ended.
type exportNotice struct {
	ID    uint64
	World string
	Ended bool `json:",omitempty"`
}

// exporting is the exports that a node has heard of. The zero value has none.
type exporting struct {
	mu sync.Mutex
	// until has when each lapses. The notice of an end is kept too, since that of the start may come again after it.
	until map[exportNotice]time.Time
}

func (e *exporting) note(notice exportNotice) (_ struct{}) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.until == nil {
		e.until = map[exportNotice]time.Time{}
	}
	e.until[notice] = time.Now().Add(noticeLife)
	if _, ended := e.until[exportNotice{notice.ID, notice.World, true}]; ended {
		delete(e.until, exportNotice{notice.ID, notice.World, false})
	}
	return
}

// count is [shard.Config.Exports].
func (e *exporting) count(world string) (exports int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	now := time.Now()
	for notice, until := range e.until {
		if now.After(until) {
			delete(e.until, notice)
		} else if !notice.Ended && (notice.World == world || world == "") {
			exports++
		}
	}
	return exports
}

// beginExport returns once the nodes that answer have the notice, and repeats that until end is called.
func (w *hostedWorld) beginExport(ctx context.Context) (_ exportNotice, end func()) {
	notice := exportNotice{ID: rand.Uint64(), World: w.ID()}
	tell := func(notice exportNotice) {
		for range poll[struct{}](w.life, w.peers, noticeEvery, methodExporting, notice) {
		}
	}
	tell(notice)
	ctx, end = joinContexts(ctx, w.life)
	go func() {
		for waiting.Sleep(ctx, noticeEvery) {
			tell(notice)
		}
		tell(exportNotice{notice.ID, notice.World, true})
	}()
	return notice, end
}

// saveAllCall has the notice again, for a node that missed it.
type saveAllCall struct {
	Notice exportNotice
	Above  uint64
}

// saveAll is [past.Live.SaveAll].
func (w *hostedWorld) saveAll(ctx context.Context, notice exportNotice, key region.Key, above uint64) (uint64, error) {
	ctx, cancel := context.WithTimeout(ctx, stepLimit)
	defer cancel()
	body, _ := json.Marshal(saveAllCall{notice, above}) // It is plain data.
	outcome := w.peers.callRegion(ctx, methodSaveAll, key, body)
	r := wire.Reader{Rest: outcome.Body}
	stamp := r.Uint()
	return stamp, cmp.Or(outcome.Err(), r.Err)
}

// answerSaveAll is a region's end of that.
func (h *host) answerSaveAll(body []byte, respond func(shard.Outcome)) {
	var call saveAllCall
	if err := json.Unmarshal(body, &call); err != nil {
		respond(shard.NewOutcome(h.key, nil, err))
		return
	}
	h.offer(request{func(r *shard.Region, ticket shard.Ticket) {
		h.exporting.note(call.Notice)
		r.Hear(call.Above)
		r.SaveAll(ticket)
	}, func(outcome shard.Outcome) {
		if outcome.Cause == 0 { // Only the region itself gives such an outcome, in its actor.
			var stamp wire.Writer
			stamp.Uint(h.region.Stamp())
			outcome.Body = stamp
		}
		respond(outcome)
	}}, len(body))
}
