package cluster

import (
	"fmt"

	"github.com/worldmesh/worldmesh/internal/region"
)

// A log is stored as pieces, so that a record may have any size. A piece's first byte says whether it ends a record.
const (
	pieceContinues = '+'
	pieceEnds      = '.'
)

// cutIntoPieces copies a record into one piece or more, each with up to size bytes of it, and room for a checksum.
func cutIntoPieces(record []byte, size int) [][]byte {
	pieces := make([][]byte, 0, len(record)/size+1)
	for {
		n := min(size, len(record))
		piece := append(make([]byte, 1, 1+n+fileSealSize), record[:n]...)
		if record = record[n:]; len(record) == 0 {
			piece[0] = pieceEnds
			return append(pieces, piece)
		}
		piece[0] = pieceContinues
		pieces = append(pieces, piece)
	}
}

// joinPieces copies a log's pieces into records, and checks that they are as many as the head says.
func joinPieces[Piece string | []byte](key region.Key, head storedHead, pieces []Piece) ([][]byte, error) {
	var records [][]byte
	start, size := 0, 0
	for i, piece := range pieces {
		if len(piece) == 0 || piece[0] != pieceEnds && piece[0] != pieceContinues {
			return nil, fmt.Errorf("%w: piece %d of the log of region %q cannot be read", ErrDamaged, i, key)
		}
		if size += len(piece) - 1; piece[0] == pieceContinues {
			continue
		}
		record := make([]byte, 0, size)
		for _, part := range pieces[start : i+1] {
			record = append(record, part[1:]...)
		}
		records, start, size = append(records, record), i+1, 0
	}
	if want := head.seq - head.folded; uint64(len(records)) != want || start != len(pieces) {
		return nil, fmt.Errorf("%w: the log of region %q should be %d whole records, and has %d",
			ErrDamaged, key, want, len(records))
	}
	return records, nil
}
