package hytale

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/wire/dense"
	"github.com/worldmesh/worldmesh/internal/wire/jsonfile"
)

const (
	columnSections    = 10
	blockVersion      = 6
	blockChunkVersion = 3

	maxColumnEntities = 1 << 16
	maxUnknownNames   = 16
	// maxColumnJSON bounds a column's entities and block components together, since JSON can be far larger than BSON.
	maxColumnJSON = 32 << 20
)

// Column is one chunk, from Y 0 to 319.
type Column struct {
	File string
	At   ecs.ChunkPos
	// Sections are by level, and zero where they are empty.
	Sections [columnSections]Section
	// Entities holds entity documents, in JSON.
	Entities [][]byte
	// Unknown names the first few of its parts that are neither read nor known to be of no use here.
	Unknown []string
	// jsonBytes counts toward maxColumnJSON.
	jsonBytes int
}

// Section is a cube of a column.
type Section struct {
	Runs *dense.Runs
	// Compressed is what Runs.Compress returns. It is made beside them, so that all cores share that work.
	Compressed []byte
	// Data holds the components of blocks, in the order of their positions.
	Data []BlockData
}

// BlockData is the components of a block, as a JSON object with the member Components.
type BlockData struct {
	At   ecs.BlockPos
	JSON []byte
}

// Refuse returns the error for something that is wrong with the column.
func (c *Column) Refuse(err error) error {
	cause := codec.AsError(err)
	if cause.Path != "" {
		cause.Cause = fmt.Sprintf("%.300s: %s", cause.Path, cause.Cause)
	}
	return jsonfile.Place{File: c.File}.Refuse(fmt.Sprintf("column (%d, %d)", c.At.X, c.At.Z), "%s", cause.Cause)
}

func (c *Column) decode(document []byte) error {
	hasSections, skip := false, func(bsoncore.Value) error { return nil }
	parts := readers{
		"ChunkColumn": only(readers{"Sections": func(v bsoncore.Value) error {
			hasSections = true
			return c.readSections(v)
		}}),
		"BlockComponentChunk": only(readers{"BlockComponents": c.readBlockData}),
		"EntityChunk":         only(readers{"Entities": c.readEntities}),
		"BlockChunk":          checkBlockChunk,
		"EnvironmentChunk":    skip, "BlockHealthChunk": skip, "WorldChunk": skip, "ChunkSpawnedNPCData": skip,
	}
	err := readers{"Components": func(v bsoncore.Value) error { return parts.read(v, c.noteUnknown) }}.
		read(bsoncore.Value{Type: bsoncore.TypeEmbeddedDocument, Data: document}, c.noteUnknown)
	if err == nil && !hasSections {
		return errors.New("it has no Components.ChunkColumn.Sections")
	}
	return err
}

func (c *Column) noteUnknown(name string) error {
	if len(c.Unknown) < maxUnknownNames {
		c.Unknown = append(c.Unknown, fmt.Sprintf("%.80q", name))
	}
	return nil
}

// checkBlockChunk reads only the version of what is now a height map and tints. Earlier versions held the sections.
func checkBlockChunk(v bsoncore.Value) error {
	var version int64
	if err := (readers{"Version": intoInt(&version)}).read(v, func(string) error { return nil }); err != nil {
		return err
	}
	return checkVersion(version, blockChunkVersion)
}

func checkVersion(got, want int64) error {
	switch {
	case got < want:
		return fmt.Errorf("has version %d, and this build reads only %d; a newer server converts the chunks that it saves",
			got, want)
	case got > want:
		return fmt.Errorf("has version %d, and this build reads only %d", got, want)
	}
	return nil
}

func (c *Column) readSections(sections bsoncore.Value) error {
	level := 0
	return each(sections, bsoncore.TypeArray, func(_ string, holder bsoncore.Value) error {
		if level == columnSections {
			return fmt.Errorf("is one too many: a column has %d sections", columnSections)
		}
		runs, err := readSection(holder)
		if err == nil && len(runs.Palette()) > 0 {
			c.Sections[level].Runs, c.Sections[level].Compressed = runs, runs.Compress()
		}
		level++
		return err
	})
}

func (c *Column) readBlockData(blocks bsoncore.Value) error {
	seen := map[int]bool{}
	err := each(blocks, bsoncore.TypeEmbeddedDocument, func(key string, holder bsoncore.Value) error {
		index, err := strconv.Atoi(key)
		if err != nil || index < 0 || index >= columnSections*dense.SectionCells || seen[index] {
			return errors.New("is not the index of a cell, or is given twice")
		}
		seen[index] = true
		at := c.At.Origin().Add(int32(index&31), int32(index>>10), int32(index>>5&31))
		json, err := c.holderJSON(holder)
		section := &c.Sections[at.Section().Y]
		section.Data = append(section.Data, BlockData{at, json})
		return err
	})
	for _, section := range c.Sections {
		slices.SortFunc(section.Data, func(a, b BlockData) int { return a.At.Compare(b.At) })
	}
	return err
}

func (c *Column) readEntities(entities bsoncore.Value) error {
	return each(entities, bsoncore.TypeArray, func(_ string, holder bsoncore.Value) error {
		if len(c.Entities) == maxColumnEntities {
			return fmt.Errorf("is one too many: the limit for a column is %d entities", maxColumnEntities)
		}
		json, err := c.holderJSON(holder)
		c.Entities = append(c.Entities, json)
		return err
	})
}

func (c *Column) holderJSON(holder bsoncore.Value) ([]byte, error) {
	if holder.Type != bsoncore.TypeEmbeddedDocument {
		return nil, fmt.Errorf("must be a document, got %v", holder.Type)
	}
	json, err := appendJSON(nil, holder, 0)
	if c.jsonBytes += len(json); c.jsonBytes > maxColumnJSON {
		return nil, fmt.Errorf("is too much: the limit for a column is %d MiB of JSON", maxColumnJSON>>20)
	}
	return json, err
}
