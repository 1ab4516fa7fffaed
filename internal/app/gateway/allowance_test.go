package gateway_test

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/worldmesh/worldmesh/internal/wire/protocol"
	"github.com/worldmesh/worldmesh/world"
)

func TestChatAndCommandsShareOneLimitInAnyFrameAndAcrossLogins(t *testing.T) {
	t.Parallel()
	ping := world.DefineMessage("Ping", world.Empty)
	a := newRig(t, []world.Part{ping.Input(func(e world.Entity, _ struct{}) { e.Tell("pong") })}, torus+"}").start("a")
	const input = `{"Type": "Input", "Sequence": %d, "Name": %q, "Value": %s}`
	start, heard := time.Now(), 0
	for _, name := range []string{world.ChatInput, world.CommandInput, world.ChatInput} {
		frames := []string{hello("Guest", "a secret that is long enough")}
		for n := 1; n <= 100; n++ {
			frames = append(frames, fmt.Sprintf(input, n, name, `"/whoami"`))
		}
		socket := open(t, a.url+"/v1/play", append(frames, fmt.Sprintf(input, 101, "Ping", "{}"))...)
		for notice := (protocol.Notice{}); notice.Text != "pong"; {
			kind, frame, err := socket.Read(patient(t))
			if err != nil {
				t.Fatal(err)
			}
			if kind == websocket.MessageText && json.Unmarshal(frame, &notice) == nil && notice.Text != "" {
				heard++
			}
		}
		heard--
	}
	if most := 32 + int(10*time.Since(start).Seconds()); heard < 32 || heard > most {
		t.Errorf("%d of 300 lines took effect, where 32 to %d may", heard, most)
	}
}
