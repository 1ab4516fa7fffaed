// Package objects is what an archive needs of the place that it is kept in: named objects, each written whole.
// A [Folder] and a bucket (package s3) both offer that.
package objects

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
)

// Store is safe for concurrent use. A name is a relative path with slashes.
type Store interface {
	// Put makes or replaces an object, whole or not at all, and durably. After an error it may yet land.
	Put(ctx context.Context, name string, data []byte) error
	// Get returns up to length bytes of an object, from an offset. It fails with [ErrMissing] if there is none.
	Get(ctx context.Context, name string, offset, length int64) ([]byte, error)
	// List returns the names of all the objects under a folder, in no order.
	List(ctx context.Context, folder string) ([]string, error)
	// Delete succeeds if the object is missing already.
	Delete(ctx context.Context, name string) error
	// String returns the store's URL, with no secret in it.
	String() string
}

var (
	// ErrMissing reports that an object is certainly not there.
	ErrMissing = errors.New("the object is missing")
	// ErrFull is within the error of a Put that a Delete would make room for.
	ErrFull = errors.New("there is no room")
)

// Memory is a [Store] for the simulator and for tests. The zero value is empty.
type Memory struct {
	mu      sync.Mutex
	objects map[string][]byte
}

// Put implements [Store].
func (m *Memory) Put(_ context.Context, name string, data []byte) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.objects == nil {
		m.objects = map[string][]byte{}
	}
	m.objects[name] = slices.Clone(data)
	return nil
}

// Get implements [Store].
func (m *Memory) Get(_ context.Context, name string, offset, length int64) ([]byte, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	data, ok := m.objects[name]
	if !ok {
		return nil, ErrMissing
	}
	data = data[min(offset, int64(len(data))):]
	return slices.Clone(data[:min(length, int64(len(data)))]), nil
}

// List implements [Store].
func (m *Memory) List(_ context.Context, folder string) ([]string, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	outside := func(name string) bool { return !strings.HasPrefix(name, folder+"/") }
	return slices.DeleteFunc(slices.Sorted(maps.Keys(m.objects)), outside), nil
}

// Delete implements [Store].
func (m *Memory) Delete(_ context.Context, name string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.objects, name)
	return nil
}

func (m *Memory) String() string { return "memory" }
