package browsertest

import (
	"fmt"
	"testing"
)

func theMapMovesByMouseTouchAndKeys(t *testing.T, r rig) {
	page := r.inspect(t, "")
	offTheMap := point{5, 5} // With the mouse there, the map gives the place of its centre.
	page.mouse(offTheMap, false)
	page.await("#place", `^X 96  Z 96$`)
	page.press(right + up)
	page.await("#place", `^X 1[1-3]\d  Z [5-7]\d$`)
	page.press("0")
	page.await("#place", `^X 96  Z 96$`)

	middle := page.centre("#map")
	page.touch(middle)
	page.touch(middle.plus(100, 0))
	page.touch()
	page.await("#place", `^X [4-7]\d  Z 96$`)
	page.press("0")
	page.touch(middle.plus(-20, 0), middle.plus(20, 0))
	page.touch(middle.plus(-100, 0), middle.plus(100, 0))
	page.touch()
	const zoom = `new URLSearchParams(location.hash).get("zoom")`
	page.until(zoom + ` > 8`)
	page.wheel(middle, 1500)
	page.until(zoom + ` < 4`)

	page.press("0")
	page.mouse(middle, true)
	page.mouse(middle.plus(0, 100), false)
	page.mouse(offTheMap, false)
	page.await("#place", `^X 9[56]  Z [4-7]\d$`)
}

func aCrowdIsDensityUntilZoomedIn(t *testing.T, r rig) {
	page := r.inspect(t, "")
	page.choose("#world", "crowd")
	page.await("#legend", `density\s+8,000$`)
	page.await("#omission", "Too many entities to draw each. Zoom in")
	page.await("#entities", `^≈ 8,000$`)
	// Inside a region, only density is redder than this.
	page.until(`{ const map = document.querySelector("#map");
		const {data} = map.getContext("2d").getImageData(map.width / 2 + 40, map.height / 2 + 40, 60, 60);
		data.filter((value, i) => i %% 4 === 0 && value > 60).length > 500 }`)
	for range 3 {
		page.click("#zoom-in")
	}
	page.await("#legend", `^Entity\s+[\d,]+$`)
}

func anEntityIsFollowedOverBorders(t *testing.T, r rig) {
	page := r.inspect(t, "")
	page.await("#legend", "Fighter")
	page.fill("#find", "5747e000-0000-4000-8000-00000000dead"+enter)
	page.await("#search-problem", `00000000dead`)
	page.click("#map") // The statue stands at its centre.
	page.await("#entity-uuid", statue)
	page.await("#search-problem", `^$`)
	page.fill("#find", runner+enter)
	page.await("#entity-uuid", runner)
	page.await("#entity-region", "_")
	id := page.text("#entity-id")
	for column := range 3 {
		page.await("#entity-region", fmt.Sprintf("^%d_0$", column))
	}
	page.awaitChange("#place", page.await("#place", `Z 20$`))

	page.click("#deselect")
	page.await("#entity-uuid", `^$`)
	page.fill("#find", id+enter)
	page.await("#entity-uuid", runner)
}
