package fleet

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/base/steady"
	"github.com/worldmesh/worldmesh/internal/base/waiting"
	"github.com/worldmesh/worldmesh/internal/node/archive"
	"github.com/worldmesh/worldmesh/internal/node/rewind"
	"github.com/worldmesh/worldmesh/internal/table"
	"github.com/worldmesh/worldmesh/internal/timeline"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

const (
	// Whoever is making an attempt shows that every pulseEvery. Another takes over after firstPatience with no sign, and
	// waits twice as long each time, up to lastPatience, so that slow processes do not undo each other's work for ever.
	pulseEvery    = 250 * time.Millisecond
	firstPatience = 3 * time.Second
	lastPatience  = time.Minute
	// The steps in flight are bounded in number and in bytes.
	maxSteps, maxStepBytes = 2048, 16 << 20
)

// finisher sees a rewind through: it waits while another process is at work on it, and otherwise makes an attempt.
type finisher struct {
	storage rewindStorage
	// archive is nil if this process has no archive.
	archive *source
	game    *world.Game
	log     *slog.Logger
	// mine reports whether no other process can be expected to begin on a rewind.
	mine       func(rewind.Intention) bool
	complaints rate.Sometimes
}

// rewindStorage is a store as a [rewind.Storage].
type rewindStorage struct {
	cluster.Storage
	table.Store
}

func (s rewindStorage) Heads(ctx context.Context) ([]rewind.Head, error) {
	infos, err := s.List(ctx)
	heads := make([]rewind.Head, len(infos))
	for i, info := range infos {
		heads[i] = rewind.Head{Timeline: info.Fence.Timeline, Stamp: info.Stamp}
	}
	return heads, err
}

func newFinisher(config *Config, storage rewindStorage, from *source, mine func(rewind.Intention) bool) *finisher {
	if from != nil {
		from.storage = storage.Storage
	}
	fin := &finisher{storage: storage, archive: from, game: config.Node.Game, log: config.Node.Log, mine: mine}
	fin.complaints.Interval = 5 * time.Second
	return fin
}

// errCannotFinish is within the errors that no further attempt by this process would mend.
var errCannotFinish = errors.New("storage is in the middle of a rewind or a restore that this process cannot finish")

// finish returns the store's status once it is open.
func (fin *finisher) finish(ctx context.Context) (timeline.Status, error) {
	var pulse []byte
	for quiet, patience, tried := time.Now(), firstPatience, false; ; {
		status, err := fin.storage.Timeline(ctx)
		if err == nil && status.Intention == nil || errors.Is(err, cluster.ErrDamaged) {
			return status, err
		}
		latest, unread := fin.storage.Get(ctx, rewind.PulseRecord)
		if err = cmp.Or(err, unread); err != nil || !bytes.Equal(latest, pulse) {
			pulse, quiet = latest, time.Now()
		}
		intention, _ := rewind.Decode(status.Intention) // An attempt reports that it is damaged.
		if err == nil && (!tried && fin.mine(intention) || time.Since(quiet) > patience) {
			if err = fin.attempt(ctx, status); err == nil {
				continue
			}
			if tried {
				patience = min(2*patience, lastPatience)
			}
			quiet, tried = time.Now(), true
		}
		if intention.Restore && errors.Is(err, rewind.ErrLost) { // A restore has no former state to fall back on.
			err = fmt.Errorf("%w: %w; run restore again, to another instant", errCannotFinish, err)
		}
		if errors.Is(err, errCannotFinish) {
			return status, err
		}
		if fin.complain(ctx, err); !waiting.Sleep(ctx, lookEvery/2) {
			return status, context.Cause(ctx)
		}
	}
}

func (fin *finisher) complain(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil && !errors.Is(err, cluster.ErrRewound) {
		fin.complaints.Do(func() { fin.log.Error("storage cannot be opened yet, or its rewind is held up", "error", err) })
	}
}

func (fin *finisher) attempt(ctx context.Context, found timeline.Status) error {
	if err := fin.qualify(ctx, found); err != nil {
		return err
	}
	now, err := fin.now(ctx)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		for waiting.Sleep(ctx, pulseEvery) {
			_ = rewind.Put(ctx, fin.storage, rewind.PulseRecord, []byte(rand.Text())) // A step reports what is wrong.
		}
	}()
	config, start := fin.archive.config(fin.game), time.Now()
	config.Storage = fin.storage
	for _, stage := range rewind.NewAttempt(config, found, now).Stages(ctx) {
		if err := fin.take(ctx, stage); err != nil {
			return err
		}
	}
	fin.log.Info("storage has been rewritten from the archive", "took", time.Since(start).Round(time.Millisecond).String())
	return nil
}

// qualify fails unless this process has the archive that a rewind needs.
func (fin *finisher) qualify(ctx context.Context, found timeline.Status) error {
	intention, err := rewind.Decode(found.Intention)
	if err != nil {
		return fmt.Errorf("%w: %w", errCannotFinish, err)
	}
	advice := "start a node with the --archive that the cluster had"
	if intention.Restore {
		advice = "run restore again"
	}
	id := ""
	if fin.archive != nil {
		id, err = fin.archive.id(ctx)
	}
	if refusal, ok := errors.AsType[*wire.Refusal](err); err != nil && (!ok || refusal.Cause == wire.Unavailable) {
		return err
	}
	if err == nil && id != intention.Archive {
		err = errors.New("it has not been given the archive")
	}
	if err != nil {
		return fmt.Errorf("%w, to %s: %w; %s", errCannotFinish, archive.Format(intention.To), err, advice)
	}
	return nil
}

// now returns the cluster's time, as the next node to start will take it to be.
func (fin *finisher) now(ctx context.Context) (time.Time, error) {
	stored, err := fin.storage.Get(ctx, steady.MarkRecord)
	if mark := (steady.Mark{}); json.Unmarshal(stored, &mark) == nil {
		return mark.Resume(time.Now()), nil
	}
	return time.Now(), err
}

func (fin *finisher) take(ctx context.Context, stage rewind.Stage) error {
	steps, ctx := errgroup.WithContext(ctx)
	flight := semaphore.NewWeighted(maxStepBytes)
	for step := range stage {
		weight := int64(min(max(step.Bytes, maxStepBytes/maxSteps), maxStepBytes/8))
		if err := flight.Acquire(ctx, weight); err != nil {
			return cmp.Or(steps.Wait(), err)
		}
		steps.Go(func() error {
			defer flight.Release(weight)
			return fin.insist(ctx, step)
		})
	}
	return steps.Wait()
}

func (fin *finisher) insist(ctx context.Context, step rewind.Step) error {
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		err := step.Do(ctx)
		switch {
		case errors.Is(err, cluster.ErrHalted):
			return fmt.Errorf("%w: %w", errCannotFinish, err)
		case err == nil, errors.Is(err, rewind.ErrSpoilt), errors.Is(err, cluster.ErrRewound):
			return err
		}
		if fin.complain(ctx, err); !waiting.Sleep(ctx, pause) {
			return context.Cause(ctx)
		}
	}
}
