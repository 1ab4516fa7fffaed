package jsonfile

import (
	"fmt"
	"strings"
	"testing"
)

// The padding moves each mistake across the places at which the decoder refills its buffer.
func TestSyntaxErrorNamesItsKeyWhereverItLies(t *testing.T) {
	const tail = `, "Entities": [{"Components": {"Transform": {"Position": {"X": 1, "Y": 64, "Z": 1}}}}]}`
	for mistake, want := range map[string]string{
		`{"flock": {"Cohesion": Infinity}}`:           ": Settings.flock.Cohesion: ",
		`{"flock": {"Range": [1, {"Far": 'x'}]}}`:     ": Settings.flock.Range[1].Far: ",
		`{"flock": {"Speed": 1, "Speed": 2}}`:         `: Settings.flock.Speed: duplicate key "Speed"`,
		`{"flock": {/* why */ "Coh\u0065sion": 1e}}`:  ": Settings.flock.Cohesion: ",
		`{"flock": {"Cohesion"           5}}`:         ": Settings.flock.Cohesion: ",
		`[{}, {"flock": {"Cohesion":        False}}]`: ": Settings[1].flock.Cohesion: ",
	} {
		for padding := range 600 {
			text := fmt.Sprintf(`{"Name": "%s", "Settings": %s%s`, strings.Repeat("w", padding), mistake, tail)
			r := NewReader("w.json", strings.NewReader(text))
			err := r.Document(nil, func(string) error { return r.Skip() })
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("after %d bytes: got %v, want %q", padding, err, want)
				break
			}
		}
	}
}
