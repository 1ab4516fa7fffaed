// Package browserrig starts Chromium for tests, and watches its console.
package browserrig

import (
	"context"
	"os"
	"slices"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
)

// Start runs a browser until the test ends. It has no window, and its background networking is off.
func Start(t testing.TB, options ...chromedp.ExecAllocatorOption) (browser context.Context) {
	t.Helper()
	allocator, release := chromedp.NewExecAllocator(context.Background(), slices.Concat(
		chromedp.DefaultExecAllocatorOptions[:],
		[]chromedp.ExecAllocatorOption{
			chromedp.ExecPath(testrig.Program(t, "chromium")), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
			chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		},
		options,
	)...)
	t.Cleanup(release)
	browser, quit := chromedp.NewContext(allocator)
	t.Cleanup(quit)
	if err := chromedp.Do(browser); err != nil {
		t.Fatalf("Chromium does not start: %v", err)
	}
	return browser
}

// Open loads a URL in a new tab. An exception in it, or a breach of its security policy, fails the test.
func Open(t testing.TB, browser context.Context, url string) (tab context.Context) {
	t.Helper()
	tab, closeTab := chromedp.NewContext(browser)
	messages, read := chromedp.Console(tab), make(chan struct{})
	go func() {
		defer close(read)
		for m, err := range messages {
			if err != nil {
				return
			}
			if m.Type == chromedp.ConsoleException || m.Type == "error" && m.Source != "network" {
				t.Errorf("the console has, from %s:%d: %s", m.URL, m.Line+1, m.Text)
			}
		}
	}()
	t.Cleanup(func() { closeTab(); <-read })
	Run(t, tab, chromedp.Navigate(url))
	return tab
}

// Run returns an action's result, or ends the test.
func Run[T any](t testing.TB, tab context.Context, action chromedp.Action[T]) T {
	t.Helper()
	ctx, cancel := context.WithTimeout(tab, testrig.Patience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	if err != nil {
		t.Fatal(err)
	}
	return result
}
