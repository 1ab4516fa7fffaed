package player_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/world"
	"github.com/worldmesh/worldmesh/worldtest"
)

func TestCommandsTakeNamesWithSpacesAndHintAtNearOnes(t *testing.T) {
	w := worldtest.New(t, `{"Name": "town"}`, slices.Concat(others, plugins)...)
	admin := w.Join("Root", world.Admin)
	w.Join("Ada Lovelace")
	w.Join("guest-bob")
	for _, c := range [][2]string{
		{"/pay ada  lovelace 3", "You have sent 3 coins to ada lovelace."},
		{"/xp Ada Lovelace 5", "Granted 5 xp"},
		{"/tp Ada Lovelace", "Teleported"},
		{"/poison Ada Lovelace", "at work"},
		{"/pay bob 3", `nobody called "bob" is online (did you mean "guest-bob"?)`},
		{"/pay Ada Lovelase 3", `did you mean "Ada Lovelace"`},
	} {
		if got := strings.Join(admin.Command(c[0]), "\n"); !strings.Contains(got, c[1]) {
			t.Errorf("%s: got %q, want %q", c[0], got, c[1])
		}
	}
}
