package cluster

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/worldmesh/worldmesh/internal/region"
)

// Area is a rectangle of a world, in blocks. It includes its minimums and excludes its maximums. Make one with
// [Area.UnmarshalText].
type Area struct {
	World string

	minX, minZ, maxX, maxZ int64
}

// parseArea reads WORLD:MINX,MINZ,MAXX,MAXZ.
func parseArea(text string) (Area, error) {
	colon := strings.LastIndexByte(text, ':')
	numbers := strings.Split(text[colon+1:], ",")
	if colon < 1 || len(numbers) != 4 {
		return Area{}, fmt.Errorf("area %.80q: want WORLD:MINX,MINZ,MAXX,MAXZ, such as meadow:0,0,1024,2048", text)
	}
	a := Area{World: text[:colon]}
	for i, field := range []*int64{&a.minX, &a.minZ, &a.maxX, &a.maxZ} {
		var err error
		if *field, err = strconv.ParseInt(strings.TrimSpace(numbers[i]), 10, 64); err != nil {
			return Area{}, fmt.Errorf("area %.80q: %.40q is not a whole number of blocks", text, numbers[i])
		}
	}
	if a.minX >= a.maxX || a.minZ >= a.maxZ {
		return Area{}, fmt.Errorf("area %.80q is empty: MINX must be below MAXX, and MINZ below MAXZ", text)
	}
	return a, nil
}

// String returns WORLD:MINX,MINZ,MAXX,MAXZ.
func (a Area) String() string {
	return fmt.Sprintf("%s:%d,%d,%d,%d", a.World, a.minX, a.minZ, a.maxX, a.maxZ)
}

// MarshalText writes the area as [Area.String] does.
func (a Area) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

// UnmarshalText reverses [Area.String], and refuses an area that is empty.
func (a *Area) UnmarshalText(text []byte) (err error) {
	*a, err = parseArea(string(text))
	return err
}

// overlaps reports whether any block of a region, which is width blocks wide, is in the area.
func (a Area) overlaps(key region.Key, width int64) bool {
	if key.ID.IsHome() || width <= 0 || key.World != a.World {
		return false
	}
	column, row := key.ID.Cell()
	x, z := int64(column)*width, int64(row)*width
	return x < a.maxX && x+width > a.minX && z < a.maxZ && z+width > a.minZ
}
