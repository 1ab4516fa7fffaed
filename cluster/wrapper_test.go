package cluster

import (
	"context"
	"testing"

	"github.com/worldmesh/worldmesh/internal/table"
)

// caching is a wrapper that remembers every answer, and asks under a context of its own.
type caching struct {
	Storage
	known map[string][]byte
}

func (c caching) Get(_ context.Context, name string) (record []byte, err error) {
	record, ok := c.known[name]
	if !ok {
		record, err = c.Storage.Get(context.Background(), name)
		c.known[name] = record
	}
	return record, err
}

func TestTheTableIsFoundBehindAWrapperThatCachesAndDropsItsContext(t *testing.T) {
	storage, err := OpenFile(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = storage.Close() })
	wrapper := caching{storage, map[string][]byte{}}
	for range 2 {
		if found, err := table.Find(t.Context(), wrapper); err != nil || any(found) != any(storage) {
			t.Errorf("found %T, and %v", found, err)
		}
	}
}
