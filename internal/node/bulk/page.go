package bulk

import (
	"encoding/binary"
	"errors"
	"iter"

	"github.com/zeebo/xxh3"

	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// pageSize is the size at which a page takes nothing more.
const pageSize = 512 << 10

// Page is a stretch of an import's contents, as storage keeps it until the import is over.
type Page struct {
	// Phase rises from page to page. All of one phase must be in before any of the next.
	Phase uint64
	// Parts has at most one for each region. The parts of one region in one phase follow each other.
	Parts []Part
}

// Part is the number and the body of one region's [wire.Put] batch.
type Part struct {
	Region region.Key
	Number uint64
	Body   []byte
}

// Pages yields the draft's contents as pages, encoded.
func (d *Draft) Pages() iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		var page Page
		numbers, size := map[region.Key]uint64{}, 0
		for key, value := range d.contents.All() {
			phase := uint64(binary.BigEndian.Uint32(key))
			to := region.Key{World: d.World, ID: region.ID(binary.BigEndian.Uint64(key[4:]))}
			if phase == playersPhase {
				to.World = ""
			}
			if size >= pageSize || size > 0 && phase != page.Phase {
				if !yield(page.encode(size), nil) {
					return
				}
				page, size = Page{}, 0
			}
			if page.Phase = phase; size == 0 || page.Parts[len(page.Parts)-1].Region != to {
				numbers[to]++
				page.Parts = append(page.Parts, Part{Region: to, Number: numbers[to]})
			}
			part := &page.Parts[len(page.Parts)-1]
			part.Body, size = append(part.Body, value...), size+len(value)
		}
		if err := d.contents.Err(); err != nil || size > 0 {
			yield(page.encode(size), err)
		}
	}
}

// encode returns the phase, the parts and a checksum. The size is about that of the parts' bodies.
func (p *Page) encode(size int) []byte {
	w := make(wire.Writer, 0, size+64*(len(p.Parts)+1))
	w.Uint(p.Phase)
	for _, part := range p.Parts {
		w.Key(part.Region)
		w.Uint(part.Number)
		w.Bytes(part.Body)
	}
	w.Fixed(xxh3.Hash(w))
	return w
}

// ErrDamaged reports a page that storage has lost or changed.
var ErrDamaged = errors.New("a stored page of the import is missing or damaged")

// ReadPage decodes one of [Draft.Pages]. The bodies are parts of data.
func ReadPage(data []byte) (Page, error) {
	end := len(data) - 8
	if end < 1 || binary.LittleEndian.Uint64(data[end:]) != xxh3.Hash(data[:end]) {
		return Page{}, ErrDamaged
	}
	r := wire.Reader{Rest: data[:end]}
	p := Page{Phase: r.Uint()}
	for len(r.Rest) > 0 {
		p.Parts = append(p.Parts, Part{r.Key(), r.Uint(), r.Bytes()})
	}
	return p, r.Err
}
