package browsertest

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"github.com/worldmesh/worldmesh/internal/rigs/browserrig"
)

func startChromium(t *testing.T) browser {
	chromium := browserrig.Start(t, chromedp.DisableGPU)
	return func(t *testing.T) driver { return &chromiumTab{t: t, ctx: browserrig.Open(t, chromium, "about:blank")} }
}

// chromiumTab drives a tab by the DevTools protocol.
type chromiumTab struct {
	t             *testing.T
	ctx           context.Context
	mouseDown     bool
	control       bool
	fingersOnPage int
}

func dispatch[P any](c *chromiumTab, command cdp.Command[P, cdp.Empty], event P) {
	c.t.Helper()
	if _, err := chromedp.Call(c.ctx, command, event); err != nil {
		c.t.Fatal(err)
	}
}

func (c *chromiumTab) navigate(url string) { browserrig.Run(c.t, c.ctx, chromedp.Navigate(url)) }

func (c *chromiumTab) reload() { browserrig.Run(c.t, c.ctx, chromedp.Reload()) }

func (c *chromiumTab) resize(width, height int) {
	browserrig.Run(c.t, c.ctx, chromedp.EmulateViewport(int64(width), int64(height)))
}

func (c *chromiumTab) screenshot() []byte {
	return browserrig.Run(c.t, c.ctx, chromedp.CaptureScreenshot())
}

func (c *chromiumTab) evaluate(script string) []byte {
	c.t.Helper()
	return browserrig.Run(c.t, c.ctx, chromedp.Evaluate[json.RawMessage](script, chromedp.EvalAwaitPromise))
}

// namedKeys has the name and the Windows code of each key that is not a letter or a digit.
var namedKeys = map[string]struct {
	name string
	code int64
}{
	enter: {"Enter", 13}, escape: {"Escape", 27}, control: {"Control", 17}, tabKey: {"Tab", 9}, home: {"Home", 36},
	left: {"ArrowLeft", 37}, up: {"ArrowUp", 38}, right: {"ArrowRight", 39},
}

func (c *chromiumTab) key(key string, down bool) {
	const controlBit = 2
	event := input.DispatchKeyEventParams{Type: "keyUp", Key: key, Code: "Key" + strings.ToUpper(key), Text: key}
	if named, ok := namedKeys[key]; ok {
		event.Key, event.Code, event.WindowsVirtualKeyCode, event.Text = named.name, named.name, named.code, ""
	}
	if key == control {
		c.control = down
	}
	if c.control {
		event.Modifiers = controlBit
	} else if key == enter {
		event.Text = "\r"
	}
	if down {
		event.Type = "keyDown"
	}
	dispatch(c, input.DispatchKeyEvent, event)
}

func (c *chromiumTab) mouse(at point, down bool) {
	event := input.DispatchMouseEventParams{Type: "mouseMoved", X: at.X, Y: at.Y}
	if c.mouseDown {
		event.Button, event.Buttons = "left", 1
	}
	if dispatch(c, input.DispatchMouseEvent, event); down == c.mouseDown {
		return
	}
	event.Type, event.Button, event.Buttons, event.ClickCount = "mouseReleased", "left", 0, 1
	if c.mouseDown = down; down {
		event.Type, event.Buttons = "mousePressed", 1
	}
	dispatch(c, input.DispatchMouseEvent, event)
}

func (c *chromiumTab) wheel(at point, pixels int) {
	dispatch(c, input.DispatchMouseEvent,
		input.DispatchMouseEventParams{Type: "mouseWheel", X: at.X, Y: at.Y, DeltaX: 1, DeltaY: float64(pixels)})
}

func (c *chromiumTab) touch(fingers ...point) {
	event := input.DispatchTouchEventParams{Type: "touchMove", TouchPoints: []*input.TouchPoint{}}
	for i, at := range fingers {
		event.TouchPoints = append(event.TouchPoints, &input.TouchPoint{X: at.X, Y: at.Y, ID: new(float64(i))})
	}
	if len(fingers) == 0 {
		event.Type = "touchEnd"
	} else if c.fingersOnPage == 0 {
		event.Type = "touchStart"
	}
	c.fingersOnPage = len(fingers)
	dispatch(c, input.DispatchTouchEvent, event)
}
