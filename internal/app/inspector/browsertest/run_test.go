package browsertest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
	"github.com/worldmesh/worldmesh/world"
)

type voter struct {
	Party string
	Age   float64
}

var (
	voterType = ecs.Define("Voter", codec.Derive(voter{}))
	moisture  = world.DefineField("Moisture", 0.0)

	// townModel puts a voter on every block but those of the last column, on ground that gets wetter along X.
	townModel = world.Plugin{
		Name: "town", Components: []ecs.Component{voterType},
		Parts: []world.Part{
			moisture, world.Populate(populateTown),
			world.DefineFigure("Age", voterType, func(v *voter) float64 { return v.Age }),
			world.System{Name: "age", Query: ecs.All(voterType), Each: age},
		},
	}
)

func age(e world.Entity) { world.Get(e, voterType).Age++ }

func populateTown(p *world.Population) error {
	b, h := p.World().Spec().Bounds, ecs.NewHolder()
	moisture.Fill(p, *b, func(x, _ int) float64 { return float64(x) / 2 })
	for x := range b.MaxX - 1 {
		for z := range b.MaxZ {
			ecs.TransformType.In(h).Put(ecs.Transform{Position: ecs.Vec3{X: float64(x) + 0.5, Z: float64(z) + 0.5}})
			voterType.In(h).Put(voter{Party: []string{"Left", "Right"}[(x+z)%2], Age: float64(z)})
			p.Spawn(h)
		}
	}
	return nil
}

// watchRun starts a paused run of 20 ticks on a square map, and opens its page.
func (r rig) watchRun(t *testing.T, side int, keys string) (tab, *testrig.Process) {
	path := filepath.Join(t.TempDir(), "town.json")
	text := fmt.Sprintf(`{"Name": "town", "Bounds": {"MinX": 0, "MinZ": 0, "MaxX": %d, "MaxZ": %[1]d}, %s}`, side, keys)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	command := exec.Command(os.Args[0], "run", path, "--ticks", "20", "--watch", "127.0.0.1:0", "--paused")
	command.Env = append(os.Environ(), modelVariable+"=1")
	process := testrig.Start(t, command)
	page := r.open(t, awaitOutput(t, process, regexp.MustCompile(`http://\S+/`)))
	page.await("#connection", "Paused")
	return page, process
}

// coloursAtCentre is an expression for the colours in the middle of the map, sorted.
const coloursAtCentre = `(() => { const map = document.querySelector("#map");
	const {data} = map.getContext("2d").getImageData(map.width / 2 - 100, map.height / 2 - 100, 200, 200);
	return [...new Set(Array.from({length: 200 * 200}, (_, i) => data.slice(4 * i, 4 * i + 3).join()))].sort() })()`

func aRunIsSteppedColouredChartedAndPaced(t *testing.T, r rig) {
	page, process := r.watchRun(t, 41, `"Plugins": ["town"]`)
	page.await("#colour-legend", `Left\s+820\s+Right\s+820`)
	page.await("#ground-legend", `^0\s+10\s+20$`)
	page.choose("#colour", "Voter.Age")
	page.await("#colour-legend", `^0\s+20\s+40$`)
	page.click("#step")
	page.await("#tick", "^1$")
	page.await("#colour-legend", `^1\s+21\s+41$`)
	page.await(".chart output", "^21$")
	page.click("#map")
	page.await("#document", `"Age": ?21`)
	page.press(".....")
	page.await("#tick", "^6$")

	page.choose("#pace", "100")
	page.click("#pause")
	page.await("#connection", "Ended")
	page.await(".chart .levels", `^20\s+40$`)
	page.until(`document.querySelector(".chart path").getAttribute("d").split("L").length === 21`)
	page.await("#colour-legend", `^20\s+40\s+60$`)
	if process.Exited() {
		t.Error("the run left its page:", process.Output())
	}
}

func aLatticeFinerThanThePixelsShowsItsColoursAndNoBlend(t *testing.T, r rig) {
	page, _ := r.watchRun(t, 601, `"Plugins": ["town"]`)
	page.await("#colour-legend", `Left\s+180,300\s+Right\s+180,300`)
	page.until(coloursAtCentre + `.join(" ") === "251,146,60 76,154,255"`)
}

func aRunShowsBlocksAndEntitiesWithNoPosition(t *testing.T, r rig) {
	page, _ := r.watchRun(t, 8, `"Plugins": [], "Entities": [{"Components": {"Voter": {"Party": "<b>"}}}],
		"Blocks": [{"X": 4, "Y": 0, "Z": 4, "Name": "Stone"}, {"X": 4, "Y": 1, "Z": 4, "Name": "Moss"}]`)
	page.await("#colour-legend", `^<b>\s+1$`)
	page.await("#ground-legend", `^Moss\s+1$`)
	page.await("#no-figures", "no figures")
	page.until(coloursAtCentre + `.length === 2`)
}
