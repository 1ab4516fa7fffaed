// Package parquet lets a game's binary read tables from Parquet files, and write its results to them. CSV needs nothing.
//
//	import _ "github.com/worldmesh/worldmesh/with/parquet"
//
// It is a package apart because its library is slow to compile.
package parquet

import "github.com/worldmesh/worldmesh/internal/app/optional"

func init() {
	optional.Parquet = &optional.ParquetFormat{NewWriter: newWriter, ReadOrigin: readOrigin, Read: read}
}
