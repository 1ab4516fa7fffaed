package region

import "testing"

func TestKeysReadBack(t *testing.T) {
	for _, id := range []ID{Cell(0, 0), Cell(-1, 1), Cell(1<<27-1, -1<<27), Home(0), Home(Homes - 1)} {
		for _, world := range []string{"", "meadow", "a/b é"} {
			want := Key{world, id}
			if got, err := ParseKey(want.String()); err != nil || got != want {
				t.Errorf("%v read back as %v, %v", want, got, err)
			}
		}
	}
}

func TestCellKeepsNegativeCoordinates(t *testing.T) {
	if x, z := Cell(-3, -1<<27).Cell(); x != -3 || z != -1<<27 {
		t.Errorf("got %d, %d", x, z)
	}
}

func TestMalformedKeyIsRefused(t *testing.T) {
	for _, text := range []string{"", "w", "w/", "w/1", "w/1_x", "w/home", "0_0"} {
		if key, err := ParseKey(text); err == nil {
			t.Errorf("%q read as %v", text, key)
		}
	}
}

// Nodes that plan apart must agree, whatever their builds, so the first cells are pinned.
func TestHilbertCurveGoesFromNeighbourToNeighbour(t *testing.T) {
	const side = 16
	var curve [side * side]ID
	for i := range int32(len(curve)) {
		id := Cell(i%side, i/side)
		curve[id.Hilbert()-Cell(0, 0).Hilbert()] = id
	}
	if want := [...]ID{Cell(0, 0), Cell(0, 1), Cell(1, 1), Cell(1, 0)}; [4]ID(curve[:]) != want {
		t.Errorf("it starts with %v, want %v", curve[:4], want)
	}
	for i := range len(curve) - 1 {
		x, z := curve[i].Cell()
		if nextX, nextZ := curve[i+1].Cell(); (x-nextX)*(x-nextX)+(z-nextZ)*(z-nextZ) != 1 {
			t.Fatalf("%v follows %v", curve[i+1], curve[i])
		}
	}
}
