package progress_test

import (
	"fmt"

	"github.com/worldmesh/worldmesh/game/progress"
	"github.com/worldmesh/worldmesh/worldtest"
)

func Example() {
	w := worldtest.New(nil, `{"Name": "school"}`, progress.Plugin)
	pupil := w.Spawn(worldtest.At(0, 0, 0))
	worldtest.Send(w, pupil, progress.GainXP, progress.Gain{Amount: 250})
	fmt.Println("level", worldtest.Meta(w, pupil, progress.Level))
	// Output: level 3
}
