package client

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"os"
	"reflect"
	"testing"

	"github.com/google/uuid"

	"github.com/worldmesh/worldmesh/internal/wire/protocol"
)

type samples struct {
	Names  []string
	World  World
	Frames []struct {
		What, Version1, Version2, Deflated string
		Tick, Applied                      int64
		Entities                           []struct {
			Entity
			Components json.RawMessage
		}
		Private json.RawMessage
		Blocks  []struct {
			X, Y, Z int32
			Name    string
		}
		Outputs []Output
	}
}

func loadSamples(t testing.TB) (s samples) {
	var compact bytes.Buffer
	text, err := os.ReadFile("testdata/frames.json")
	if err == nil {
		err = json.Compact(&compact, text)
	}
	if err != nil || json.Unmarshal(compact.Bytes(), &s) != nil || len(s.Frames) == 0 {
		t.Fatalf("the samples cannot be read: %v", err)
	}
	return s
}

func TestSampleFramesGiveTheirViewsInEveryForm(t *testing.T) {
	s := loadSamples(t)
	for form, name := range []string{"version 1", "version 2", "version 2, compressed"} {
		var v View
		d := &decoder{view: &v, words: protocol.Vocabulary{Names: s.Names}}
		for _, want := range s.Frames {
			same := func(what string, got, wanted any) {
				if !reflect.DeepEqual(got, wanted) {
					t.Errorf("%s, %s: %s: got %+v, want %+v", name, want.What, what, got, wanted)
				}
			}
			frame, _ := hex.DecodeString([]string{want.Version1, want.Version2, want.Deflated}[form])
			if form == 0 {
				same("the error", v.apply(frame), nil)
			} else {
				same("the error", d.apply(frame), nil)
				same("the world", v.World, s.World)
				same("the tick", v.Tick, want.Tick)
				same("the outputs", append([]Output(nil), d.outputs...), want.Outputs)
			}
			same("the counts", []int{len(v.Entities), v.Doubles, v.Strays}, []int{len(want.Entities), 0, 0})
			for _, e := range want.Entities {
				if e.Entity.Components = Components(e.Components); form == 0 {
					e.Tick = 0
				}
				same("an entity", v.Entities[e.ID], &e.Entity)
				same("its UUID is set", e.UUID != uuid.Nil, true)
			}
			same("the private components", string(v.Private), string(want.Private))
			same("the input applied", v.Applied, want.Applied)
			for _, b := range want.Blocks {
				same("a block", v.Block(b.X, b.Y, b.Z).Name, b.Name)
			}
		}
	}
}

func TestAResetDescribesItsWorldWhateverTheWelcomeSaid(t *testing.T) {
	s := loadSamples(t)
	v := View{worlds: []protocol.World{{Name: s.World.Name, Template: "old", Bounds: &protocol.Bounds{MaxX: 7}}}}
	frame, _ := hex.DecodeString(s.Frames[0].Version2)
	d := decoder{view: &v, words: protocol.Vocabulary{Names: s.Names}}
	if err := d.apply(frame); err != nil || !reflect.DeepEqual(v.World, s.World) {
		t.Errorf("got %+v and %v, want %+v", v.World, err, s.World)
	}
}

func FuzzNoFrameOfVersion2CanCrashAView(f *testing.F) {
	s := loadSamples(f)
	for _, sample := range s.Frames {
		frame, _ := hex.DecodeString(sample.Deflated)
		for i := range frame {
			f.Add(append(append(bytes.Clone(frame[:i]), frame[i]^0x81), frame[i+1:]...))
		}
	}
	f.Fuzz(func(_ *testing.T, frame []byte) {
		d := decoder{view: new(View), words: protocol.Vocabulary{Names: s.Names}}
		_ = d.apply(frame)
		d.view.Block(-29, 33, 0)
	})
}
