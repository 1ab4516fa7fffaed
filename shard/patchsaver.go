package shard

import (
	"bytes"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// motionEvery is the longest that changes to continuous components go unsaved.
const motionEvery = 5 * time.Second

// patchSaver adds a patch's rows to its region's commits.
type patchSaver struct {
	d     *delivery
	patch engine.Patch

	// unsaved and unsavedMotion are set when the patch, and its continuous components, may differ from storage.
	unsaved, unsavedMotion bool
	// inLastCommit is set if the last commit to begin had changes of the patch in it.
	inLastCommit bool
	// motionAt is when continuous components are next due, and motionSize the bytes that they last took.
	motionAt   time.Time
	motionSize int
	// metaSums has a hash of each JSON object in the operators' copy of persistent meta.
	metaSums map[ecs.Ref]uint64
	// keepsMore is set if the log, since its last snapshot, has had a row of the patch that is not an entity's.
	keepsMore bool
	// discarded is set if the region's last commit is to have nothing of the patch.
	discarded bool
}

// loaded takes the patch to be what storage holds.
func (s *patchSaver) loaded() {
	// Regions that start together should not all save together.
	s.motionAt = s.d.now.Add(time.Duration(xxh3.HashString(s.d.key.String()) % uint64(motionEvery)))
	// The rows are not wanted. Saving sets aside what this build finds invalid, and is what changes are measured from.
	s.patch.Save(false, func(row wire.Row) {
		s.keepsMore = s.keepsMore || row.Entity.Ref.IsZero()
		if row.Meta != nil {
			s.metaSums[row.Entity.Ref] = xxh3.Hash(row.Meta)
		}
	})
}

// empty reports whether the patch holds nothing, as far as is known without saving it.
func (s *patchSaver) empty() bool { return s.patch.Len() == 0 && !s.keepsMore }

// durable reports whether storage is known to hold all of the patch.
func (s *patchSaver) durable() bool {
	return !s.unsavedMotion && (!s.inLastCommit || s.d.saver.flight == nil)
}

func (s *patchSaver) motionDue() bool {
	return s.unsavedMotion && (s.d.clock.resting() || !s.d.now.Before(s.motionAt))
}

// requestCommit asks for one if continuous components are due.
func (s *patchSaver) requestCommit() {
	if s.d.saver.expected = 0; s.motionDue() {
		s.d.saver.wantCommit, s.d.saver.expected = true, s.motionSize
	}
}

func (s *patchSaver) save(c *Commit) {
	journal, motion, exported := &s.d.saver.journal, s.motionDue(), s.d.saver.exported
	saveRow := func(row wire.Row) {
		journal.set(row.Key, row.Value)
		if row.Entity.Ref.IsZero() {
			s.keepsMore = s.keepsMore || row.Value != nil
		} else {
			s.saveMeta(c, row.Entity.Ref, row.Meta)
		}
	}
	s.inLastCommit, s.unsaved = s.unsaved || motion, false
	switch before := len(journal.data); {
	case s.discarded:
		for _, ref := range sortedRefs(s.metaSums) {
			s.saveMeta(c, ref, nil)
		}
	case c.Snapshot:
		s.keepsMore = false
		s.patch.Save(s.d.saver.transient || exported, saveRow)
		for _, ref := range sortedRefs(s.metaSums) {
			if !s.patch.Has(ref) {
				s.saveMeta(c, ref, nil)
			}
		}
	case motion:
		s.patch.Changes(true, exported, saveRow)
		s.motionSize = len(journal.data) - before
	case s.inLastCommit:
		s.patch.Changes(false, exported, saveRow)
	}
	if motion || c.Snapshot {
		s.unsavedMotion, s.motionAt = false, s.d.now.Add(motionEvery)
	}
	if c.State == Asleep {
		_, c.WakeAt = s.patch.Idle()
		s.d.saver.retireIfEmpty(c)
	}
	if c.State == Asleep {
		journal.set([]byte{rowFigures}, s.patch.Figures())
	}
}

func (s *patchSaver) saveMeta(c *Commit, ref ecs.Ref, json []byte) {
	old, had := s.metaSums[ref]
	switch {
	case json == nil && had:
		delete(s.metaSums, ref)
		c.Meta = append(c.Meta, MetaChange{Ref: ref})
	case json != nil && (!had || old != xxh3.Hash(json)):
		s.metaSums[ref] = xxh3.Hash(json)
		c.Meta = append(c.Meta, MetaChange{ref, bytes.Clone(json)})
	}
}
