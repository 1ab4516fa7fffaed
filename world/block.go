package world

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/base/suggest"
)

// MaxBlockNameBytes is the longest name of a block or a fluid. A block's position is held to [MaxCoordinate], and its
// components and meta to [MaxEntityBytes].
const MaxBlockNameBytes = 256

// emptyName is what documents call the absence of a block or a fluid. In Go that is "", and both are accepted.
const emptyName = "Empty"

// Block is a block document: everything at one position.
type Block struct {
	At ecs.BlockPos
	ecs.Cell
	// Data is the block's components and meta, or nil.
	Data *ecs.BlockHolder
	// Only says how much of the cell is replaced when the block is placed.
	Only BlockPart
}

// BlockPart is a part of a cell.
type BlockPart uint8

const (
	// WholeCell is the block, its components and meta, and the fluid.
	WholeCell BlockPart = iota
	// SolidPart is all but the fluid.
	SolidPart
	// FluidPart is the fluid alone.
	FluidPart
)

// over returns what a cell becomes when this part of another is put in it.
func (part BlockPart) over(was, with ecs.Cell) ecs.Cell {
	switch part {
	case SolidPart:
		with.Fluid = was.Fluid
	case FluidPart:
		was.Fluid = with.Fluid
		return was
	}
	return with
}

// plainCell gives each way of saying "nothing" the zero value, so that cells can be compared.
func plainCell(c ecs.Cell) ecs.Cell {
	if c.Name == "" || c.Name == emptyName {
		c = ecs.Cell{Fluid: c.Fluid}
	}
	if c.Fluid.Name == "" || c.Fluid.Name == emptyName {
		c.Fluid = ecs.Fluid{}
	}
	return c
}

// orNothing is plainCell for one name.
func orNothing(name string) string {
	if name == emptyName {
		return ""
	}
	return name
}

func checkBlockName(name string) error {
	switch {
	case len(name) > MaxBlockNameBytes:
		return fmt.Errorf("must be at most %d bytes long, got %d", MaxBlockNameBytes, len(name))
	case !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
		return fmt.Errorf("must be text with no control characters, got %q", name)
	}
	return nil
}

func checkCell(c *ecs.Cell) error {
	if err := checkBlockName(c.Name); err != nil {
		return codec.AsError(err).Within(0, "Name")
	}
	if err := checkBlockName(c.Fluid.Name); err != nil {
		return codec.AsError(err).Within(0, "Fluid.Name")
	}
	return nil
}

func checkBlockPos(at ecs.BlockPos) error {
	for i, n := range [...]int32{at.X, at.Y, at.Z} {
		if n < -MaxCoordinate || n > MaxCoordinate {
			return badSpec("XYZ"[i:i+1], "must be within %d of the origin, got %d", MaxCoordinate, n)
		}
	}
	return nil
}

// checkInside refuses a position that is nowhere in the world.
func (w *World) checkInside(at ecs.BlockPos) error {
	const cause = "must be inside the world's Bounds, from %d to %d, got %d"
	if err := checkBlockPos(at); err != nil || w.spec.Wrap {
		return err
	}
	if x := int64(at.X); x < w.edge.MinX || x >= w.edge.MaxX {
		return badSpec("X", cause, w.edge.MinX, w.edge.MaxX-1, x)
	}
	if z := int64(at.Z); z < w.edge.MinZ || z >= w.edge.MaxZ {
		return badSpec("Z", cause, w.edge.MinZ, w.edge.MaxZ-1, z)
	}
	return nil
}

// CheckBlock refuses a block that is outside the world or past a limit. An error is a [*codec.Error].
func (w *World) CheckBlock(b *Block) error {
	return cmp.Or(w.checkInside(b.At), b.checkContent())
}

func (g *Game) mustKnowBlock(b *Block) {
	if b.Data != nil {
		g.mustKnowAll(&b.Data.Components)
	}
}

func (b *Block) checkContent() error {
	if b.Data != nil {
		if err := checkSize(len(b.Data.AppendBinary(nil, true))); err != nil {
			return badSpec("Components", "%v", err)
		}
	}
	return checkCell(&b.Cell)
}

var (
	coordinateCodec = codec.Integer.With(codec.Range[int32](-MaxCoordinate, MaxCoordinate))
	blockNameCodec  = codec.String.With(codec.Check(checkBlockName))
	fluidCodec      = codec.Builder(ecs.Fluid{},
		codec.Field("Name", blockNameCodec, func(f *ecs.Fluid) *string { return &f.Name }).Required(),
		codec.Field("Level", codec.Integer, func(f *ecs.Fluid) *int32 { return &f.Level }),
	)

	blockKeys = []string{"X", "Y", "Z", "Name", "Rotation", "Filler", "Support", "Fluid", "Components", "Meta"}
)

// decodeBlock reads a block document, such as an element of a world file's "Blocks", and checks it. Components and
// meta that the game does not know are kept. An error is a [*codec.Error].
func (w *World) decodeBlock(src []byte) (Block, []*codec.Error, error) {
	d := blockDecoder{game: w.game}
	if err := d.decode(src); err != nil {
		return Block{}, nil, err
	}
	if err := w.checkInside(d.block.At); err != nil {
		return Block{}, nil, d.place(err)
	}
	return d.block, d.warnings, nil
}

// blockDecoder reads one block document.
type blockDecoder struct {
	game     *Game
	block    Block
	warnings []*codec.Error
	// offsets holds where each of blockKeys has its value, or 0.
	offsets [10]int64
	// data is the members that belong to the block's holder.
	data ecs.BlockHolder
}

func blockKey(key string) int {
	for i, known := range blockKeys {
		if strings.EqualFold(key, known) {
			return i
		}
	}
	return -1
}

func (d *blockDecoder) decode(src []byte) error {
	if err := codec.Members(src, d.member); err != nil {
		return err
	}
	b := &d.block
	if b.Name == "" && b.Fluid.Name == "" {
		return d.place(badSpec("Name", "is required; %q is the name for no block", emptyName))
	}
	b.Cell = plainCell(b.Cell)
	if !d.data.IsEmpty() {
		if b.Name == "" {
			return d.place(badSpec("Name", "must name a block, since an empty cell cannot have components or meta"))
		}
		b.Data = new(d.data)
	}
	return d.place(b.checkContent())
}

// place gives an error whose path is a key the offset of that key's value.
func (d *blockDecoder) place(err error) error {
	if err == nil {
		return nil
	}
	e := codec.AsError(err)
	if i := blockKey(e.Path); i >= 0 {
		return e.Within(d.offsets[i], "")
	}
	return e
}

func (d *blockDecoder) member(key string, value []byte, offset int64) error {
	i := blockKey(key)
	if i < 0 {
		return fmt.Errorf("unknown key %.80q%s", key, suggest.Hint(key, blockKeys))
	}
	if d.offsets[i] != 0 {
		return fmt.Errorf("duplicate key %q", blockKeys[i])
	}
	d.offsets[i] = offset
	switch b := &d.block; blockKeys[i] {
	case "X":
		return coordinateCodec.DecodeStrict(value, &b.At.X)
	case "Y":
		return coordinateCodec.DecodeStrict(value, &b.At.Y)
	case "Z":
		return coordinateCodec.DecodeStrict(value, &b.At.Z)
	case "Name":
		return blockNameCodec.DecodeStrict(value, &b.Name)
	case "Rotation":
		return codec.Integer.DecodeStrict(value, &b.Rotation)
	case "Filler":
		return codec.Integer.DecodeStrict(value, &b.Filler)
	case "Support":
		return codec.Integer.DecodeStrict(value, &b.Support)
	case "Fluid":
		return fluidCodec.DecodeStrict(value, &b.Fluid)
	case "Components":
		return d.components(value, offset)
	}
	return ecs.BlockMeta.DecodeJSON(value, &d.data.Meta)
}

func (d *blockDecoder) components(value []byte, offset int64) error {
	components, warnings, err := d.game.components.DecodeComponents(value)
	if err != nil {
		return err
	}
	d.data.Components = *components
	for _, warning := range warnings {
		d.warnings = append(d.warnings, warning.Within(offset, "Components"))
	}
	return nil
}

// AppendDocument appends the block's document, leaving out what is zero. Equal blocks give equal bytes.
func (b *Block) AppendDocument(dst []byte) []byte {
	number := func(key string, n int32) { dst = strconv.AppendInt(append(dst, key...), int64(n), 10) }
	extra := func(key string, n int32) {
		if n != 0 {
			number(key, n)
		}
	}
	number(`{"X":`, b.At.X)
	number(`,"Y":`, b.At.Y)
	number(`,"Z":`, b.At.Z)
	dst = codec.AppendString(append(dst, `,"Name":`...), cmp.Or(b.Name, emptyName))
	extra(`,"Rotation":`, b.Rotation)
	extra(`,"Filler":`, b.Filler)
	extra(`,"Support":`, b.Support)
	if b.Fluid.Name != "" {
		dst = codec.AppendString(append(dst, `,"Fluid":{"Name":`...), b.Fluid.Name)
		number(`,"Level":`, b.Fluid.Level)
		dst = append(dst, '}')
	}
	if b.Data != nil {
		dst = b.Data.AppendMembers(dst)
	}
	return append(dst, '}')
}
