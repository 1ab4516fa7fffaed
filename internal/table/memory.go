package table

import (
	"context"
	"slices"

	"github.com/google/btree"
)

// Memory is a [Table] for the simulator, and so for one goroutine. The zero value is empty.
type Memory struct {
	Generation, Stamp uint64
	rows              *btree.BTreeG[Row]
}

func (m *Memory) tree() *btree.BTreeG[Row] {
	if m.rows == nil {
		const degree = 16
		m.rows = btree.NewG(degree, func(a, b Row) bool { return a.Key < b.Key })
	}
	return m.rows
}

// Rows returns a copy of all the rows, in order.
func (m *Memory) Rows() (rows []Row) {
	return slices.Collect(func(yield func(Row) bool) { m.tree().Ascend(yield) })
}

// SetRows replaces all the rows.
func (m *Memory) SetRows(rows []Row) {
	m.rows = nil
	for _, row := range rows {
		m.tree().ReplaceOrInsert(row)
	}
}

// Scan implements [Table].
func (m *Memory) Scan(_ context.Context, ranges ...Range) (Snapshot, error) {
	s := Snapshot{m.Generation, m.Stamp, make([][]Row, len(ranges))}
	for i, r := range ranges {
		for from, more := r.From, true; more; {
			more = false
			m.tree().AscendRange(Row{Key: from}, Row{Key: r.To}, func(row Row) bool {
				s.Rows[i] = append(s.Rows[i], row)
				room := len(s.Rows[i]) != r.Limit
				if r.Firsts {
					from, more = r.After(row.Key), room
				}
				return room && !r.Firsts
			})
		}
	}
	return s, nil
}

// Change implements [Table].
func (m *Memory) Change(_ context.Context, c Change) (bool, error) {
	fails := func(want Row) bool {
		have, _ := m.tree().Get(want)
		return have.Value != want.Value
	}
	if c.Generation != m.Generation || slices.ContainsFunc(c.If, fails) {
		return false, nil
	}
	m.Stamp = max(m.Stamp, c.Stamp)
	for _, key := range c.Delete {
		m.tree().Delete(Row{Key: key})
	}
	for _, row := range c.Put {
		m.tree().ReplaceOrInsert(row)
	}
	return true, nil
}
