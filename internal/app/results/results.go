// Package results writes tables as CSV or Parquet, each with a note of what made it.
package results

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/worldmesh/worldmesh/internal/app/optional"
	"github.com/worldmesh/worldmesh/internal/base/tabular"
)

// Format is that of a file.
type Format uint8

// The formats. Where a table must be written, Unnamed means CSV.
const (
	Unnamed Format = iota
	CSV
	Parquet
)

// FormatOf returns the format that a file's ending names.
func FormatOf(path string) Format {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".csv":
		return CSV
	case ".parquet":
		return Parquet
	}
	return Unnamed
}

// Check refuses a file whose format this binary cannot write.
func Check(path string) error {
	if FormatOf(path) == Parquet && optional.Parquet == nil {
		return fmt.Errorf("%s: %w", path, optional.Missing("Parquet", "parquet"))
	}
	return nil
}

// NewWriter begins a table, for a file that has passed [Check]. Only Parquet has room for its origin: for CSV see
// [WriteOrigin].
func NewWriter(to io.Writer, format Format, columns []tabular.Column, origin []byte) tabular.Writer {
	if format == Parquet {
		return optional.Parquet.NewWriter(to, columns, origin)
	}
	return newCSVWriter(to, columns)
}
