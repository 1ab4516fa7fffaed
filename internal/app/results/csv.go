package results

import (
	"encoding/binary"
	"encoding/hex"
	"io"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/worldmesh/worldmesh/internal/base/tabular"
)

// csvWriter appends cells straight to its buffer, where encoding/csv would need a string for each.
type csvWriter struct {
	to io.Writer
	// stretches hold the text of consecutive rows, so that several cores can work at once. Between two calls only the
	// first has any.
	stretches [][]byte
}

func newCSVWriter(to io.Writer, columns []tabular.Column) *csvWriter {
	var header []byte
	for i := range columns {
		header = append(appendText(header, columns[i].Name), ',')
	}
	header[len(header)-1] = '\n'
	return &csvWriter{to, [][]byte{header}}
}

func (w *csvWriter) Write(rows *tabular.Table) error {
	const stretchRows, worthWriting = 2048, 4096
	count := (rows.Rows + stretchRows - 1) / stretchRows
	for len(w.stretches) < count {
		w.stretches = append(w.stretches, nil)
	}
	tabular.Share(rows.Rows, count, func(i int) {
		w.stretches[i] = appendRows(w.stretches[i], rows, i*stretchRows, min((i+1)*stretchRows, rows.Rows))
	})
	if count == 1 && len(w.stretches[0]) < worthWriting {
		return nil
	}
	return w.flush()
}

func (w *csvWriter) Close() error { return w.flush() }

func (w *csvWriter) flush() error {
	for i, text := range w.stretches {
		if w.stretches[i] = text[:0]; len(text) > 0 {
			if _, err := w.to.Write(text); err != nil {
				return err
			}
		}
	}
	return nil
}

func appendRows(text []byte, rows *tabular.Table, first, end int) []byte {
	for row := first; row < end; row++ {
		for i := range rows.Columns {
			if c := &rows.Columns[i]; c.Has(row) {
				text = appendCell(text, c, row)
			}
			text = append(text, ',')
		}
		text[len(text)-1] = '\n'
	}
	return text
}

func appendCell(dst []byte, c *tabular.Column, row int) []byte {
	switch c.Kind {
	case tabular.Int:
		return strconv.AppendInt(dst, int64(c.Words[row]), 10)
	case tabular.Uint:
		return strconv.AppendUint(dst, c.Words[row], 10)
	case tabular.Float:
		return strconv.AppendFloat(dst, math.Float64frombits(c.Words[row]), 'g', -1, 64)
	case tabular.Float32:
		return strconv.AppendFloat(dst, math.Float64frombits(c.Words[row]), 'g', -1, 32)
	case tabular.Bool:
		return strconv.AppendBool(dst, c.Words[row] != 0)
	case tabular.Decimal:
		return append(dst, c.Texts[row]...)
	case tabular.UUID:
		return appendUUID(dst, &c.IDs[row])
	default:
		return appendText(dst, c.Texts[row])
	}
}

func appendUUID(dst []byte, id *[16]byte) []byte {
	digits := func(i int) uint32 { return uint32(hexPairs[id[i]]) | uint32(hexPairs[id[i+1]])<<16 }
	dst = append(dst, "00000000-0000-0000-0000-000000000000"...)
	text, le := (*[36]byte)(dst[len(dst)-36:]), binary.LittleEndian
	le.PutUint64(text[0:], uint64(digits(0))|uint64(digits(2))<<32)
	le.PutUint32(text[9:], digits(4))
	le.PutUint32(text[14:], digits(6))
	le.PutUint32(text[19:], digits(8))
	le.PutUint32(text[24:], digits(10))
	le.PutUint64(text[28:], uint64(digits(12))|uint64(digits(14))<<32)
	return dst
}

// hexPairs has the two digits of each byte.
var hexPairs = func() (pairs [256]uint16) {
	for b := range pairs {
		pairs[b] = binary.LittleEndian.Uint16(hex.AppendEncode(nil, []byte{byte(b)}))
	}
	return pairs
}()

// appendText appends text that no spreadsheet will split, or take for a formula. Empty text is quoted, which tells it
// from a missing value.
func appendText(dst []byte, text string) []byte {
	quoted, ascii := text == "" || text[0] == ' ', true
	for i := range len(text) {
		switch c := text[i]; c {
		case ',', ';', '\t', '"', '\r', '\n':
			quoted = true
		default:
			ascii = ascii && c < utf8.RuneSelf
		}
	}
	if !ascii {
		text = strings.ToValidUTF8(text, string(utf8.RuneError))
	}
	if startsFormula(text) {
		text = "'" + text
	}
	if !quoted {
		return append(dst, text...)
	}
	return append(append(append(dst, '"'), strings.ReplaceAll(text, `"`, `""`)...), '"')
}

// startsFormula looks past white space, as some spreadsheets do.
func startsFormula(text string) bool {
	for i := range len(text) {
		if c := text[i]; c > ' ' {
			return c == '=' || c == '+' || c == '-' || c == '@'
		}
	}
	return false
}
