package actors

import (
	"cmp"
	"context"
	"sync"

	"github.com/worldmesh/worldmesh/internal/base/waiting"
	"github.com/worldmesh/worldmesh/internal/node/pause"
	"github.com/worldmesh/worldmesh/shard"
)

// holder drives a [pause.Hold] against storage and the other nodes.
type holder struct {
	world *hostedWorld
	hold  *pause.Hold
	// storing keeps a renewal apart from the storing of a stage.
	storing sync.Mutex
}

// hold pauses a world with callers' writes held back, brings it to rest, and runs use. If brief is set, a world that
// was running runs again afterwards, even if this node dies.
func (w *hostedWorld) hold(ctx context.Context, brief bool, use func(*holder) error) error {
	h := &holder{world: w, hold: pause.NewHold(shard.HoldOrders, brief)}
	renewing, stop := context.WithCancel(w.life)
	defer stop()
	go func() {
		for waiting.Sleep(renewing, pause.RenewEvery) {
			h.storing.Lock()
			_, _ = w.clock.change(renewing, h.hold.Renew) // If the hold lapses, its release reports that.
			h.storing.Unlock()
		}
	}()
	err := h.settle(ctx)
	if err == nil {
		err = use(h)
	}
	if h.hold.Release() {
		releasing, cancel := context.WithTimeout(w.life, pause.HoldLife)
		defer cancel()
		err = cmp.Or(err, retriable(h.store(releasing)))
		w.spreadClock(releasing)
	}
	return err
}

// settle does what the hold asks until it is done.
func (h *holder) settle(ctx context.Context) error {
	for r := (retry{}); ; {
		var err error
		switch h.hold.Next() {
		case pause.Done:
			return nil
		case pause.Store:
			if err = h.store(ctx); err == nil {
				r = retry{}
			}
		case pause.Poll:
			err = h.poll(ctx)
		}
		if err != nil && (!pause.Temporary(err) || !r.again(ctx, h.world.life)) {
			return retriable(err)
		}
	}
}

func (h *holder) store(ctx context.Context) error {
	h.storing.Lock()
	defer h.storing.Unlock()
	clock, err := h.world.clock.change(ctx, h.hold.Edit)
	if err == nil {
		h.hold.Stored(clock)
	}
	return err
}

func (h *holder) poll(ctx context.Context) error {
	w := h.world
	stored, err := w.store.catalog.Standings(ctx, w.ID(), w.clock.get().Tick)
	if err != nil {
		return err
	}
	running := w.spreadClock(ctx)
	unsettled, err := h.hold.Polled(w.clock.get(), stored, running, w.clock.now())
	for _, key := range unsettled {
		if _, planned := w.peers.members.View().Owner(key); !planned {
			w.peers.members.Want(key)
		}
	}
	return err
}
