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
