package hytale

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/wire/dense"
)

// section is the six layers in which the game stores what worldmesh keeps as one cell.
type section struct {
	layers [layerCount]layer
	// names holds those of blocks and fluids, whose layers have a place in it plus one. A place of 0 is none.
	names []string
}

const (
	blockLayer = iota
	fillerLayer
	rotationLayer
	supportLayer
	fluidLayer
	levelLayer
	layerCount
)

var layerNames = [layerCount]string{"block", "filler", "rotation", "support", "fluid", "level"}

func readSection(holder bsoncore.Value) (*dense.Runs, error) {
	s := new(section)
	err := only(readers{"Components": only(readers{
		"ChunkSection": only(nil),
		"Block":        versioned(blockVersion, s.readBlocks),
		"Fluid":        versioned(0, s.readFluids),
		"BlockPhysics": versioned(0, func(in *input) { s.layers[supportLayer] = in.nibbles() }),
	})})(holder)
	if err != nil {
		return nil, err
	}
	return s.runs()
}

// versioned returns the reader of a document with Version and Data.
func versioned(want int64, read func(*input)) func(bsoncore.Value) error {
	return func(v bsoncore.Value) error {
		var version int64
		var in input
		err := only(readers{"Version": intoInt(&version), "Data": intoBytes(&in.rest)})(v)
		if err = cmp.Or(checkVersion(version, want), err); err != nil {
			return err
		}
		if read(&in); in.err == nil && len(in.rest) > 0 {
			return fmt.Errorf("its Data has the wrong length: %d bytes are left over", len(in.rest))
		}
		return in.err
	}
}

func (s *section) readBlocks(in *input) {
	in.take(4) // How many of the game's renamings of blocks have been applied.
	if s.layers[blockLayer] = in.palette(s.readName); s.layers[blockLayer].ids != nil {
		in.take(2) // The cells that tick.
		in.take(8 * in.number(2))
	}
	s.layers[fillerLayer] = in.palette(func(in *input) int { return in.number(2) })
	s.layers[rotationLayer] = in.palette(func(in *input) int { return in.number(1) })
	for range 2 { // Local and global light.
		if in.take(2); in.number(1) != 0 {
			in.take(in.number(4))
		}
	}
	in.take(4) // Two counts of changes.
}

func (s *section) readFluids(in *input) {
	s.layers[fluidLayer] = in.palette(s.readName)
	levels := in.nibbles()
	for rest := levels.ids; len(rest) > 0; rest = rest[8:] { // Only here is the even cell in the low half.
		const low = 0x0f0f0f0f0f0f0f0f
		pairs := binary.LittleEndian.Uint64(rest)
		binary.LittleEndian.PutUint64(rest, pairs&low<<4|pairs>>4&low)
	}
	s.layers[levelLayer] = levels
}

func (s *section) readName(in *input) int {
	name := string(in.take(in.number(2)))
	switch name {
	case "Empty":
		return 0
	case "":
		in.fail(errors.New("its Data has a palette with an empty name"))
	}
	s.names = append(s.names, name)
	return len(s.names)
}

// runs merges the layers. A run ends wherever one of theirs does.
func (s *section) runs() (*dense.Runs, error) {
	cells := cellNumbers{section: s, runs: new(dense.Runs), plain: make([]uint16, len(s.names)+1)}
	var values [layerCount]int32
	var ends [layerCount]int
	// Nearly all runs end where the block changes, so the other layers are looked at only once one of theirs has.
	for index, othersEnd := 0, 0; index < dense.SectionCells; {
		last := blockLayer
		if index == othersEnd {
			last = layerCount - 1
		}
		for i := range last + 1 {
			if ends[i] == index {
				if values[i], ends[i] = s.layers[i].run(index); values[i] == unlisted {
					return nil, fmt.Errorf("cell %d has an id that the %s palette lacks", index, layerNames[i])
				}
			}
		}
		if index == othersEnd {
			othersEnd = slices.Min(ends[blockLayer+1:])
		}
		index = min(ends[blockLayer], othersEnd)
		cells.runs.Extend(index, cells.number(&values))
	}
	return cells.runs, nil
}

// cellNumbers remembers the number that some runs have for each cell of a section.
type cellNumbers struct {
	section *section
	runs    *dense.Runs
	// plain is for a block with nothing else, by the value of its layer. It has 0 for one that has not been met.
	plain  []uint16
	others map[[layerCount]int32]uint16
}

func (c *cellNumbers) number(values *[layerCount]int32) uint16 {
	if values[fillerLayer]|values[rotationLayer]|values[supportLayer]|values[fluidLayer] == 0 {
		block := values[blockLayer]
		if block != 0 && c.plain[block] == 0 {
			c.plain[block] = c.runs.Number(ecs.Cell{Name: c.section.names[block-1]})
		}
		return c.plain[block]
	}
	key := withoutStale(*values)
	number, known := c.others[key]
	if !known {
		if c.others == nil {
			c.others = map[[layerCount]int32]uint16{}
		}
		number = c.runs.Number(c.section.cell(key))
		c.others[key] = number
	}
	return number
}

// withoutStale clears what the game leaves behind in a cell whose block or fluid has gone.
func withoutStale(values [layerCount]int32) [layerCount]int32 {
	if values[blockLayer] == 0 {
		values[fillerLayer], values[rotationLayer], values[supportLayer] = 0, 0, 0
	}
	if values[fluidLayer] == 0 {
		values[levelLayer] = 0
	}
	return values
}

func (s *section) cell(values [layerCount]int32) ecs.Cell {
	name := func(layer int) string {
		if values[layer] == 0 {
			return ""
		}
		return s.names[values[layer]-1]
	}
	return ecs.Cell{
		Name: name(blockLayer), Rotation: values[rotationLayer], Filler: values[fillerLayer],
		Support: values[supportLayer], Fluid: ecs.Fluid{Name: name(fluidLayer), Level: values[levelLayer]},
	}
}
