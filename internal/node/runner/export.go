package runner

import (
	"context"
	"sync"

	"github.com/worldmesh/worldmesh/internal/export"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// pageSize is how many bytes of an export a node sends in one round, so that its pulse never waits long behind one.
const pageSize = 1 << 20

// exportPart is one node's part of an export.
type exportPart struct {
	mu    sync.Mutex
	hash  export.Hash
	pages []wire.Writer
}

func (s *exportPart) add(line wire.Line, keep bool) {
	var hash export.Hash
	hash.Add(line)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hash.Merge(hash)
	if !keep {
		return
	}
	if len(s.pages) == 0 || len(s.pages[len(s.pages)-1]) >= pageSize {
		s.pages = append(s.pages, nil)
	}
	page := &s.pages[len(s.pages)-1]
	page.Bytes(line.Key)
	page.Bytes(line.JSON)
}

// gather sends the share, a page each round, to the nodes that want it, and returns what this node was sent. Each
// frame ends with a byte that says whether more will follow.
func (s *exportPart) gather(ctx context.Context, link *link, wanted []bool) (*export.Lines, error) {
	var lines export.Lines
	for more := true; more; {
		var page, flag wire.Writer
		if len(s.pages) > 0 {
			page, s.pages[0], s.pages = s.pages[0], nil, s.pages[1:]
		}
		flag.Bool(len(s.pages) > 0)
		page = append(page, flag...)
		frames := make([][]byte, len(wanted))
		for i := range frames {
			if frames[i] = flag; wanted[i] {
				frames[i] = page
			}
		}
		frames, err := link.exchange(ctx, frames)
		if err != nil {
			return nil, err
		}
		more = false
		for _, frame := range frames {
			r := wire.Reader{Rest: frame}
			for len(r.Rest) > 1 {
				lines.Add(wire.Line{Key: r.Bytes(), JSON: r.Bytes()})
			}
			if more = r.Bool() || more; r.Err != nil {
				return nil, r.Err
			}
		}
	}
	return &lines, nil
}
