// Package hytalerig writes the files of a Hytale server, for tests. It shares no code with the reader.
package hytalerig

import (
	"encoding/binary"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/klauspost/compress/zstd"
	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"

	"github.com/worldmesh/worldmesh/ecs"
)

// Doc is a BSON document. Its values are Docs, []Doc, []byte, UUIDs, strings, float64, int, int64, bool, nil and
// [bsoncore.Value].
type Doc map[string]any

// At returns the document at the end of a path of keys, in which a number is a place in a list.
func (d Doc) At(path ...any) Doc {
	var at any = d
	for _, step := range path {
		if i, ok := step.(int); ok {
			at = at.([]Doc)[i]
		} else {
			at = at.(Doc)[step.(string)]
		}
	}
	return at.(Doc)
}

// Section returns the components of one of a column's sections.
func (d Doc) Section(level int) Doc {
	return d.At("Components", "ChunkColumn", "Sections", level, "Components")
}

// BSON encodes the document, with its keys in order.
func (d Doc) BSON() []byte {
	start, dst := bsoncore.AppendDocumentStart(nil)
	for _, key := range slices.Sorted(maps.Keys(d)) {
		dst = appendElement(dst, key, d[key])
	}
	dst, _ = bsoncore.AppendDocumentEnd(dst, start)
	return dst
}

func appendElement(dst []byte, key string, value any) []byte {
	switch v := value.(type) {
	case Doc:
		return bsoncore.AppendDocumentElement(dst, key, v.BSON())
	case []Doc:
		start, dst := bsoncore.AppendArrayElementStart(dst, key)
		for i, element := range v {
			dst = appendElement(dst, strconv.Itoa(i), element)
		}
		dst, _ = bsoncore.AppendArrayEnd(dst, start)
		return dst
	case []byte:
		return bsoncore.AppendBinaryElement(dst, key, 0, v)
	case ecs.Ref:
		return bsoncore.AppendBinaryElement(dst, key, 4, v[:])
	case string:
		return bsoncore.AppendStringElement(dst, key, v)
	case float64:
		return bsoncore.AppendDoubleElement(dst, key, v)
	case int:
		return bsoncore.AppendInt32Element(dst, key, int32(v))
	case int64:
		return bsoncore.AppendInt64Element(dst, key, v)
	case bool:
		return bsoncore.AppendBooleanElement(dst, key, v)
	case nil:
		return bsoncore.AppendNullElement(dst, key)
	}
	return bsoncore.AppendValueElement(dst, key, value.(bsoncore.Value))
}

// Column returns a column's document. It calls cell with positions within the column.
func Column(cell func(at ecs.BlockPos) ecs.Cell, entities ...Doc) Doc {
	sections, cells := make([]Doc, 10), make([]ecs.Cell, 32*32*32)
	for level := range sections {
		for i := range cells {
			cells[i] = cell(ecs.BlockPos{X: int32(i & 31), Y: int32(32*level + i>>10), Z: int32(i >> 5 & 31)})
		}
		sections[level] = Doc{"Components": section(cells)}
	}
	return Doc{"Components": Doc{
		"ChunkColumn": Doc{"Sections": sections}, "BlockComponentChunk": Doc{"BlockComponents": Doc{}},
		"EntityChunk": Doc{"Entities": entities}, "BlockChunk": Doc{"Version": 3, "Data": []byte{0}}, "WorldChunk": Doc{},
	}}
}

// Entity returns an entity's document. With the zero UUID it has none.
func Entity(id ecs.Ref, x, y, z float64) Doc {
	components := Doc{"Transform": Doc{"Position": Doc{"X": x, "Y": y, "Z": z}}}
	if !id.IsZero() {
		components["UUID"] = Doc{"UUID": id}
	}
	return Doc{"Components": components}
}

var compressor, _ = zstd.NewWriter(nil, zstd.WithEncoderCRC(false))

// Stored returns a column as a region file holds it: two lengths, and a frame.
func Stored(document []byte) []byte {
	frame := compressor.EncodeAll(document, nil)
	return append(be32(be32(nil, len(document)), len(frame)), frame...)
}

// RegionFile returns the file that holds some stored columns, by slot.
func RegionFile(columns map[int][]byte) []byte {
	const segment = 4096
	header, body := be32(be32(be32([]byte("HytaleIndexedStorage"), 1), 1024), segment), []byte{}
	for slot := range 1024 {
		if columns[slot] == nil {
			header = be32(header, 0)
			continue
		}
		body = append(body, make([]byte, -len(body)&(segment-1))...)
		header, body = be32(header, len(body)/segment+1), append(body, columns[slot]...)
	}
	return append(header, body...)
}

// WriteWorld writes a world's folder, with some stored columns.
func WriteWorld(t testing.TB, folder, config string, columns map[ecs.ChunkPos][]byte) {
	files := map[string]map[int][]byte{}
	for at, column := range columns {
		name := fmt.Sprintf("%d.%d.region.bin", at.X>>5, at.Z>>5)
		if files[name] == nil {
			files[name] = map[int][]byte{}
		}
		files[name][int(at.Z&31<<5|at.X&31)] = column
	}
	Write(t, filepath.Join(folder, "config.json"), []byte(config))
	for name, slots := range files {
		Write(t, filepath.Join(folder, "chunks", name), RegionFile(slots))
	}
}

// Write writes a file, and the folders that it is in.
func Write(t testing.TB, path string, content []byte) {
	t.Helper()
	err := os.MkdirAll(filepath.Dir(path), 0o755)
	if err == nil {
		err = os.WriteFile(path, content, 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func be16(dst []byte, n int) []byte { return binary.BigEndian.AppendUint16(dst, uint16(n)) }
func be32(dst []byte, n int) []byte { return binary.BigEndian.AppendUint32(dst, uint32(n)) }
