package actors

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/base/waiting"
	"github.com/worldmesh/worldmesh/internal/node/bulk"
	"github.com/worldmesh/worldmesh/internal/node/worldrecord"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// This file stores an import, and ends it on its own node or on one that has taken it over.

// pageCalls is how many pages are stored or deleted at once.
const pageCalls = 4

// storePages stores a draft's contents, and returns the number of pages.
func (j *importJob) storePages(ctx context.Context, draft *bulk.Draft) (count int, err error) {
	group, live := errgroup.WithContext(ctx)
	group.SetLimit(pageCalls)
	for page, unread := range draft.Pages() {
		if unread != nil {
			err = wire.Refuse(wire.Failed, "%v", unread)
		}
		if err != nil || live.Err() != nil {
			break
		}
		name := j.pageName(count)
		count++
		group.Go(func() error {
			_, err := j.store.Swap(ctx, name, nil, page) // No other job has this name.
			return err
		})
	}
	if err = cmp.Or(group.Wait(), err, ctx.Err()); errors.Is(err, cluster.ErrFull) {
		j.makeRoom(count)
		err = wire.Refuse(wire.TooLarge, "there is no room for the import, and nothing was imported: %v", err)
	}
	return count, retriable(err)
}

// makeRoom deletes the pages of an import that has filled storage, which could not otherwise even record its end. It goes
// behind the archive's back, since that needs room too, and leaves it to forget to tell it.
func (j *importJob) makeRoom(pages int) {
	for n := range pages {
		j.dropped = append(j.dropped, j.pageName(n))
		_ = deleteRecord(j.life, j.unarchived, j.pageName(n)) // If it fails, forget tries again.
	}
}

// conclude finishes the import if it is committed, and otherwise gives it up. It keeps trying for as long as the node
// has the job. It calls report once, as soon as the outcome is certain, and then deletes the pages.
func (j *importJob) conclude(report func(committed bool, err error)) {
	defer func() { j.end(); <-j.turn }()
	var committed bool
	var lack string
	if !j.persist(func() (err error) {
		if committed, lack, err = j.carryOn(); err != nil {
			return err
		}
		return j.keepReceipt(committed, lack)
	}) {
		report(false, errImportGoesOn)
		return
	}
	if lack != "" {
		j.log.Error("an import has ended without a part of it", "world", j.world, "error", lack)
	}
	report(committed, partlyIn(lack))
	j.persist(j.forget)
}

// persist repeats a step until it succeeds, and reports false if the node loses the job first.
func (j *importJob) persist(step func() error) bool {
	for attempt := 1; ; attempt++ {
		err := step()
		if attempt%100 == 10 && err != nil {
			j.log.Error("an import is held up", "world", j.world, "error", err)
		}
		if err == nil || errors.Is(err, errImportLost) || !waiting.Sleep(j.ctx, 100*time.Millisecond) {
			return err == nil
		}
	}
}

// partlyIn returns the refusal for a [bulk.Outcome.Lack], or nil if there is none.
func partlyIn(lack string) error {
	if lack == "" {
		return nil
	}
	return wire.Refuse(wire.Failed, "storage is damaged, and only a part of the import is in: %s", lack)
}

// carryOn makes one try at ending the import.
func (j *importJob) carryOn() (committed bool, lack string, _ error) {
	w := j.worlds.get(j.world)
	if w == nil && j.worldGone(j.world) {
		_, err := j.tellHomes(j.ctx, wire.Thaw)
		return false, "", err
	} else if w == nil {
		return false, "", errImportLost
	}
	ctx, cancel := joinContexts(j.ctx, w.life)
	defer cancel()
	try, err := j.newTry(ctx, w)
	if err != nil {
		return false, "", err
	}
	steps := try.steps()
	if committed, err = steps.Conclude(); steps.Lack != nil {
		lack = steps.Lack.Error()
	}
	return committed, lack, err
}

// worldGone reports whether a world has been deleted.
func (im *importer) worldGone(world string) bool {
	record, err := worldrecord.Read(im.life, im.store, world)
	return err == nil && record.Stage() == worldrecord.Closed
}

// keepReceipt stores the outcome, for a repeat of the request.
func (j *importJob) keepReceipt(committed bool, lack string) (err error) {
	j.outwait(j.ctx)
	if record := j.current(); committed && record.Receipt != "" {
		record.Outcome.Lack = lack
		outcome, _ := json.Marshal(&record.Outcome) // It is plain data.
		_, err = j.store.Swap(j.ctx, receiptName(j.period(), record.Receipt), nil, outcome)
	}
	return err
}

// forget deletes the pages and old outcomes, and ends the job.
func (j *importJob) forget() error {
	names, err := j.store.Names(j.ctx)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(j.ctx)
	group.SetLimit(pageCalls)
	for _, name := range slices.Concat(names, j.dropped) {
		if numberedUpTo(name, pagePrefix, j.id) || numberedUpTo(name, receiptPrefix, uint64(j.period()-2)) {
			group.Go(func() error { return deleteRecord(ctx, j.store, name) })
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return j.update(func(r *importRecord) { *r = importRecord{Version: wire.ImportVersion, ID: j.id} })
}

// numberedUpTo reports whether a name has a prefix, and then a number that is no higher than last.
func numberedUpTo(name, prefix string, last uint64) bool {
	rest, ok := strings.CutPrefix(name, prefix)
	number, _, _ := strings.Cut(rest, "/")
	n, err := strconv.ParseUint(number, 10, 64)
	return ok && err == nil && n <= last
}

func deleteRecord(ctx context.Context, s cluster.Storage, name string) error {
	stored, err := s.Get(ctx, name)
	if err == nil {
		_, err = s.Swap(ctx, name, stored, nil)
	}
	if err != nil {
		return fmt.Errorf("deleting the record %q: %w", name, err)
	}
	return nil
}
