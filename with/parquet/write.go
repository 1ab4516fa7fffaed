package parquet

import (
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress/zstd"

	"github.com/worldmesh/worldmesh/internal/base/tabular"
)

// groupCells is the size of a row group, which is held in memory until it is full.
const groupCells = 1 << 20

var fastZstd = &zstd.Codec{Level: zstd.SpeedFastest}

type writer struct {
	file *parquet.GenericWriter[any]
	// cells counts those in the present row group.
	cells   int
	columns []columnWriter
}

func newWriter(to io.Writer, columns []tabular.Column, origin []byte) tabular.Writer {
	root := orderedGroup{Group: parquet.Group{}}
	for i := range columns {
		name, node := columns[i].Name, nodeOf(&columns[i])
		root.Group[name] = node
		root.fields = append(root.fields, parquet.Group{name: node}.Fields()...)
	}
	schema := parquet.NewSchema("worldmesh", root)
	metadata := parquet.KeyValueMetadata(originKey, string(origin))
	w := &writer{file: parquet.NewGenericWriter[any](to, schema, metadata)}
	for i, column := range w.file.ColumnWriters() {
		w.columns = append(w.columns, columnWriter{to: column, index: i})
	}
	return w
}

// orderedGroup keeps its columns in the order given, where the library's would sort them by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

func nodeOf(c *tabular.Column) (node parquet.Node) {
	switch c.Kind {
	case tabular.Int:
		node = parquet.Int(64)
	case tabular.Uint:
		node = parquet.Uint(64)
	case tabular.Float, tabular.Decimal:
		node = parquet.Leaf(parquet.DoubleType)
	case tabular.Float32:
		node = parquet.Leaf(parquet.FloatType)
	case tabular.Bool:
		node = parquet.Leaf(parquet.BooleanType)
	case tabular.UUID:
		node = parquet.UUID()
	case tabular.Text:
		node = parquet.String()
	}
	// The plain encoding is the one that every reader knows. UUIDs and measurements would not compress.
	if node = parquet.Encoded(node, &parquet.Plain); c.Kind != tabular.UUID && c.Kind != tabular.Float {
		node = parquet.Compressed(node, fastZstd)
	}
	if c.Required {
		return node
	}
	return parquet.Optional(node)
}

func (w *writer) Write(rows *tabular.Table) error {
	tabular.Share(rows.Rows, len(w.columns), func(i int) { w.columns[i].write(&rows.Columns[i], rows.Rows) })
	for i := range w.columns {
		if err := w.columns[i].err; err != nil {
			return err
		}
	}
	if w.cells += rows.Rows * len(rows.Columns); w.cells < groupCells {
		return nil
	}
	w.cells = 0
	return w.file.Flush()
}

func (w *writer) Close() error { return w.file.Close() }

// columnWriter turns a column into the library's values. Each may be written by a goroutine of its own.
type columnWriter struct {
	to     *parquet.ColumnWriter
	index  int
	values []parquet.Value
	text   []byte
	err    error
}

func (p *columnWriter) write(c *tabular.Column, rows int) {
	const batch = 1024 // few enough to stay in the processor's cache
	for first := 0; first < rows && p.err == nil; first += batch {
		count := min(batch, rows-first)
		p.values = slices.Grow(p.values[:0], count)[:count]
		held := min(max(c.Len()-first, 0), count)
		if clear(p.values[held:]); held > 0 { // The zero value is null.
			p.convert(p.values[:held], c, first)
		}
		for i := 0; i < held && !c.Required; i++ {
			if c.Has(first + i) {
				p.values[i] = p.values[i].Level(0, 1, p.index)
			} else {
				p.values[i] = parquet.Value{}
			}
		}
		_, p.err = p.to.WriteRowValues(p.values)
	}
}

// convert fills values from a column's rows, starting at first.
func (p *columnWriter) convert(values []parquet.Value, c *tabular.Column, first int) {
	switch c.Kind {
	case tabular.Int, tabular.Uint:
		for i := range values {
			values[i] = parquet.Int64Value(int64(c.Words[first+i]))
		}
	case tabular.Float:
		for i := range values {
			values[i] = parquet.DoubleValue(math.Float64frombits(c.Words[first+i]))
		}
	case tabular.Float32:
		for i := range values {
			values[i] = parquet.FloatValue(float32(math.Float64frombits(c.Words[first+i])))
		}
	case tabular.Bool:
		for i := range values {
			values[i] = parquet.BooleanValue(c.Words[first+i] != 0)
		}
	case tabular.Decimal:
		for i := range values {
			x, _ := strconv.ParseFloat(c.Texts[first+i], 64)
			values[i] = parquet.DoubleValue(x)
		}
	case tabular.UUID:
		for i := range values {
			values[i] = parquet.FixedLenByteArrayValue(c.IDs[first+i][:])
		}
	case tabular.Text:
		p.text = p.text[:0]
		for i, text := range c.Texts[first:][:len(values)] {
			if !utf8.ValidString(text) { // Readers would refuse the whole file.
				text = strings.ToValidUTF8(text, string(utf8.RuneError))
			}
			p.text = append(p.text, text...)
			values[i] = parquet.ByteArrayValue(p.text[len(p.text)-len(text):])
		}
	}
}
