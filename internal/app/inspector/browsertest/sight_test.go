//go:build browsers && unix

package browsertest

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// still returns a world of entities that stand in a square, and more keys.
func still(name string, count, from, to int, keys string) string {
	return fmt.Sprintf(`{"Name": %q, "TickRate": 5, %s "Spawns": [{"Count": %d,
		"Area": {"MinX": %d, "MinZ": %[4]d, "MaxX": %[5]d, "MaxZ": %[5]d}}]}`, name, keys, count, from, to)
}

// pixels is an expression for how many of the map's pixels pass a test of r, g and b.
func pixels(test string) string {
	return `(() => { const map = document.querySelector("#map");
		const {data} = map.getContext("2d").getImageData(0, 0, map.width, map.height); let n = 0;
		for (let i = 0; i < data.length; i += 4) { const r = data[i], g = data[i + 1], b = data[i + 2]; n += ` + test + ` }
		return n })()`
}

// lifePixels counts those of living cells.
var lifePixels = pixels("r === 110 && g === 243 && b === 165")

func anUnboundedWorldIsFoundAsleep(t *testing.T, r rig) {
	r = r.serve(t, still("far", 20, -1000, -990, `"RegionChunks": 2,`), `{"Name": "ruin", "RegionChunks": 2,
		"Blocks": [{"X": 5000, "Z": 700, "Name": "Life"}, {"X": 5001, "Z": 700, "Name": "Life"},
			{"X": 5000, "Z": 701, "Name": "Life"}, {"X": 5001, "Z": 701, "Name": "Life"}], "Plugins": []}`,
		`{"Name": "void"}`)
	r.await(t, "/v1/cluster", `"Regions":[]`)
	page := r.inspect(t, "world=far")
	page.await("#legend", `^Entity\s+20$`)
	page.await("#entities", `20$`)
	page.choose("#world", "ruin")
	page.until("%s > 0", lifePixels)

	page.choose("#world", "void")
	page.await("#entities", `^≈ 0$`)
	r.call(t, "POST", "/v1/worlds/void/entities", `{"Components": {"Transform": {"Position": {"X": 9000, "Z": 9000}}}}`)
	page.await("#legend", `^Entity\s+1$`)
}

func lifeSurvivesItsStartAndIsKeptInSight(t *testing.T, r rig) {
	page := r.serve(t, "../../../../examples/life.json", "--nodes", "3").inspect(t, "")
	page.await("#tick", `^[\d,]{3,}$`)
	page.until("%s > 0", lifePixels)
}

func countsAreOfWhatTheySay(t *testing.T, r rig) {
	const bounds = `"RegionChunks": 2, "Bounds": {"MaxX": 256, "MaxZ": 256},`
	r = r.serve(t, "testdata/yard.json", still("many", 20000, 0, 256, bounds), `{"Name": "pair", "Entities": [
		{"Components": {"Transform": {}}}, {"Components": {"Transform": {"Position": {"X": 10}}}}]}`)
	page := r.inspect(t, "world=many&x=9&z=9&zoom=40")
	r.await(t, "/v1/cluster", `"Entities":20000`)
	page.await("#regions", "^[1-4]$") // The others have gone to sleep.
	page.await("#entities", "^≈ 20,000$")
	page.await("#migrations", "^0$")

	// The second entity is 50 pixels past the edge: out of sight, but among those that are watched.
	zoom := (evaluate[float64](page, `document.querySelector("#map").clientWidth`)/2 + 50) / 10
	page.run(`location.hash = "world=pair&x=0&z=0&zoom=%v"`, zoom)
	page.await("#legend", `^Entity\s+1$`)
	page.press("-")
	page.await("#legend", `^Entity\s+2$`)

	page.run(`globalThis.counts = []; const e = document.querySelector("#entities");
		new MutationObserver(() => counts.push(e.textContent)).observe(e, {childList: true})`)
	page.choose("#world", "yard")
	page.await("#entities", "^100$")
	page.await("#migrations", "^[1-9]")
	for _, count := range evaluate[[]string](page, "counts") {
		if count != "100" && count != "counting…" && !regexp.MustCompile(`^≈ (9\d|100)$`).MatchString(count) {
			t.Errorf("while the map filled, the count was %q", count)
		}
	}
}

func theMapSaysWhatItLeavesOut(t *testing.T, r rig) {
	var sparse []string
	for i := range 17 * 17 {
		sparse = append(sparse, fmt.Sprintf(`{"Components": {"Transform": {"Position": {"X": %d, "Z": %d}}}}`,
			i%17*32+16, i/17*32+16))
	}
	r = r.serve(t, still("wide", 50, 0, 2048, `"RegionChunks": 32, "Bounds": {"MaxX": 2304, "MaxZ": 2048},`),
		still("packed", 5500, 0, 8, ""),
		`{"Name": "sparse", "TickRate": 1, "RegionChunks": 1, "Entities": [`+strings.Join(sparse, ",")+`]}`)
	page := r.inspect(t, "world=wide")
	page.await("#omission", "^Zoom in to see blocks")
	page.press("++")
	page.await("#omission", "^$")
	page.run(`location.hash = "world=packed&x=4&z=4&zoom=64"`)
	page.await("#omission", "even this close. A query lists them")
	page.choose("#world", "sparse")
	page.await("#omission", "^Over 256 regions")
	page.until("%s >= 289", pixels("r > 200 && g > 200 && b < 170"))
}

func regionsAreLabelledAtAnyZoom(t *testing.T, r rig) {
	plain := still("plain", 200, 0, 512, `"RegionChunks": 4, "Bounds": {"MaxX": 512, "MaxZ": 512},`)
	page := r.serve(t, plain).inspect(t, "")
	page.resize(1024, 700)
	// What the last frame wrote on the map, within its edges.
	page.run(`const pen = CanvasRenderingContext2D.prototype, {fillText, setTransform} = pen;
		pen.setTransform = function (...a) { globalThis.written = []; setTransform.apply(this, a) };
		pen.fillText = function (text, x, y) {
			if (x > 0 && y > 0 && x < this.canvas.width && y < this.canvas.height) written.push(text);
			fillText.call(this, text, x, y) }`)
	const matching = `globalThis.written?.filter((text) => %s.test(text)).length === %d`
	page.until(matching, `/^node-1/`, 16)
	page.await("#key", "^node-1$")
	page.click(`#colouring [value="load"]`)
	page.await("#key", `(?s)idle.*ms a tick`)
	page.run(`location.hash = "x=200&z=200&zoom=30"`)
	page.until(matching, `/^node-1 · .* ms$/`, 1)
}

func theAddressHoldsWorldViewAndSelection(t *testing.T, r rig) {
	page := r.serve(t, still("first", 1, 0, 9, ""), "testdata/market.json").inspect(t, "world=moon")
	page.await("#news", "There is no world moon")
	page.choose("#world", "market")
	page.await("#entities", "^2$")
	page.press(" n++" + left)
	page.await("#connection", "Paused")
	page.show("query")
	page.mouse(point{5, 5}, false)
	page.until(`/zoom=.*entity=.{36}&.*panel=query$/.test(location.hash)`)
	place, uuid, address := page.text("#place"), page.text("#entity-uuid"), evaluate[string](page, "location.hash")

	page.reload()
	page.await("#world", "^market$")
	page.await("#pause", "^Resume$")
	page.await("#entity-uuid", uuid)
	page.await("#place", "^"+place+"$")
	page.await("#query-panel", "Where")
	page.until(`location.hash === %q`, address)
}

func everyPanelIsBesideTheMapAtAnyWidth(t *testing.T, r rig) {
	page := r.serve(t, "testdata/market.json").inspect(t, "entity="+statue)
	page.join("ada")
	for _, size := range [][2]int{{1280, 800}, {960, 700}, {740, 360}, {390, 780}, {320, 600}} {
		page.resize(size[0], size[1])
		for _, panel := range []string{"nodes", "query", "players", "letters", "instances", "entity", "play"} {
			page.show(panel)
			page.until(`["main", "#stick", "#mode", "#inventory", "aside:has(#%s-panel:not([hidden]))"].every((part) => {
				const {left, top, right, bottom, height} = document.querySelector(part).getBoundingClientRect();
				return left >= 0 && top >= 0 && right < innerWidth + 1 && bottom < innerHeight + 1 && height > 20 }) &&
				document.documentElement.scrollWidth <= innerWidth`, panel)
		}
		page.photograph(strconv.Itoa(size[0]))
	}
}
