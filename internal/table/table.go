// Package table is the second part of the storage contract: one ordered table of small rows, with atomic reads of
// ranges and atomic, conditional writes. Package catalog keeps in it what the cluster knows of its regions.
//
// It is apart from cluster.Storage because that interface is released, and so cannot grow.
package table

import (
	"context"
	"strings"

	"github.com/worldmesh/worldmesh/internal/timeline"
)

// Table is safe for concurrent use. A change is durable once it returns. After an error it may yet land.
type Table interface {
	// Scan reads some ranges, all at one instant.
	Scan(ctx context.Context, ranges ...Range) (Snapshot, error)
	// Change applies all of a change if its conditions hold, and reports whether they did.
	Change(ctx context.Context, change Change) (bool, error)
}

// Row is a key and its value. Both may hold any bytes.
type Row struct{ Key, Value string }

// Range is the keys from From up to, and not including, To.
type Range struct {
	From, To string
	// Limit, unless zero, is the most rows to read.
	Limit int
	// Firsts reads only the first row of each folder: of the keys that are alike up to their first slash. Every key in
	// the range must have a slash. The rows that are passed over cost nothing.
	Firsts bool
}

// Only returns the range of one key.
func Only(key string) Range { return Range{From: key, To: key + "\x00"} }

// Prefix returns the range of the keys that begin with a prefix, which must have a byte below 0xff.
func Prefix(prefix string) Range {
	end := []byte(prefix)
	for end[len(end)-1] == 0xff {
		end = end[:len(end)-1]
	}
	end[len(end)-1]++
	return Range{From: prefix, To: string(end)}
}

// After returns the least key that the range could read next, once it has read a key.
func (r Range) After(key string) string {
	if folder, _, ok := strings.Cut(key, "/"); ok && r.Firsts {
		return Prefix(folder + "/").To
	}
	return key + "\x00"
}

// Snapshot is the result of a scan.
type Snapshot struct {
	// Generation is storage's, as in a fence.
	Generation uint64
	// Stamp is storage's: at least that of every change, of every region that was created or has retired, and of the
	// timeline.
	Stamp uint64
	// Rows has the rows of each range, in order.
	Rows [][]Row
}

// Value returns that of the first row of a range, or "" if it has none.
func (s Snapshot) Value(i int) string {
	if len(s.Rows[i]) == 0 {
		return ""
	}
	return s.Rows[i][0].Value
}

// Change is one atomic write.
type Change struct {
	// Generation must be storage's, and each row of If must have its value. A missing row has the empty one.
	Generation uint64
	If         []Row
	// Delete is applied before Put.
	Delete []string
	Put    []Row
	// Stamp is that of the commit, if any, which the change follows from.
	Stamp uint64
}

// Size returns roughly the bytes in a change.
func (c *Change) Size() (bytes int) {
	for _, key := range c.Delete {
		bytes += len(key)
	}
	for _, row := range c.Put {
		bytes += len(row.Key) + len(row.Value)
	}
	return bytes
}

// Each visits the rows of a range, which may be long: it is read in pages, and so not at one instant.
func Each(ctx context.Context, t Table, r Range, visit func(Row) error) error {
	for r.Limit = 4096; ; {
		page, err := t.Scan(ctx, r)
		if err != nil {
			return err
		}
		for _, row := range page.Rows[0] {
			if err := visit(row); err != nil {
				return err
			}
		}
		if len(page.Rows[0]) < r.Limit {
			return nil
		}
		r.From = r.After(page.Rows[0][r.Limit-1].Key)
	}
}

// Store is what the stores of package cluster offer beyond cluster.Storage.
type Store interface {
	Table
	timeline.Store
	// Outdated reports whether the store has an earlier layout than this build's. Opening it does not change that.
	Outdated(ctx context.Context) (bool, error)
	// Upgrade gives it this build's layout. From then on, an earlier build can neither open it nor take a region.
	Upgrade(ctx context.Context) error
}
