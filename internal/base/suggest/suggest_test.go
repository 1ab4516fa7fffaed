package suggest

import "testing"

func TestOnlyNearMissesAreSuggested(t *testing.T) {
	known := []string{"Health", "Velocity", "X", "Wallet"}
	for name, want := range map[string]string{
		"Helth": "Health", "HEALTH": "Health", "Velcoty": "Velocity", "x": "X", "Y": "", "Player": "", "": "",
	} {
		if got, ok := Nearest(name, known); got != want || ok != (want != "") {
			t.Errorf("for %q got %q and %v, want %q", name, got, ok, want)
		}
	}
}
