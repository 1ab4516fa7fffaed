package gateway

import (
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/internal/wire/protocol"
)

// frame is a binary frame that is being written. A hub has one, which it uses for each connection in turn.
type frame struct {
	protocol.Records
	// client is the one that the frame is for.
	client dialect
	// current is the chunk of the last Chunk record, in version 1.
	current *chunk
	// tick is the frame's, and motion the poses that have yet to be put in a record, in version 2.
	tick   int64
	motion protocol.Records
	// opening is the length of a frame that has nothing to say.
	opening int

	chooser
	candidates []candidate
	revealed   []byte
}

// dialect is what a client has asked to be sent. The zero value is version 1.
type dialect struct {
	// words is set for version 2.
	words   *protocol.Vocabulary
	deflate bool
}

// encoding writes the records of one version of the protocol.
type encoding interface {
	begin()
	world(w protocol.World)
	// entity brings a client's copy up to date in some fields. With nil components it sends the visible ones.
	entity(e shown, fields wire.Fields, components []byte)
	exit(e shown)
	// endEntities comes after the last call of entity.
	endEntities()
	private(components []byte)
	applied(sequence int64)
	section(c *chunk, level int32, s *section)
	clear(c *chunk)
}

func (f *frame) encoding() encoding {
	if f.client.words == nil {
		return version1{f}
	}
	return version2{f}
}

// reset starts a frame of version 1.
func (f *frame) reset() { f.start(dialect{}, 0) }

func (f *frame) start(client dialect, tick int64) {
	f.Records, f.client, f.tick = f.Records[:0], client, tick
	f.encoding().begin()
	f.opening = len(f.Records)
}

func (f *frame) empty() bool { return len(f.Records) == f.opening }

// clearBlocks has a client forget the version that it has of a chunk's blocks.
func (f *frame) clearBlocks(c *chunk, version uint64) {
	if version != 0 {
		f.encoding().clear(c)
	}
}
