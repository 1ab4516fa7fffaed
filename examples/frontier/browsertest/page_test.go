//go:build frontier

package browsertest

import (
	"bytes"
	"context"
	"fmt"
	"image/png"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/worldmesh/worldmesh/internal/rigs/browserrig"
	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
)

// startServer returns the URL of three nodes, as `make play` starts them, with one more world file.
func startServer(t *testing.T, world string) string {
	address := testrig.Address(testrig.FreePort(t))
	process := testrig.Start(t, exec.Command("../../../bin/frontier", "serve", "../world.json", "../crypt.json", world,
		"--nodes", "3", "--web", "../web/dist", "--view-chunks", "1", "--data", t.TempDir(), "--listen", address))
	testrig.Until(t, "the server", func() bool {
		return process.Exited() || strings.Contains(process.Output(), "Play at")
	})
	if process.Exited() {
		t.Fatal(process.Output())
	}
	t.Cleanup(func() {
		if strings.Contains(process.Output(), "panic") {
			t.Error("the server's log has a panic")
		}
		if t.Failed() {
			t.Log(process.Output())
		}
	})
	return "http://" + address
}

// page is the game in a browser. Its methods wait for what they need, and end the test if they fail.
type page struct {
	t   *testing.T
	ctx context.Context
}

// open starts a browser that draws in software.
func open(t *testing.T, url string) page {
	browser := browserrig.Start(t, chromedp.DisableGPU, chromedp.Flag("enable-unsafe-swiftshader", true),
		chromedp.WindowSize(640, 560))
	return page{t, browserrig.Open(t, browser, url)}
}

func run[T any](p page, action chromedp.Action[T]) T {
	p.t.Helper()
	return browserrig.Run(p.t, p.ctx, action)
}

// evaluate takes an expression, or a block that returns. Either may use await.
func evaluate[T any](p page, format string, args ...any) T {
	p.t.Helper()
	return run(p, chromedp.Evaluate[T]("(async () => "+fmt.Sprintf(format, args...)+")()", chromedp.EvalAwaitPromise))
}

// repeat does something until a condition holds.
func (p page) repeat(condition string, do func()) {
	p.t.Helper()
	testrig.Eventually(p.t, condition, func() error {
		if evaluate[bool](p, "!!(%s)", condition) {
			return nil
		}
		do()
		return fmt.Errorf("the page says %q", evaluate[string](p, "document.body.innerText"))
	})
}

func (p page) until(format string, args ...any) {
	p.t.Helper()
	p.repeat(fmt.Sprintf(format, args...), func() {})
}

// await waits for an element's text to match a regular expression, and returns the match and its groups.
func (p page) await(selector, pattern string) (match []string) {
	p.t.Helper()
	want := regexp.MustCompile(pattern)
	testrig.Eventually(p.t, selector+" to match "+pattern, func() error {
		text := evaluate[string](p, `document.querySelector(%q)?.innerText ?? ""`, selector)
		if match = want.FindStringSubmatch(text); match == nil {
			return fmt.Errorf("the page says %q", evaluate[string](p, "document.body.innerText"))
		}
		return nil
	})
	return match
}

func (p page) click(selector string) {
	p.t.Helper()
	at := evaluate[[2]float64](p, `(({x, y, width, height}) => [x + width / 2, y + height / 2])(
		document.querySelector(%q).getBoundingClientRect())`, selector)
	run(p, chromedp.MouseClickXY(at[0], at[1]))
}

func (p page) press(key string) {
	p.t.Helper()
	run(p, chromedp.KeyEvent(key))
}

// colour returns what is on the screen, a little to the left of the crosshair.
func (p page) colour() (r, g, b uint32) {
	p.t.Helper()
	screen, err := png.Decode(bytes.NewReader(run(p, chromedp.CaptureScreenshot())))
	if err != nil {
		p.t.Fatal(err)
	}
	r, g, b, _ = screen.At(screen.Bounds().Dx()*2/5, screen.Bounds().Dy()/2).RGBA()
	return r, g, b
}
