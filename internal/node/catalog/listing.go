package catalog

import (
	"context"
	"iter"

	"github.com/worldmesh/worldmesh/internal/table"
)

// Listing follows which of a world's regions are asleep. After the first time, it reads a group again only when that
// has changed. The zero value is ready for use, by one goroutine at a time.
type Listing struct {
	// Generation is storage's, as of the last refresh.
	Generation uint64
	// versions and sleepers are by the name of the group. They are nil unless the last refresh was whole.
	versions map[string]string
	sleepers map[string][]Entry
}

// Refresh brings the listing up to date with all that had happened when it was called.
func (l *Listing) Refresh(ctx context.Context, c Catalog, world string) error {
	found, err := c.scanBuilt(ctx, table.Prefix(rowVersion+worldName(world)))
	if err != nil {
		return err
	}
	versions, known := map[string]string{}, l.versions
	var changed []string
	for _, row := range found.Rows[0] {
		if group := row.Key[len(rowVersion):]; group != worldName(world) {
			if versions[group] = row.Value; known[group] != row.Value {
				changed = append(changed, group)
				delete(l.sleepers, group)
			}
		}
	}
	if l.versions = nil; known == nil || found.Generation != l.Generation {
		changed, l.sleepers = []string{worldName(world)}, map[string][]Entry{}
	}
	for _, prefix := range changed {
		if err := c.each(ctx, rowEntry+prefix, l.add); err != nil {
			return err
		}
	}
	l.Generation, l.versions = found.Generation, versions
	return nil
}

func (l *Listing) add(e Entry) {
	if group := groupName(e.Region); e.Asleep {
		e.Figures = nil
		l.sleepers[group] = append(l.sleepers[group], e)
	}
}

// Sleepers yields their entries, less the figures, in no order.
func (l *Listing) Sleepers() iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		for _, group := range l.sleepers {
			for _, e := range group {
				if !yield(e) {
					return
				}
			}
		}
	}
}
