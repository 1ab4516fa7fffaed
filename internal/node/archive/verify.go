package archive

import (
	"context"
	"errors"
	"maps"
	"slices"
)

// Verify reads every object that the manifest names, and indexes the state at both ends of each stretch. It returns the
// number of objects and what is wrong with them, or an error if the archive cannot be reached.
func (a Archive) Verify(ctx context.Context) (objects int64, problems []error, err error) {
	h, err := a.History(ctx)
	if err != nil {
		return 0, nil, err
	}
	all, broken := h.series(), map[string]error{}
	for _, folder := range slices.Sorted(maps.Keys(all)) {
		l := all[folder]
		for name, err := range readAhead(int(l.End.Segments-l.First.Segments), func(i int) (string, error) {
			name := segmentName(folder, l.First.Segments+int64(i))
			return name, a.verifySegment(ctx, name)
		}) {
			if objects++; errors.Is(err, ErrDamaged) {
				broken[name] = err
			} else if err != nil {
				return 0, nil, err
			}
		}
	}
	// A running cluster deletes old history, perhaps since its manifest was read.
	if h, err = a.History(ctx); err != nil {
		return 0, nil, err
	}
	for folder, l := range h.series() {
		for n := l.First.Segments; n < l.End.Segments && len(broken) > 0; n++ {
			if err := broken[segmentName(folder, n)]; err != nil {
				problems = append(problems, err)
			}
		}
	}
	if len(problems) > 0 {
		return objects, problems, nil
	}
	for _, stretch := range h.Kept() {
		for _, stamp := range slices.Compact([]uint64{stretch.From, stretch.Through}) {
			if _, err := a.at(ctx, h, stamp); errors.Is(err, ErrDamaged) {
				problems = append(problems, err)
			} else if err != nil {
				return 0, nil, err
			}
		}
	}
	return objects, problems, nil
}

func (a Archive) verifySegment(ctx context.Context, name string) error {
	s, _, err := a.openSegment(ctx, name)
	for i := 0; err == nil && i < len(s.blocks); i++ {
		_, err = s.read(ctx, i)
	}
	return err
}
