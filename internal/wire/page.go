package wire

// Page is some of what a region has captured for an export.
type Page struct {
	Pieces []Piece
	// More is set unless these are the last.
	More bool
}

// Piece is a part of a capture.
type Piece struct {
	Kind  PieceKind
	Bytes []byte
}

// PieceKind says what a [Piece] holds.
type PieceKind uint8

const (
	RecordPiece   PieceKind = iota + 1 // the next bytes of a snapshot of a world's region, whose number is CaptureSeq
	PlayerPiece                        // an offline player's binary form
	DocumentPiece                      // the document of a player who is logging in
	LinesPiece                         // the lines of the mail that waits for offline players
)

// CaptureSeq is the number of a snapshot that is captured, and so is no commit.
const CaptureSeq = 1

// Page appends p.
func (w *Writer) Page(p Page) {
	w.Bool(p.More)
	w.Count(len(p.Pieces))
	for _, piece := range p.Pieces {
		w.Byte(byte(piece.Kind))
		w.Bytes(piece.Bytes)
	}
}

// Page reads a page whose bytes are parts of the input.
func (r *Reader) Page() Page {
	p := Page{More: r.Bool()}
	for n := r.Count(); n > 0 && r.Err == nil; n-- {
		p.Pieces = append(p.Pieces, Piece{PieceKind(r.Byte()), r.Bytes()})
	}
	return p
}
