package actors

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/base/waiting"
	"github.com/worldmesh/worldmesh/internal/node/catalog"
	"github.com/worldmesh/worldmesh/internal/node/worldrecord"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/table"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// finalErrors are those that no repeat would mend.
var finalErrors = []error{
	cluster.ErrFenced, cluster.ErrWentBack, cluster.ErrHalted, cluster.ErrDamaged, worldrecord.ErrDisagrees,
	catalog.ErrTaken, catalog.ErrDamaged, table.ErrHidden,
}

// store is a node's storage, with what the node does when that fails.
type store struct {
	cluster.Storage
	// catalog is set as the node starts, before any region is taken.
	catalog catalog.Catalog

	life      *lifetime
	log       *slog.Logger
	telemetry *telemetry
	node      string
	outage    *Outage
	// generation is storage's, as this node last saw it.
	generation atomic.Uint64
}

// insist repeats a storage operation until it succeeds, storage refuses it for good, or the node ends.
func (s *store) insist(what string, operation func() error) error {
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
		if s.trouble(what, err); !waiting.Sleep(s.life, pause) {
			return err
		}
	}
}

// halt acts on proof that storage has lost commits.
func (s *store) halt(proof string) {
	s.log.Error("storage has lost acknowledged writes", "proof", proof)
	_ = s.insist("halting storage", func() error { return s.Halt(s.life, proof) }) // insist logs it.
}

// trouble reports a failure of storage. Every region meets the same one, so few are logged.
func (s *store) trouble(what string, err error) {
	if s.life.Err() == nil && !errors.Is(err, cluster.ErrRewound) { // A rewind is no failure, and soon ends the node.
		s.outage.note(s.node, err)
		s.telemetry.storageErrors.Add(context.Background(), 1)
		s.telemetry.complaints.Do(func() { s.log.Error("storage failed", "while", what, "error", err) })
	}
}

// readGeneration learns storage's generation before any region is taken. Even one that is not stored has it.
func (s *store) readGeneration() error {
	log, err := s.Read(s.life, region.Key{})
	s.generation.Store(log.Fence.Generation)
	return err
}
