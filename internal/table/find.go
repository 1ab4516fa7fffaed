package table

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"sync"
)

// askPrefix starts the name of a record that [Find] asks for. No such record is ever stored.
const askPrefix = "table-"

// asks holds a channel for each Find that is under way, by the rest of the name that it asked for.
var asks sync.Map

// ErrHidden reports a cluster.Storage in which [Find] found no store.
var ErrHidden = errors.New("the storage must be one that package cluster opened, or pass Get on to one")

// Find returns the store behind a cluster.Storage. A program may have wrapped that in a type of its own, which would
// hide any further methods. So Find asks for a record by a new name, which even a cache must pass on, and the store
// that sees the name answers with [Offer].
func Find(ctx context.Context, storage interface {
	Get(ctx context.Context, name string) ([]byte, error)
}) (Store, error) {
	id, offers := rand.Text(), make(chan Store, 1)
	asks.Store(id, offers)
	defer asks.Delete(id)
	if _, err := storage.Get(ctx, askPrefix+id); err != nil {
		return nil, err
	}
	select {
	case found := <-offers:
		return found, nil
	default:
		return nil, ErrHidden
	}
}

// Offer is called by a store's Get, with the name that it was asked for.
func Offer(name string, s Store) {
	if _, id, ok := strings.Cut(name, askPrefix); ok {
		if offers, ok := asks.LoadAndDelete(id); ok {
			offers.(chan Store) <- s
		}
	}
}
