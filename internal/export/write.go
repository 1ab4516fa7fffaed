package export

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"iter"

	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/internal/wire/jsonfile"
)

// Write writes a whole export. The lines must come in the order of their keys, as [Lines.Sorted] gives them. After an
// error, what was written has no last line, so [Read] refuses it.
func Write(to io.Writer, header Header, lines iter.Seq[wire.Line]) error {
	out := bufio.NewWriterSize(to, 64<<10)
	writeLine := func(json []byte) error {
		_, _ = out.Write(json) // the error sticks
		return out.WriteByte('\n')
	}
	if err := writeLine(header.Line()); err != nil {
		return err
	}
	var last []byte
	var end footer
	for line := range lines {
		switch order := bytes.Compare(last, line.Key); {
		case order > 0:
			return fmt.Errorf("lines are out of order at %.100s", line.JSON)
		case order == 0 && line.IsEntity():
			return fmt.Errorf("an entity is in the world twice: %.100s", line.JSON)
		}
		if err := writeLine(line.JSON); err != nil {
			return err
		}
		last = append(last[:0], line.Key...)
		end.Lines++
	}
	if err := writeLine(footerCodec.AppendJSON(nil, &end, nil)); err != nil {
		return err
	}
	return out.Flush()
}

// WriteFile is [Write] to a file, which never holds part of an export.
func WriteFile(path string, header Header, lines iter.Seq[wire.Line]) error {
	return jsonfile.WriteFile(path, func(to io.Writer) error { return Write(to, header, lines) })
}
