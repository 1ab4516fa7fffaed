package table

import (
	"context"
	"slices"
	"strings"
)

// Memory is a [Table] for the simulator, and so for one goroutine. The zero value is empty.
type Memory struct {
	Generation, Stamp uint64
	// Rows is in order.
	Rows []Row
}

func (m *Memory) find(key string) (int, bool) {
	return slices.BinarySearchFunc(m.Rows, key, func(row Row, key string) int { return strings.Compare(row.Key, key) })
}

// Scan implements [Table].
func (m *Memory) Scan(_ context.Context, ranges ...Range) (Snapshot, error) {
	s := Snapshot{m.Generation, m.Stamp, make([][]Row, len(ranges))}
	for i, r := range ranges {
		at, _ := m.find(r.From)
		for at < len(m.Rows) && m.Rows[at].Key < r.To && (r.Limit == 0 || len(s.Rows[i]) < r.Limit) {
			s.Rows[i] = append(s.Rows[i], m.Rows[at])
			if at++; r.Firsts {
				at, _ = m.find(r.After(m.Rows[at-1].Key))
			}
		}
	}
	return s, nil
}

// Change implements [Table].
func (m *Memory) Change(_ context.Context, c Change) (bool, error) {
	fails := func(want Row) bool {
		at, found := m.find(want.Key)
		return found && m.Rows[at].Value != want.Value || !found && want.Value != ""
	}
	if c.Generation != m.Generation || slices.ContainsFunc(c.If, fails) {
		return false, nil
	}
	m.Stamp = max(m.Stamp, c.Stamp)
	for _, key := range c.Delete {
		if at, found := m.find(key); found {
			m.Rows = slices.Delete(m.Rows, at, at+1)
		}
	}
	for _, row := range c.Put {
		if at, found := m.find(row.Key); found {
			m.Rows[at] = row
		} else {
			m.Rows = slices.Insert(m.Rows, at, row)
		}
	}
	return true, nil
}
