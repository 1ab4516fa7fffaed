//go:build frontier

package browsertest

import (
	"fmt"
	"math"
	"regexp"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// This file is what a player does with keys and the mouse.

// start closes the menu. It also has each frame count for at most 50 ms, so that on a slow machine she walks slowly,
// and not past her goal.
func (p page) start() {
	p.t.Helper()
	p.click("#play")
	evaluate[bool](p, `{
		const update = frontier.walker.update.bind(frontier.walker);
		let last = performance.now(), clock = last;
		frontier.walker.update = (wish, now) => {
			[last, clock] = [now, clock + Math.min(now - last, 50)];
			update(wish, clock);
		};
		return true;
	}`)
}

// lookAt turns her as the mouse would, and waits until the server knows.
func (p page) lookAt(x, y, z float64) {
	p.t.Helper()
	feet := evaluate[struct{ X, Y, Z float64 }](p, `frontier.walker.position`)
	x, y, z = x-feet.X, y-feet.Y-1.6, z-feet.Z
	yaw, pitch := math.Atan2(-x, -z), math.Atan2(y, math.Hypot(x, z))
	evaluate[bool](p, `!!Object.assign(frontier.look, {yaw: %g, pitch: %g})`, yaw, pitch)
	p.until(`Math.cos(frontier.player.self?.rotation.yaw - %g) > 0.9999 &&
		Math.cos(frontier.player.self.rotation.pitch - %g) > 0.9999`, yaw, pitch)
}

// walkTo holds W until she is at a place, and waits for the server to agree. The page lets go of the key, since the
// test would be late.
func (p page) walkTo(x, z float64) {
	p.t.Helper()
	far := fmt.Sprintf(`(({x, z}) => Math.hypot(x - %g, z - %g))`, x, z)
	p.repeat(far+`(frontier.player.self?.position ?? {}) < 1`, func() {
		evaluate[bool](p, `new Promise((arrived) => (function steer() {
			const {position: {x, z}, velocity} = frontier.walker, there = %s({x, z}) < 0.6;
			if (!there) frontier.look.yaw = Math.atan2(x - %g, z - %g);
			dispatchEvent(new KeyboardEvent(there ? "keyup" : "keydown", {code: "KeyW"}));
			there && velocity.x === 0 && velocity.z === 0 ? arrived(true) : requestAnimationFrame(steer);
		})())`, far, x, z)
	})
}

// The buttons of the mouse.
const left, right = 0, 2

// mouse clicks once, at a moment when a condition holds, so that no sheep can stray into the way. It is the page's own
// event, since the browser's would move the mouse, and so turn her.
func (p page) mouse(button int, when string) {
	p.t.Helper()
	p.until(`%s && document.getElementById("world").dispatchEvent(new MouseEvent("mousedown", {button: %d}))`,
		when, button)
}

// obey presses a key once, at a moment when the hint says something.
func (p page) obey(hint, code string) {
	p.t.Helper()
	p.until(`document.getElementById("hint").innerText.includes(%q) &&
		dispatchEvent(new KeyboardEvent("keydown", {code: %q}))`, hint, code)
}

func (p page) hold(item string) {
	p.t.Helper()
	p.press(fmt.Sprint(1 + evaluate[int](p, `frontier.hands.slots.findIndex((s) => s.Id === %q)`, item)))
	p.await("#slots .held", regexp.QuoteMeta(item))
}

func (p page) say(line string) {
	p.t.Helper()
	p.press(kb.Enter)
	if _, err := chromedp.Call(p.ctx, input.InsertText, input.InsertTextParams{Text: line}); err != nil {
		p.t.Fatal(err)
	}
	p.press(kb.Enter)
}
