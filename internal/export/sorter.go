package export

import (
	"bytes"
	"io"
	"iter"
	"slices"
	"sync"

	"github.com/worldmesh/worldmesh/internal/base/spill"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

// Sorter gathers the lines of a backup in any order, and gives them back in an export's, in bounded memory. Lines may
// be added from several goroutines.
type Sorter struct {
	world *world.World
	tick  int64

	mu     sync.Mutex
	sorter spill.Sorter
}

// NewSorter returns an empty one for a world at a tick. The caller closes it.
func NewSorter(w *world.World, tick int64) *Sorter { return &Sorter{world: w, tick: tick} }

// Add keeps a copy of a line. A connected player is made an offline one, so that no import brings a connection back.
func (s *Sorter) Add(line wire.Line) {
	if document, ok := engine.OfflineDocument(s.world, line.JSON, s.tick); ok {
		line = PlayerLine(document)
	}
	if bytes.Equal(line.Key, playerLineKey) { // All players have that key, and their text starts with their UUID.
		uuid, _, _ := bytes.Cut(line.JSON, []byte(","))
		line.Key = slices.Concat(playerLineKey, uuid)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sorter.Add(line.Key, line.JSON)
}

// Lines yields the lines in the order of [Compare]. Each is good until the next. Check [Sorter.Err] afterwards.
func (s *Sorter) Lines() iter.Seq[wire.Line] {
	return func(yield func(wire.Line) bool) {
		var same tie
		for key, value := range s.sorter.All() {
			if !bytes.Equal(key, same.key) && !same.flush(yield) {
				return
			}
			same.add(key, value)
		}
		same.flush(yield)
	}
}

// Collect returns the tick, and a copy in memory of every line.
func (s *Sorter) Collect() (tick int64, lines []wire.Line, _ error) {
	for line := range s.Lines() {
		lines = append(lines, wire.Line{Key: bytes.Clone(line.Key), JSON: bytes.Clone(line.JSON)})
	}
	return s.tick, lines, s.Err()
}

// tie is the lines that have one key.
type tie struct {
	key, slab []byte
	values    [][]byte
}

func (t *tie) add(key, value []byte) {
	t.key, t.slab = append(t.key[:0], key...), append(t.slab, value...)
	t.values = append(t.values, t.slab[len(t.slab)-len(value):])
}

// flush yields the lines in the order of their text, and forgets them.
func (t *tie) flush(yield func(wire.Line) bool) bool {
	values, key := t.values, t.key
	t.values, t.slab = t.values[:0], t.slab[:0]
	if slices.SortFunc(values, bytes.Compare); bytes.HasPrefix(key, playerLineKey) {
		key = playerLineKey
	}
	for _, value := range values {
		if !yield(wire.Line{Key: key, JSON: value}) {
			return false
		}
	}
	return true
}

// Err returns the first failure of the temporary disk.
func (s *Sorter) Err() error { return s.sorter.Err() }

// Write writes the whole export, as [Write] does.
func (s *Sorter) Write(to io.Writer) error {
	return Write(whileSound{to, s}, HeaderOf(s.world, s.tick), s.Lines())
}

// whileSound writes nothing once a sorter has lost lines, so that no last line can make a part pass for the whole.
type whileSound struct {
	to     io.Writer
	sorter *Sorter
}

func (w whileSound) Write(p []byte) (int, error) {
	if err := w.sorter.Err(); err != nil {
		return 0, err
	}
	return w.to.Write(p)
}

// Close frees its disk and memory.
func (s *Sorter) Close() { s.sorter.Close() }
