package spill

import (
	"bufio"
	"bytes"
	"cmp"
	"container/heap"
	"encoding/binary"
	"errors"
	"io"
	"iter"
	"slices"
)

const (
	// runSize is about the memory that a [Sorter] fills before it sorts that and moves it to the disk, as one run.
	runSize = 16 << 20
	// placeSize is that of a [place].
	placeSize = 24
	// readAhead is the memory that each run takes while they are merged.
	readAhead = 32 << 10
)

// Sorter takes pairs of a key and a value in any order, and gives them back in the order of their keys. Pairs with one
// key keep the order in which they came. The zero value is empty, and is for one goroutine at a time.
type Sorter struct {
	// slab and places are the run that is being filled.
	slab   []byte
	places []place

	disk File
	// runEnds has the offset at which each run on the disk ends.
	runEnds []int64
	err     error
}

// place is where a pair is in the slab. Most comparisons are settled by prefix, which is the start of its key.
type place struct {
	prefix            uint64
	start, split, end uint32
}

// Add keeps a copy of a pair, which must be under 3 GiB.
func (s *Sorter) Add(key, value []byte) {
	if len(s.slab)+len(key)+len(value)+placeSize*len(s.places) > runSize {
		s.flush()
	}
	var prefix [8]byte
	copy(prefix[:], key)
	start := len(s.slab)
	s.slab = append(append(s.slab, key...), value...)
	s.places = append(s.places, place{
		binary.BigEndian.Uint64(prefix[:]), uint32(start), uint32(start + len(key)), uint32(len(s.slab)),
	})
}

func (s *Sorter) sort() {
	slices.SortFunc(s.places, func(a, b place) int {
		if a.prefix != b.prefix {
			return cmp.Compare(a.prefix, b.prefix)
		}
		return cmp.Or(bytes.Compare(s.slab[a.start:a.split], s.slab[b.start:b.split]),
			cmp.Compare(a.start, b.start), cmp.Compare(a.end, b.end))
	})
}

// flush moves the run that is in memory to the disk.
func (s *Sorter) flush() {
	if len(s.places) == 0 {
		return
	}
	s.sort()
	var sizes []byte
	for _, p := range s.places {
		sizes = binary.AppendUvarint(binary.AppendUvarint(sizes[:0], uint64(p.split-p.start)), uint64(p.end-p.split))
		_, _ = s.disk.Write(sizes) // The error sticks.
		_, s.err = s.disk.Write(s.slab[p.start:p.end])
	}
	s.slab, s.places, s.runEnds = s.slab[:0], s.places[:0], append(s.runEnds, s.disk.Size())
}

// All yields the pairs so far, in order. Each is good until the next. Check [Sorter.Err] afterwards.
func (s *Sorter) All() iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		if len(s.runEnds) > 0 {
			s.flush()
			s.slab, s.places = nil, nil
			s.merge(yield)
			return
		}
		s.sort()
		for _, p := range s.places {
			if !yield(s.slab[p.start:p.split:p.split], s.slab[p.split:p.end:p.end]) {
				return
			}
		}
	}
}

func (s *Sorter) merge(yield func(key, value []byte) bool) {
	var open runs
	start := int64(0)
	for number, end := range s.runEnds {
		r := &run{number: number, from: bufio.NewReaderSize(io.NewSectionReader(&s.disk, start, end-start), readAhead)}
		if start = end; s.advance(r) {
			heap.Push(&open, r)
		}
	}
	for len(open) > 0 && s.err == nil && yield(open[0].key, open[0].value) {
		if s.advance(open[0]) {
			heap.Fix(&open, 0)
		} else {
			heap.Pop(&open)
		}
	}
}

// advance reads a run's next pair, and reports whether it has one.
func (s *Sorter) advance(r *run) bool {
	keySize, err := binary.ReadUvarint(r.from)
	if errors.Is(err, io.EOF) {
		return false
	}
	valueSize, valueErr := binary.ReadUvarint(r.from)
	if err = cmp.Or(err, valueErr); err == nil {
		r.pair = slices.Grow(r.pair[:0], int(keySize+valueSize))[:keySize+valueSize]
		r.key, r.value = r.pair[:keySize:keySize], r.pair[keySize:]
		_, err = io.ReadFull(r.from, r.pair)
	}
	s.err = cmp.Or(s.err, err)
	return err == nil
}

// Err returns the first failure of the disk. After one, [Sorter.All] leaves pairs out.
func (s *Sorter) Err() error { return s.err }

// Close frees the disk and the memory, and leaves the sorter empty.
func (s *Sorter) Close() {
	s.disk.Close()
	*s = Sorter{}
}

// run is one that is being merged, and its next pair.
type run struct {
	number           int
	from             *bufio.Reader
	pair, key, value []byte
}

// runs is a heap, with the run whose pair comes next at the top.
type runs []*run

func (h runs) Len() int      { return len(h) }
func (h runs) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *runs) Push(r any)   { *h = append(*h, r.(*run)) }

func (h runs) Less(i, j int) bool {
	return cmp.Or(bytes.Compare(h[i].key, h[j].key), h[i].number-h[j].number) < 0
}

func (h *runs) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
