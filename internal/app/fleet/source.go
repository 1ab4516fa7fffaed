package fleet

import (
	"context"
	"errors"
	"iter"

	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/node/archive"
	"github.com/worldmesh/worldmesh/internal/node/rewind"
	"github.com/worldmesh/worldmesh/internal/node/worldrecord"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

// source is an archive as a [rewind.Archive]. One goroutine at a time may use it.
type source struct {
	archive.Archive
	// storage is nil unless an attempt is being made.
	storage cluster.Storage
	// state is that of the last instant to be read.
	state *archive.State
}

func (s *source) config(game *world.Game) rewind.Config {
	return rewind.Config{Archive: s, Game: game, EditClock: worldrecord.EditClock}
}

// id returns what tells the archive from any other.
func (s *source) id(ctx context.Context) (string, error) {
	history, err := s.History(ctx)
	if err != nil {
		return "", err
	}
	return history.Archive, nil
}

func (s *source) at(ctx context.Context, stamp uint64) (_ *archive.State, err error) {
	if s.state == nil || s.state.Stamp() != stamp {
		s.state, err = s.At(ctx, stamp)
	}
	return s.state, err
}

func (s *source) Records(ctx context.Context, at uint64) (map[string][]byte, error) {
	state, err := s.at(ctx, at)
	if err != nil {
		return nil, lost(err)
	}
	records, err := state.Records(ctx)
	return records, lost(err)
}

// lost marks an error of the archive that another try would not mend.
func lost(err error) error {
	if refusal, ok := errors.AsType[*wire.Refusal](err); ok && refusal.Cause != wire.Unavailable {
		return &wire.Refusal{Cause: refusal.Cause, Detail: refusal.Detail, Err: errors.Join(rewind.ErrLost, refusal.Err)}
	}
	return err
}

func (s *source) Regions(ctx context.Context, at uint64) iter.Seq2[rewind.Log, error] {
	return func(yield func(rewind.Log, error) bool) {
		state, err := s.at(ctx, at)
		if err != nil {
			yield(rewind.Log{}, lost(err))
			return
		}
		for log, err := range state.Regions(ctx) {
			if !yield(rewind.Log(log), lost(err)) || err != nil {
				return
			}
		}
	}
}

func (s *source) Seal(ctx context.Context, timeline, least uint64) (uint64, error) {
	return s.Archive.Seal(ctx, s.storage, timeline, least)
}

func (s *source) Inherit(ctx context.Context) error { return s.Archive.Inherit(ctx, s.storage) }
