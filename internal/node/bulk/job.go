package bulk

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/worldmesh/worldmesh/internal/node/pause"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
)

// Cluster is where a [Job] has its effects: a real one, or the simulator. Each method but Send waits for its result.
type Cluster interface {
	// EditClock stores an edit of the world's clock, with a stamp above that of all that the job has done.
	EditClock(pause.Edit) (shard.Clock, error)
	// CheckStorage fails if storage may have lost any write since the job began.
	CheckStorage() error
	// Settle waits for the world, which the import holds, to come to rest.
	Settle() error
	// TellHomes freezes or thaws all of the cluster's homes, and returns them.
	TellHomes(wire.BatchStep) (region.HomeSet, error)
	// EachRegion visits those of the world, awake or asleep.
	EachRegion(visit func(region.Key)) error
	// Page returns one that was stored, or nil.
	Page(n int) ([]byte, error)
	// Send starts giving a region a batch, and reports false if Wait is sure to fail. Batches that follow each other to
	// one region go in turn.
	Send(to region.Key, batch wire.Batch) bool
	// Wait returns once every batch has its reply. It fails as [wire.Failed] only if no batch was refused otherwise.
	Wait() error
}

// Job is one try, by one node, at taking an import through its stages. The stage is in the world's clock, and every step
// can be repeated. So a job may stop or freeze at any point, and another needs only these fields to go on.
type Job struct {
	Cluster Cluster
	ID      uint64
	World   string
	Kind    Kind
	// Tick is an export's, and Pages the number that were stored before the commit.
	Tick  int64
	Pages int

	// Lack is the first part of a committed import that can never go in, because it or its region is damaged. Waiting
	// for a repair would hold the world and all logins for as long.
	Lack error
}

// Commit decides that the import goes in, in place of what the world holds or beside it. Its pages must be stored.
func (j *Job) Commit(replace bool) error {
	if replace {
		return j.advance(wire.Checking, wire.Clearing)
	}
	return j.advance(wire.Checking, wire.Writing)
}

// Conclude finishes the import if it is committed, and otherwise gives it up. After an error, try again with a new job.
func (j *Job) Conclude() (committed bool, _ error) {
	clock, err := j.Cluster.EditClock(pause.AbandonImport(j.ID))
	if err != nil || clock.Import.ID != j.ID {
		return false, err
	}
	switch clock.Import.Stage {
	case wire.Abandoning:
		return false, j.end(wire.Abandoning, wire.Abandoned)
	case wire.Clearing:
		if err := j.clear(); err != nil {
			return true, err
		}
		fallthrough
	case wire.Writing:
		return true, j.write()
	}
	return clock.Import.Stage == wire.Imported, nil
}

// advance takes the import to another stage, unless storage may have lost any of what was done in the present one.
func (j *Job) advance(from, to wire.ImportStage) error {
	err := j.Cluster.CheckStorage()
	if err == nil {
		_, err = j.Cluster.EditClock(pause.AdvanceImport(j.ID, from, to, j.Tick))
	}
	return err
}

// clear empties every region of the world, and waits for its players to get home.
func (j *Job) clear() error {
	homes, err := j.Cluster.TellHomes(wire.Freeze)
	if err != nil {
		return err
	}
	err = j.Cluster.EachRegion(func(key region.Key) { j.Cluster.Send(key, wire.Batch{Step: wire.Clear}) })
	if err = cmp.Or(j.wait(), err); err != nil {
		return err
	}
	j.rest()
	for _, home := range slices.SortedFunc(maps.Keys(homes), region.Key.Compare) {
		j.Cluster.Send(home, wire.Batch{Step: wire.Clear, Body: []byte(j.World)})
	}
	if err := j.wait(); err != nil {
		return err
	}
	return j.advance(wire.Clearing, wire.Writing)
}

// write gives every stored page to its regions.
func (j *Job) write() error {
	j.rest() // Whatever the world had must have moved on to the export's tick.
	err := j.sendPages()
	if err = cmp.Or(j.wait(), err); err != nil {
		return err
	}
	j.rest()                                         // This waits for the messages to be handled.
	if err := j.Cluster.CheckStorage(); err != nil { // A home that has thawed takes no more players.
		return err
	}
	return j.end(wire.Writing, wire.Imported)
}

func (j *Job) sendPages() error {
	var phase uint64
	for n := range j.Pages {
		stored, err := j.Cluster.Page(n)
		if err != nil {
			return err
		}
		page, err := ReadPage(stored)
		if err != nil { // The pages after it would leave gaps in their regions' numbers.
			j.Lack = cmp.Or(j.Lack, err)
			return nil
		}
		if page.Phase != phase {
			if err := j.wait(); err != nil {
				return err
			}
			phase = page.Phase
		}
		for _, part := range page.Parts {
			if !j.Cluster.Send(part.Region, wire.Batch{Step: wire.Put, Number: part.Number, Body: part.Body}) {
				return nil
			}
		}
	}
	return nil
}

// end lets the logins and the world go on.
func (j *Job) end(from, to wire.ImportStage) error {
	if j.Kind != Prefab {
		if _, err := j.Cluster.TellHomes(wire.Thaw); err != nil {
			return err
		}
	}
	return j.advance(from, to)
}

func (j *Job) wait() error {
	err := j.Cluster.Wait()
	if refusal, ok := errors.AsType[*wire.Refusal](err); ok && refusal.Cause == wire.Failed {
		j.Lack = cmp.Or(j.Lack, err)
		return nil
	}
	return err
}

// rest waits for a held world to settle. An import that is committed must go on even if it does not.
func (j *Job) rest() {
	if j.Kind == Export && j.Lack == nil {
		_ = j.Cluster.Settle()
	}
}
