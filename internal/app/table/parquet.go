package table

import (
	"errors"
	"os"
	"unicode/utf8"

	"github.com/worldmesh/worldmesh/internal/app/optional"
	"github.com/worldmesh/worldmesh/internal/wire/jsonfile"
)

func (s Source) readParquet(file *os.File, columns []Column, visit func(*Row) error) error {
	whole := jsonfile.Place{File: s.Path}
	if optional.Parquet == nil {
		return whole.Refuse("", "%v", optional.Missing("Parquet", "parquet"))
	}
	choose := func(header []string) ([]int, error) {
		places, _ := locate(columns, header)
		return places, checkHeader(whole, columns, header)
	}
	row := &Row{path: s.Path, Cells: make([]string, len(columns))}
	numbers := numbers{mark: '.'} // Decimal is for CSV: the numbers here were never text.
	return optional.Parquet.Read(file, choose, func(cells []string) (err error) {
		row.Line++
		for i, cell := range cells {
			if !utf8.ValidString(cell) {
				err = errors.New("is not text in UTF-8")
			} else if row.Cells[i] = clean(cell); columns[i].Numbers && row.Cells[i] != "" {
				row.Cells[i], err = numbers.read(row.Cells[i])
			}
			if err != nil {
				return row.Place().Refuse(columns[i].Name, "%.80q %v", cell, err)
			}
		}
		return visit(row)
	})
}
