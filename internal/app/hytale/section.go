package hytale

import (
	"cmp"
	"errors"
	"fmt"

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
	for i, pair := range levels.ids { // Only here is the even cell in the low half.
		levels.ids[i] = pair<<4 | pair>>4
	}
	s.layers[levelLayer] = levels
}

func (s *section) readName(in *input) int {
	name := string(in.take(in.number(2)))
	if name == "Empty" {
		return 0
	} else if name == "" {
		in.fail(errors.New("its Data has a palette with an empty name"))
	}
	s.names = append(s.names, name)
	return len(s.names)
}

// runs merges the layers. A run ends wherever one of theirs does.
func (s *section) runs() (*dense.Runs, error) {
	runs, numbers := new(dense.Runs), map[[layerCount]int32]uint16{}
	var values [layerCount]int32
	var ends [layerCount]int
	for index := 0; index < dense.SectionCells; {
		end := dense.SectionCells
		for i := range s.layers {
			if ends[i] == index {
				if values[i], ends[i] = s.layers[i].run(index); values[i] == unlisted {
					return nil, fmt.Errorf("cell %d has an id that the %s palette lacks", index, layerNames[i])
				}
			}
			end = min(end, ends[i])
		}
		key := withoutStale(values)
		number, known := numbers[key]
		if !known {
			number = runs.Number(s.cell(key))
			numbers[key] = number
		}
		runs.Extend(end, number)
		index = end
	}
	return runs, nil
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
