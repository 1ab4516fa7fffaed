package actors

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/worldmesh/worldmesh/internal/node/bulk"
	"github.com/worldmesh/worldmesh/internal/node/pause"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// This file takes an import up to its commit. importcheck.go has the check of its UUIDs, importfinish.go what follows
// the commit, importcluster.go the calls that those make, and importlease.go how nodes take turns.

// stepLimit is how long an import that is not committed, or an export, waits for any one thing.
const stepLimit = time.Minute

// tidyWait is how long the reply to an import waits for its pages to be deleted. A large one's go while the world runs.
const tidyWait = time.Second

// Import puts a draft into the cluster, and replies once it is durable. It waits for any other import to end.
//
// After a refusal as [wire.Unavailable], the cluster either finishes the import by itself or leaves everything as it
// was: repeat it with the same Key to find out. Any other refusal but [wire.Failed] has changed nothing.
func (n *Node) Import(ctx context.Context, once Once, draft *bulk.Draft) (bulk.Outcome, error) {
	w, err := n.anchorOf(draft)
	if err = cmp.Or(err, draft.CheckUnique()); err == nil {
		err = within(ctx, func(ctx context.Context) error {
			_, err := n.Remember(ctx, once, nil) // This refuses a key that another request has used.
			return err
		})
	}
	if err != nil {
		return bulk.Outcome{}, err
	}
	job, err := n.imports.acquire(ctx, importRecord{World: w.ID(), Kind: draft.Kind, Tick: draft.Tick})
	if err != nil {
		return bulk.Outcome{}, err
	}
	outcome, repeat, refusal := job.recall(ctx, once)
	if refusal == nil && !repeat {
		outcome, refusal = job.prepare(ctx, w, draft, receiptOf(once))
	}
	// The job ends even if the caller has gone.
	var committed bool
	ended, tidied := make(chan error, 1), make(chan struct{})
	go func() {
		defer close(tidied)
		job.conclude(func(in bool, err error) { committed = in; ended <- err })
	}()
	select {
	case <-ctx.Done():
		return bulk.Outcome{}, cmp.Or(refusal, errImportGoesOn)
	case err := <-ended:
		select {
		case <-tidied:
		case <-time.After(tidyWait):
		}
		if err != nil || committed || repeat {
			return outcome, cmp.Or(err, partlyIn(outcome.Lack))
		}
		return bulk.Outcome{}, retriable(cmp.Or(refusal, errImportGoesOn))
	}
}

var errImportGoesOn = wire.Refuse(wire.Unavailable,
	"the import was interrupted; the cluster will finish it, or leave everything as it was")

// anchorOf returns the world in whose clock an import is committed. For players alone, any will do.
func (n *Node) anchorOf(draft *bulk.Draft) (*hostedWorld, error) {
	if worlds := n.worlds.all(); draft.Kind == bulk.Players && len(worlds) > 0 {
		return worlds[0], nil
	}
	return n.worlds.find(draft.World)
}

// within gives one step up to stepLimit.
func within(ctx context.Context, step func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, stepLimit)
	defer cancel()
	return step(ctx)
}

// prepare holds the world and the logins as far as the draft needs, checks it, stores it, and commits it.
func (j *importJob) prepare(
	ctx context.Context, w *hostedWorld, draft *bulk.Draft, receipt string,
) (outcome bulk.Outcome, err error) {
	ctx, cancel := joinContexts(ctx, j.ctx, w.life)
	defer cancel()
	try, err := j.newTry(ctx, w)
	if err == nil {
		err = try.begin()
	}
	if err != nil {
		return outcome, err
	}
	if outcome.Entities = draft.Entities(); draft.Kind != bulk.Prefab {
		if err := try.check(draft, &outcome); err != nil {
			return outcome, err
		}
	}
	pages, err := j.storePages(ctx, draft)
	if err == nil {
		err = j.update(func(r *importRecord) { r.Pages, r.Outcome, r.Receipt = pages, outcome, receipt })
	}
	if err != nil {
		return outcome, err
	}
	return outcome, retriable(try.steps().Commit(outcome.Replaced))
}

// joinContexts returns a context that ends with the first of several, and has the values of ctx.
func joinContexts(ctx context.Context, others ...context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	for _, other := range others {
		stop := context.AfterFunc(other, cancel)
		context.AfterFunc(ctx, func() { stop() })
	}
	return ctx, cancel
}

// begin waits for any hold on the world to end, and enters the import in its clock.
func (try *importCluster) begin() error {
	return within(try.live, func(ctx context.Context) error {
		for r := (retry{}); ; {
			_, err := try.EditClock(pause.BeginImport(try.id, try.kind == bulk.Export))
			if err == nil || errors.Is(err, pause.ErrImportMoved) || !pause.Temporary(err) || !r.again(ctx, try.life) {
				return retriable(err)
			}
		}
	})
}

// receiptLife is the least time for which the outcome of an import with a key is kept.
const receiptLife = 10 * time.Minute

// receiptOf returns what stands for a request in the name of its stored outcome, or "" if it has no key.
func receiptOf(once Once) string {
	if once.Key == "" {
		return ""
	}
	return fmt.Sprintf("%x-%x", once.orderKey(), once.Print)
}

// receiptName returns that of the record with an outcome. Those of one period share a prefix, and are deleted together.
func receiptName(period int64, receipt string) string {
	return fmt.Sprintf("%s%d/%s", receiptPrefix, period, receipt)
}

func (im *importer) period() int64 { return im.time.now().Unix() / int64(receiptLife/time.Second) }

// recall returns the outcome of an earlier import with the same key, if one was committed.
func (j *importJob) recall(ctx context.Context, once Once) (outcome bulk.Outcome, found bool, _ error) {
	for period := j.period() + 1; once.Key != "" && period >= j.period()-1; period-- {
		stored, err := j.store.Get(ctx, receiptName(period, receiptOf(once)))
		if err == nil && stored != nil {
			err = json.Unmarshal(stored, &outcome)
		}
		if err != nil || stored != nil {
			return outcome, err == nil, retriable(err)
		}
	}
	return outcome, false, nil
}
