package world

import (
	"fmt"
	"strconv"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/patch/field"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// Fill sets the cells of an area in a new world. It calls value for each, row by row from the lowest X and Z, so that
// may draw from [Population.Rand]. It panics if a side is over 65,536 cells, or if the area is outside the world's
// bounds, unless those wrap.
func (f *Field[T]) Fill(p *Population, area Bounds, value func(x, z int) T) {
	if !p.world.game.fields.has(&f.untyped) {
		panic(f.notRegistered())
	}
	if err := p.world.checkFill(area.rect()); err != nil {
		panic(fmt.Sprintf("world: field %q cannot be filled: %v", f.kind.Name, err))
	}
	c := field.Cells{Kind: f.kind, Rect: area.rect()}
	memory := field.NewCells(c.Width() * min(c.Depth(), chunkWidth) * c.Type.Size())
	for ; c.MinZ < int(area.MaxZ); c.MinZ = c.MaxZ {
		c.MaxZ = min(c.MinZ+chunkWidth, int(area.MaxZ))
		c.Bytes = memory[:c.Width()*c.Depth()*c.Type.Size()]
		for z := c.MinZ; z < c.MaxZ; z++ {
			row := field.Numbers[T](c.Bytes)[(z-c.MinZ)*c.Width():][:c.Width()]
			for i := range row {
				if row[i] = value(c.MinX+i, z); row[i]-row[i] != 0 { // It is not finite.
					f.mustHold(field.ToBits(row[i]), ecs.BlockPos{X: int32(c.MinX + i), Z: int32(z)})
				}
			}
		}
		p.world.placeCells(&c, p.emit)
	}
}

// Place is [Field.Fill] for one cell.
func (f *Field[T]) Place(p *Population, at ecs.BlockPos, value T) {
	f.Fill(p, square(at, 1), func(_, _ int) T { return value })
}

func (b Bounds) rect() field.Rect {
	return field.Rect{MinX: int(b.MinX), MinZ: int(b.MinZ), MaxX: int(b.MaxX), MaxZ: int(b.MaxZ)}
}

func (w *World) checkFill(area field.Rect) error {
	limit := Bounds{-MaxCoordinate, -MaxCoordinate, MaxCoordinate + 1, MaxCoordinate + 1}
	if !w.spec.Wrap {
		limit = limit.intersect(w.edge)
	}
	switch {
	case !limit.rect().Covers(area):
		return fmt.Errorf("the area %+v must hold a cell, and lie within %+v", area, limit)
	case max(area.Width(), area.Depth()) > field.MaxSide:
		return fmt.Errorf("the area is %d by %d cells, and each side must be at most %d",
			area.Width(), area.Depth(), field.MaxSide)
	}
	return nil
}

// placeCells emits the parcels that put some cells, of any shape, in their regions.
func (w *World) placeCells(c *field.Cells, emit func(wire.Parcel)) {
	size := c.Type.Size()
	for piece := range w.fields.Pieces(c.Rect) {
		first := (piece.MinZ+piece.Shift.Z-c.MinZ)*c.Width() + piece.MinX + piece.Shift.X - c.MinX
		body := field.AppendCells(wire.Writer{writeCells}, c.Kind, piece.Rect, c.Bytes[first*size:], c.Width()*size)
		emit(wire.Parcel{Kind: wire.Write, To: w.key(w.regionOfCell(piece.MinX, piece.MinZ)), Body: body})
	}
}

func (w *World) regionOfCell(x, z int) region.ID {
	return w.regionOfBlock(ecs.BlockPos{X: int32(x), Z: int32(z)})
}

func (w *World) cellParcels(c *field.Cells) (parcels []wire.Parcel) {
	w.placeCells(c, func(p wire.Parcel) { parcels = append(parcels, p) })
	return parcels
}

// fillRow returns the parcels that set a row of a field, from X and Z on, to numbers as a file gives them. If one of
// those is at fault, the error is a [*codec.Error] whose Path is its index, such as "[3]".
func (w *World) fillRow(name string, x, z int, numbers []string) ([]wire.Parcel, error) {
	kind, err := w.fields.Named(name)
	if err != nil {
		return nil, err
	}
	c := field.Cells{Kind: kind, Rect: field.Rect{MinX: x, MinZ: z, MaxX: x + len(numbers), MaxZ: z + 1}}
	if err := w.checkFill(c.Rect); err != nil {
		return nil, err
	}
	c.Bytes = make([]byte, len(numbers)*c.Type.Size())
	for i, text := range numbers {
		value, err := c.Type.Parse(text)
		if err != nil {
			return nil, &codec.Error{Path: "[" + strconv.Itoa(i) + "]", Cause: err.Error()}
		}
		c.Type.Store(c.Bytes[i*c.Type.Size():], value)
	}
	return w.cellParcels(&c), nil
}
