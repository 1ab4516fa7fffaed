package actors

import (
	"context"
	"errors"
	"time"

	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/node/worldrecord"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// finalErrors are those that no repeat would mend.
var finalErrors = []error{
	cluster.ErrFenced, cluster.ErrWentBack, cluster.ErrHalted, cluster.ErrDamaged, worldrecord.ErrDisagrees,
}

// insist repeats a storage operation until it succeeds, storage refuses it for good, or the node ends.
func (n *Node) insist(what string, operation func() error) error {
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		err := operation()
		if _, refused := errors.AsType[*wire.Refusal](err); err == nil || refused {
			return err
		}
		for _, final := range finalErrors {
			if errors.Is(err, final) {
				return err
			}
		}
		if n.trouble(what, err); !sleep(n.life, pause) {
			return err
		}
	}
}

// halt acts on proof that storage has lost commits.
func (n *Node) halt(proof string) {
	n.log.Error("storage has lost acknowledged writes", "proof", proof)
	_ = n.insist("halting storage", func() error { return n.config.Storage.Halt(n.life, proof) }) // insist logs it.
}

// trouble reports a failure of storage. Every region meets the same one, so few are logged.
func (n *Node) trouble(what string, err error) {
	if n.life.Err() == nil {
		n.config.Outage.note(n.Name(), err)
		n.meters.storageErrors.Add(context.Background(), 1)
		n.meters.complaints.Do(func() { n.log.Error("storage failed", "while", what, "error", err) })
	}
}
