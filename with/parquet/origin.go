package parquet

import (
	"fmt"
	"io"
	"os"

	"github.com/parquet-go/parquet-go"
)

// originKey is where a file's metadata keeps its origin.
const originKey = "worldmesh"

func readOrigin(result string) ([]byte, error) {
	file, err := os.Open(result)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	table, err := parquet.OpenFile(file, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, err
	}
	origin, ok := table.Lookup(originKey)
	if !ok {
		return nil, fmt.Errorf("%s was not written by worldmesh", result)
	}
	return []byte(origin), nil
}
