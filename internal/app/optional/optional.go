// Package optional holds what a binary can do only if its game imports a package under with/. Each of those brings a
// large library that most games have no use for, and sets its variable here when the program starts.
package optional

import (
	"fmt"
	"io"
	"net/url"
	"os"

	"github.com/worldmesh/worldmesh/internal/base/tabular"
	"github.com/worldmesh/worldmesh/internal/objects"
)

// OpenS3 is nil without with/s3.
var OpenS3 func(*url.URL) (objects.Store, error)

// Parquet is nil without with/parquet.
var Parquet *ParquetFormat

// ParquetFormat reads and writes Parquet files.
type ParquetFormat struct {
	// NewWriter begins a table that keeps a note of its origin, which ReadOrigin returns.
	NewWriter  func(to io.Writer, columns []tabular.Column, origin []byte) tabular.Writer
	ReadOrigin func(path string) ([]byte, error)
	// Read has choose pick some columns by their places in the header, and visits those cells of each row, as text.
	Read func(file *os.File, choose func(header []string) ([]int, error), visit func(cells []string) error) error
}

// Missing says how to get a package under with/.
func Missing(what, name string) error {
	return fmt.Errorf(`this game was built without %s; add this to its main package, run "go mod tidy", and build it again: `+
		`import _ "github.com/worldmesh/worldmesh/with/%s"`, what, name)
}
