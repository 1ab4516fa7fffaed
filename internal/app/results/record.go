package results

import (
	"slices"

	"github.com/worldmesh/worldmesh/internal/base/tabular"
	"github.com/worldmesh/worldmesh/internal/engine/sample"
)

// TickColumn says after which tick a row was taken.
var TickColumn = tabular.Column{Name: "Tick", Kind: tabular.Int, Required: true}

// Record turns samples of a world into the rows of one table, in order of tick and UUID.
type Record struct {
	sorter tabular.Sorter
	// part holds some of the rows at a time, in their order.
	part tabular.Table
}

// NewRecord returns a record of some fields.
func NewRecord(fields []sample.Field) *Record {
	return &Record{part: tabular.Table{Columns: slices.Insert(sample.New(fields).Table.Columns, 0, TickColumn)}}
}

// Columns returns those of the table.
func (r *Record) Columns() []tabular.Column { return r.part.Columns }

// Write writes a sample that was taken after a tick.
func (r *Record) Write(to tabular.Writer, tick int64, taken *tabular.Table) error {
	const partRows = 32 << 10
	ticks := slices.Repeat([]uint64{uint64(tick)}, min(partRows, taken.Rows))
	for rows := range slices.Chunk(r.sorter.Order(taken.Columns[sample.UUID].IDs), partRows) {
		r.part.Rows, r.part.Columns[0].Words = len(rows), ticks[:len(rows)]
		tabular.Share(len(rows), len(taken.Columns), func(i int) { r.part.Columns[1+i].Pick(&taken.Columns[i], rows) })
		if err := to.Write(&r.part); err != nil {
			return err
		}
	}
	return nil
}
