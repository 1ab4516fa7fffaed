//go:build browsers && unix

package browsertest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
)

type object = map[string]any

// firefox is a session of WebDriver BiDi. One test uses it at a time.
type firefox struct {
	socket *websocket.Conn
	calls  int
}

func startFirefox(t *testing.T) browser {
	profile := t.TempDir()
	preferences, err := os.ReadFile("testdata/firefox.prefs")
	if err := cmp.Or(err, os.WriteFile(filepath.Join(profile, "user.js"), preferences, 0o600)); err != nil {
		t.Fatal(err)
	}
	command := exec.Command(testrig.Program(t, "firefox-esr"),
		"--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0")
	// Without the last of these, Firefox would not take the profile's word on where its remote settings are.
	command.Env = append(os.Environ(), "HOME="+profile, "MOZ_CRASHREPORTER_DISABLE=1", "MOZ_REMOTE_SETTINGS_DEVTOOLS=1")
	process := testrig.Start(t, command)
	url := awaitOutput(t, process, regexp.MustCompile(`ws://127\.0\.0\.1:\d+`))
	f := &firefox{}
	if f.socket, _, err = websocket.Dial(t.Context(), url+"/session", nil); err != nil {
		t.Fatal(err)
	}
	f.socket.SetReadLimit(-1)
	f.call(t, "session.new", object{"capabilities": object{}}, nil)
	f.call(t, "session.subscribe", object{"events": []string{"log.entryAdded"}}, nil)
	t.Cleanup(func() {
		f.call(t, "browser.close", object{}, nil)
		testrig.Until(t, "Firefox to end", process.Exited)
		f.socket.CloseNow()
	})
	return f.open
}

// call carries out a command. An error in a page's console, which is heard of meanwhile, fails the test.
func (f *firefox) call(t *testing.T, method string, params object, result any) {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), testrig.Patience)
	defer cancel()
	f.calls++
	err := wsjson.Write(ctx, f.socket, object{"id": f.calls, "method": method, "params": params})
	for err == nil {
		var reply struct {
			ID             int
			Error, Message string
			Result         json.RawMessage
			Params         struct{ Level, Text string }
		}
		switch err = wsjson.Read(ctx, f.socket, &reply); {
		case reply.Params.Level == "error" && !strings.Contains(reply.Params.Text, " ws://"): // Tests break connections.
			t.Errorf("the console has: %s", reply.Params.Text)
		case reply.ID != f.calls:
		case reply.Error != "":
			err = fmt.Errorf("%s: %s", reply.Error, reply.Message)
		case result == nil:
			return
		default:
			if err = json.Unmarshal(reply.Result, result); err == nil {
				return
			}
		}
	}
	t.Fatalf("%s: %v", method, err)
}

// firefoxTab has a window of its own, since the page does not refresh a tab that is hidden.
type firefoxTab struct {
	t         *testing.T
	browser   *firefox
	context   string
	mouseDown bool
	fingers   int
}

func (f *firefox) open(t *testing.T) driver {
	var made struct{ Context string }
	f.call(t, "browsingContext.create", object{"type": "window"}, &made)
	tab := &firefoxTab{t: t, browser: f, context: made.Context}
	t.Cleanup(func() { tab.call("browsingContext.close", object{}, nil) })
	return tab
}

func (f *firefoxTab) call(method string, params object, result any) {
	f.t.Helper()
	params["context"] = f.context
	f.browser.call(f.t, method, params, result)
}

func (f *firefoxTab) navigate(url string) {
	f.call("browsingContext.navigate", object{"url": url, "wait": "complete"}, nil)
}

func (f *firefoxTab) reload() { f.call("browsingContext.reload", object{"wait": "complete"}, nil) }

func (f *firefoxTab) resize(width, height int) {
	f.call("browsingContext.setViewport", object{"viewport": object{"width": width, "height": height}}, nil)
}

func (f *firefoxTab) screenshot() []byte {
	var picture struct{ Data []byte }
	f.call("browsingContext.captureScreenshot", object{}, &picture)
	return picture.Data
}

// remoteValue is a primitive or an array, as BiDi writes it.
type remoteValue struct {
	Type  string
	Value json.RawMessage
}

func (v remoteValue) MarshalJSON() ([]byte, error) {
	if v.Type != "array" {
		return json.Marshal(v.Value)
	}
	var elements []remoteValue
	if err := json.Unmarshal(v.Value, &elements); err != nil {
		return nil, err
	}
	return json.Marshal(elements)
}

func (f *firefoxTab) evaluate(script string) []byte {
	f.t.Helper()
	var outcome struct {
		Result           remoteValue
		ExceptionDetails *struct{ Text string }
	}
	f.call("script.evaluate",
		object{"expression": script, "target": object{"context": f.context}, "awaitPromise": true}, &outcome)
	result, err := json.Marshal(outcome.Result)
	if err != nil || outcome.ExceptionDetails != nil {
		f.t.Fatalf("%s: %v %v", script, err, outcome.ExceptionDetails)
	}
	return result
}

func (f *firefoxTab) perform(sources ...object) {
	f.t.Helper()
	f.call("input.performActions", object{"actions": sources}, nil)
}

func (f *firefoxTab) key(key string, down bool) {
	action := object{"type": "keyUp", "value": key}
	if down {
		action["type"] = "keyDown"
	}
	f.perform(object{"type": "key", "id": "keyboard", "actions": []object{action}})
}

// pointer returns the actions that move a mouse or a finger, if there is a point, and then press or lift it.
func pointer(kind string, number int, to *point, was, down bool) object {
	actions := []object{}
	if to != nil {
		actions = append(actions, object{"type": "pointerMove", "x": int(to.X), "y": int(to.Y)})
	}
	if down && !was {
		actions = append(actions, object{"type": "pointerDown", "button": 0})
	} else if was && !down {
		actions = append(actions, object{"type": "pointerUp", "button": 0})
	}
	return object{
		"type": "pointer", "id": fmt.Sprint(kind, number), "parameters": object{"pointerType": kind}, "actions": actions,
	}
}

func (f *firefoxTab) mouse(at point, down bool) {
	f.perform(pointer("mouse", 0, &at, f.mouseDown, down))
	f.mouseDown = down
}

func (f *firefoxTab) wheel(at point, pixels int) {
	scroll := object{"type": "scroll", "x": int(at.X), "y": int(at.Y), "deltaX": 0, "deltaY": pixels}
	f.perform(object{"type": "wheel", "id": "wheel", "actions": []object{scroll}})
}

func (f *firefoxTab) touch(fingers ...point) {
	var sources []object
	for i := range max(len(fingers), f.fingers) {
		if i < len(fingers) {
			sources = append(sources, pointer("touch", i, &fingers[i], i < f.fingers, true))
		} else {
			sources = append(sources, pointer("touch", i, nil, true, false))
		}
	}
	f.perform(sources...)
	f.fingers = len(fingers)
}
