package gateway

import "github.com/worldmesh/worldmesh/internal/wire/protocol"

// frame is a binary frame that is being written. A hub has one, which it uses for each connection in turn.
type frame struct {
	protocol.Records
	// current is the chunk of the last Chunk record.
	current *chunk

	chooser
	candidates []candidate
}

func (f *frame) reset() { f.Records, f.current = f.Records[:0], nil }

// in makes the records that follow be about a chunk.
func (f *frame) in(c *chunk) {
	if f.current != c {
		f.current = c
		f.Tag(protocol.Chunk)
		f.Int(int64(c.at.X))
		f.Int(int64(c.at.Z))
	}
}

// clearBlocks has a client forget the version that it has of a chunk's blocks.
func (f *frame) clearBlocks(c *chunk, version uint64) {
	if version != 0 {
		f.in(c)
		f.Tag(protocol.Clear)
	}
}
