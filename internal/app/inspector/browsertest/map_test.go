package browsertest

import (
	"fmt"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func theMapMovesByMouseTouchAndKeys(t *testing.T, r rig) {
	page := r.inspect(t, r.address)
	offTheMap := chromedp.MouseEvent("mouseMoved", 5, 5) // The map then gives the place of its centre.
	page.do(offTheMap, chromedp.Focus(chromedp.CSS("#map")))
	page.press("0")
	page.await("#place", `^X 96  Z 96$`)
	page.press(kb.ArrowRight + kb.ArrowUp)
	page.await("#place", `^X 1[1-3]\d  Z [5-7]\d$`)
	page.press("0")
	page.await("#place", `^X 96  Z 96$`)

	x, y := page.centre("#map")
	touch := func(kind input.DispatchTouchEventType, offsets ...float64) {
		fingers := []*input.TouchPoint{}
		for i, offset := range offsets {
			fingers = append(fingers, &input.TouchPoint{X: x + offset, Y: y, ID: new(float64(i))})
		}
		dispatch(page, input.DispatchTouchEvent, input.DispatchTouchEventParams{Type: kind, TouchPoints: fingers})
	}
	touch("touchStart", 0)
	touch("touchMove", 100)
	touch("touchEnd")
	page.await("#place", `^X [4-7]\d  Z 96$`)
	// The count is exact only while the whole world is in view, so it tells whether the map has zoomed in.
	page.press("0")
	page.await("#entities", `^\d`)
	touch("touchStart", -20, 20)
	touch("touchMove", -100, 100)
	touch("touchEnd")
	page.await("#entities", `^≈`)
	dispatch(page, input.DispatchMouseEvent,
		input.DispatchMouseEventParams{Type: "mouseWheel", X: x, Y: y, DeltaX: 1, DeltaY: 1500})
	page.await("#entities", `^\d`)

	page.press("0")
	page.do(chromedp.DragAndDropXY(x, y, x, y+100), offTheMap)
	page.await("#place", `^X 9[56]  Z [4-7]\d$`)
}

func aCrowdIsDensityUntilZoomedIn(t *testing.T, r rig) {
	page := r.inspect(t, r.address)
	page.do(chromedp.Focus(chromedp.CSS("#world")))
	page.press("c")
	page.await("#legend", `^Density.*\s+8,000$`)
	page.await("#entities", `^≈ [\d,]+$`)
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
	page := r.inspect(t, r.address)
	page.fill("#query", "5747e000-0000-4000-8000-00000000dead"+kb.Enter)
	page.await("#search-problem", `00000000dead`)
	page.fill("#query", runner+kb.Enter)
	page.await("#entity-uuid", runner)
	page.await("#search-problem", `^$`)
	id := page.text("#entity-id")
	for column := range 3 {
		page.await("#entity-region", fmt.Sprintf("^%d_0$", column))
	}
	page.awaitChange("#place", page.await("#place", `Z 20$`))

	page.click("#deselect")
	page.await("#entity-uuid", `^$`)
	page.fill("#query", id+kb.Enter)
	page.await("#entity-uuid", runner)
}
