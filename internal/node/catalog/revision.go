package catalog

import (
	"context"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/table"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
)

const (
	// pageTerms is the most terms in a page. A page enters and leaves the index whole, so a region that sleeps again
	// rewrites only the pages that have lost a term.
	pageTerms = 128
	// changeRows is about the most rows in one write. Commits wait while storage makes it.
	changeRows = 1024
)

var errOvertaken = errors.New("the entry has changed")

// revision is the writes that take one region's rows from one state to the next.
type revision struct {
	table      table.Table
	generation uint64
	// entry is as it was last read or written, and change holds what is to go with its next write.
	entry  Entry
	change table.Change
	// interim is the entry for any write but the last.
	interim Entry
	// stamp is that of the commit which the writes follow.
	stamp uint64
}

// revise reads an entry and has edit act on it, and starts again whenever somebody else has written it meanwhile.
func (c Catalog) revise(ctx context.Context, key region.Key, edit func(*revision) error) error {
	for {
		entries, generation, err := c.Entries(ctx, []region.Key{key})
		if err == nil {
			err = edit(&revision{table: c.Table, generation: generation, entry: entries[0], interim: entries[0]})
		}
		if !errors.Is(err, errOvertaken) {
			return err
		}
	}
}

// under reports whether the entry is still that of the owner with a fence.
func (r *revision) under(fence shard.Fence) bool {
	return r.generation == fence.Generation && r.entry.Epoch == fence.Epoch
}

// write stores the change so far, and replaces the entry. With nil it removes the entry.
func (r *revision) write(ctx context.Context, entry *Entry) error {
	old, change, next := r.entry, r.change, Entry{}
	if entry != nil {
		next = *entry
		next.writes = old.writes + 1
	}
	next.Region = old.Region
	change.Generation, change.Stamp, change.If = r.generation, r.stamp, []table.Row{old.row()}
	for _, row := range old.rows() {
		change.Delete = append(change.Delete, row.Key)
	}
	change.Put = append(change.Put, next.rows()...)

	version := number(old.Region.ID) + number(max(old.Epoch, next.Epoch)) + number(next.writes)
	if old.Asleep || next.Asleep || !next.Exists() {
		change.Put = append(change.Put, table.Row{Key: rowVersion + worldName(old.Region.World), Value: version})
	}
	if old.Asleep || next.Asleep {
		change.Put = append(change.Put, table.Row{Key: rowVersion + groupName(old.Region), Value: version})
	}
	written, err := r.table.Change(ctx, change)
	if err == nil && !written {
		return errOvertaken
	}
	r.entry, r.change = next, table.Change{}
	return err
}

func (r *revision) enter(ctx context.Context, epoch uint64, sleeper *shard.Sleeper, wakeAt int64) error {
	if r.entry.Exists() {
		return nil
	}
	r.interim = Entry{Epoch: epoch, custodian: noCustody(r.entry.Region.World)}
	if sleeper == nil {
		return r.write(ctx, &r.interim)
	}
	return r.sleep(ctx, epoch, sleeper, wakeAt)
}

func (r *revision) sleep(ctx context.Context, epoch uint64, sleeper *shard.Sleeper, wakeAt int64) error {
	holdings := sleeper.Holdings()
	r.stamp = max(r.stamp, sleeper.Stamp)
	if err := r.index(ctx, termsOf(holdings)); err != nil {
		return err
	}
	return r.write(ctx, &Entry{
		Epoch: epoch, Asleep: true, WakeAt: wakeAt, Entities: len(holdings), Figures: sleeper.Figures,
		custodian: storageCustody,
	})
}

// index has the stored index list just some terms, which are in order, for the region. The last of that work is left
// for the next write.
func (r *revision) index(ctx context.Context, terms []Term) error {
	name, listed := regionName(r.entry.Region), make([]bool, len(terms))
	stale := func(t Term) bool { _, ok := slices.BinarySearch(terms, t); return !ok }
	keepOrDelete := func(row table.Row) error {
		page := unpack(row.Value)
		if !slices.ContainsFunc(page, stale) {
			for _, t := range page {
				i, _ := slices.BinarySearch(terms, t)
				listed[i] = true
			}
			return nil
		}
		r.change.Delete = append(r.change.Delete, row.Key)
		for _, t := range page {
			r.change.Delete = append(r.change.Delete, indexKey(t, name))
		}
		return r.writeIfFull(ctx)
	}
	if r.entry.Exists() {
		if err := table.Each(ctx, r.table, table.Prefix(rowPage+name), keepOrDelete); err != nil {
			return err
		}
	}
	var missing []Term
	for i, t := range terms {
		if !listed[i] {
			missing = append(missing, t)
		}
	}
	for page := range slices.Chunk(missing, pageTerms) {
		r.change.Put = append(r.change.Put, table.Row{Key: rowPage + name + number(page[0]), Value: pack(page)})
		for _, t := range page {
			r.change.Put = append(r.change.Put, table.Row{Key: indexKey(t, name)})
		}
		if err := r.writeIfFull(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (r *revision) writeIfFull(ctx context.Context) error {
	if len(r.change.Delete)+len(r.change.Put) < changeRows {
		return nil
	}
	return r.write(ctx, &r.interim)
}

// termsOf returns those for both ids of some entities, in order.
func termsOf(entities []wire.Identity) (terms []Term) {
	for _, id := range entities {
		if !id.Ref.IsZero() {
			terms = append(terms, TermOf(id))
		}
		if id.NetworkID != 0 {
			terms = append(terms, TermOf(wire.Identity{NetworkID: id.NetworkID}))
		}
	}
	slices.Sort(terms)
	return slices.Compact(terms)
}

func pack(terms []Term) string {
	packed := make([]byte, 0, 8*len(terms))
	for _, t := range terms {
		packed = binary.BigEndian.AppendUint64(packed, uint64(t))
	}
	return string(packed)
}

func unpack(packed string) []Term {
	terms := make([]Term, len(packed)/8)
	for i := range terms {
		terms[i] = Term(lastNumber(packed[:8*i+8]))
	}
	return terms
}
