package archive

import (
	"context"
	"slices"

	"github.com/worldmesh/worldmesh/internal/objects"
	"github.com/worldmesh/worldmesh/shard"
)

// Tape is an archive for the simulator, which sees every write itself. The zero value is empty.
type Tape struct {
	objects objects.Memory
	series  *series
	waiting []entry
}

// Commit adds one that storage has accepted.
func (t *Tape) Commit(c *shard.Commit) { t.waiting = append(t.waiting, commitEntry(c)) }

// Record adds a value of a named record, or with nil its deletion.
func (t *Tape) Record(name string, value []byte, stamp uint64) {
	t.waiting = append(t.waiting, recordEntry(name, slices.Clone(value), stamp, stamp))
}

// At returns the state at an instant.
func (t *Tape) At(ctx context.Context, stamp uint64) (*State, error) {
	a := Archive{&t.objects}
	if t.series == nil {
		t.series = a.newSeries("tape")
	}
	sortEntries(t.waiting)
	err := t.series.add(ctx, t.waiting...)
	if t.waiting = nil; err == nil {
		err = t.series.flush(ctx, 0)
	}
	if err != nil {
		return nil, err
	}
	logs := map[string]*log{t.series.folder: {End: t.series.end}}
	return a.index(ctx, &span{From: 1, Through: Latest, Logs: logs}, stamp)
}
