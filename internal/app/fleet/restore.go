package fleet

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/worldmesh/worldmesh/internal/node/archive"
	"github.com/worldmesh/worldmesh/internal/node/rewind"
	"github.com/worldmesh/worldmesh/internal/node/worldrecord"
)

// ErrNotEmpty reports storage that [Restore] would overwrite.
var ErrNotEmpty = errors.New("the storage is not empty")

// Restore fills empty storage, at the Data or Redis of a config, with the state that an archive has of an instant. That
// may be [archive.Latest], and is returned. Storage in which a restore was interrupted counts as empty.
func Restore(ctx context.Context, config Config, from archive.Archive, at uint64) (uint64, rewind.Summary, error) {
	kept := &source{Archive: from}
	state, err := kept.at(ctx, at)
	if err != nil {
		return 0, rewind.Summary{}, err
	}
	intention := rewind.Intention{ID: rand.Text(), To: state.Stamp(), Restore: true}
	summary, err := rewind.Summarize(ctx, kept.config(config.Node.Game), intention.To)
	if err == nil {
		intention.Archive, err = kept.id(ctx)
	}
	if err == nil {
		err = restore(ctx, &config, kept, intention)
	}
	return intention.To, summary, err
}

func restore(ctx context.Context, config *Config, kept *source, intention rewind.Intention) error {
	storage, err := config.open(ctx)
	if err != nil {
		return err
	}
	defer storage.Close()
	status, err := storage.Timeline(ctx)
	if err != nil {
		return err
	}
	switch pending, _ := rewind.Decode(status.Intention); {
	case status.Intention == nil:
		err = requireEmpty(ctx, storage)
	case pending.Restore:
		err = storage.Claim(ctx, status.Timeline, status.Timeline+2)
	default:
		err = fmt.Errorf("%w: it is in the middle of a rewind, which any node of its cluster finishes", ErrNotEmpty)
	}
	if err == nil {
		err = storage.Intend(ctx, intention.Encode())
	}
	if err == nil {
		_, err = newFinisher(config, storage, kept, func(rewind.Intention) bool { return true }).finish(ctx)
	}
	if err != nil {
		return err
	}
	done, err := lastRewind(ctx, storage.Storage)
	if err == nil && done.ID != intention.ID {
		err = errors.New("another restore has filled the storage meanwhile")
	}
	return err
}

// requireEmpty fails if storage has a populated world. Anything less was left by nodes in the moment before they saw
// that storage had been lost, or by a first start that did not finish.
func requireEmpty(ctx context.Context, storage rewindStorage) error {
	names, err := worldrecord.Names(ctx, storage)
	if err != nil {
		return err
	}
	for _, name := range names {
		if record, err := worldrecord.Read(ctx, storage, name); err != nil {
			return err
		} else if record != nil && record.Populated {
			return fmt.Errorf("%w: it has the world %q; restore into another place, or use rewind on its cluster",
				ErrNotEmpty, name)
		}
	}
	return nil
}
