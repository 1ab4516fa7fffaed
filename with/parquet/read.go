package parquet

import (
	"errors"
	"fmt"
	"io"
	"math/big"
	"os"
	"slices"
	"strconv"

	"github.com/google/uuid"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/worldmesh/worldmesh/internal/wire/jsonfile"
)

// readBatch is how many rows are turned into text at once.
const readBatch = 4096

// columnReader gives the values of one column as text, so that the rest need know only one kind of cell.
type columnReader struct {
	index  int
	asText func(parquet.Value) string
	reader parquet.ColumnChunkValueReader
	cells  []string
}

// source is a file's name, for refusals.
type source struct{ jsonfile.Place }

func read(file *os.File, choose func(header []string) ([]int, error), visit func(cells []string) error) error {
	s := source{jsonfile.Place{File: file.Name()}}
	var content *parquet.File
	err := s.guard(func() error {
		info, err := file.Stat()
		if err == nil {
			content, err = parquet.OpenFile(file, info.Size(),
				parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
		}
		return err
	})
	if err != nil {
		return err
	}
	wanted, err := s.columns(content.Schema(), choose)
	if err != nil {
		return err
	}
	cells, values := make([]string, len(wanted)), make([]parquet.Value, readBatch)
	for _, group := range content.RowGroups() {
		for done := int64(0); done < group.NumRows(); done += readBatch {
			count := min(group.NumRows()-done, readBatch)
			for _, c := range wanted {
				if err := s.guard(func() error { return c.load(group, done, values[:count]) }); err != nil {
					return err
				}
			}
			for i := range count {
				for j, c := range wanted {
					cells[j] = c.cells[i]
				}
				if err := visit(cells); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// guard turns a failure of the library, which may panic at a damaged file, into a refusal.
func (s source) guard(read func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
		if err != nil {
			err = s.Refuse("", "is not a whole Parquet file: %.200v", err)
		}
	}()
	return read()
}

// load reads the next batch of a group, of which some rows are done.
func (c *columnReader) load(group parquet.RowGroup, done int64, values []parquet.Value) error {
	if done == 0 {
		c.reader = parquet.NewColumnChunkValueReader(group.ColumnChunks()[c.index])
	}
	for c.cells = c.cells[:0]; len(c.cells) < len(values); {
		n, err := c.reader.ReadValues(values[len(c.cells):])
		for _, value := range values[len(c.cells):][:n] {
			if c.cells = append(c.cells, ""); !value.IsNull() {
				c.cells[len(c.cells)-1] = c.asText(value)
			}
		}
		if err != nil && (!errors.Is(err, io.EOF) || len(c.cells) < len(values)) {
			return err
		}
	}
	if done+int64(len(values)) == group.NumRows() {
		return c.reader.Close()
	}
	return nil
}

func (s source) columns(schema *parquet.Schema, choose func([]string) ([]int, error)) (wanted []*columnReader, _ error) {
	var header []string
	for _, field := range schema.Fields() {
		header = append(header, field.Name())
	}
	places, err := choose(header)
	if err != nil {
		return nil, err
	}
	for _, at := range places {
		leaf, ok := schema.Lookup(header[at])
		if !ok || !leaf.Node.Leaf() || leaf.MaxRepetitionLevel > 0 || textOf(leaf.Node.Type()) == nil {
			return nil, s.Refuse(header[at], "must hold text, numbers, booleans or UUIDs; cast it to one of those")
		}
		wanted = append(wanted, &columnReader{index: leaf.ColumnIndex, asText: textOf(leaf.Node.Type())})
	}
	return wanted, nil
}

// textOf returns nil for a type, such as a date, whose stored value is not what it means.
func textOf(t parquet.Type) func(parquet.Value) string {
	var logical format.LogicalTypeValue
	if t.LogicalType() != nil {
		logical = t.LogicalType().Value
	}
	switch logical := logical.(type) {
	case nil, *format.StringType, *format.EnumType, *format.JsonType, *format.NullType:
	case *format.UUIDType:
		return func(v parquet.Value) string { return uuid.UUID(v.ByteArray()).String() }
	case *format.DecimalType:
		return func(v parquet.Value) string { return decimalText(v, int(logical.Scale)) }
	case *format.IntType:
		if !logical.IsSigned && t.Kind() == parquet.Int32 {
			return func(v parquet.Value) string { return strconv.FormatUint(uint64(v.Uint32()), 10) }
		} else if !logical.IsSigned {
			return func(v parquet.Value) string { return strconv.FormatUint(v.Uint64(), 10) }
		}
	default:
		return nil
	}
	if t.Kind() == parquet.Int96 {
		return nil
	}
	return plainText
}

func plainText(v parquet.Value) string {
	switch v.Kind() {
	case parquet.Boolean:
		return strconv.FormatBool(v.Boolean())
	case parquet.Int32:
		return strconv.Itoa(int(v.Int32()))
	case parquet.Int64:
		return strconv.FormatInt(v.Int64(), 10)
	case parquet.Float:
		return strconv.FormatFloat(float64(v.Float()), 'f', -1, 32)
	case parquet.Double:
		return strconv.FormatFloat(v.Double(), 'f', -1, 64)
	}
	return string(v.ByteArray())
}

// decimalText writes a whole number, which may be in big-endian two's complement, with a point before its last digits.
func decimalText(v parquet.Value, scale int) string {
	n := new(big.Int)
	if slices.Contains([]parquet.Kind{parquet.Int32, parquet.Int64}, v.Kind()) {
		n.SetString(plainText(v), 10)
	} else if b := v.ByteArray(); n.SetBytes(b).Bit(max(8*len(b)-1, 0)) == 1 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
	}
	const maxScale = 76 // that of the widest decimals
	scale = min(scale, maxScale)
	return new(big.Rat).SetFrac(n, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)).FloatString(scale)
}
