package gateway

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"flag"
	"os"
	"testing"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/internal/wire/protocol"
)

const samplesFile = "../../../client/testdata/frames.json"

var update = flag.Bool("update", false, "write the sample frames again")

// sample is one frame in each form, and what a client has after it.
type sample struct {
	What                         string
	Version1, Version2, Deflated string
	Tick, Applied                int64
	Entities                     []sampleEntity
	Private                      json.RawMessage `json:",omitempty"`
	Blocks                       []sampleBlock
	Outputs                      []protocol.TextOutput `json:",omitempty"`
}

type sampleEntity struct {
	ID   uint64 `json:"Id"`
	UUID string
	ecs.Vec3
	ecs.Rotation
	Tick       int64
	Components json.RawMessage
}

type sampleBlock struct {
	ecs.BlockPos
	Name string
}

// sampler plays one story to a client of each kind.
type sampler struct {
	*stage
	t       *testing.T
	words   *protocol.Vocabulary
	views   [3]*spectator
	samples []sample
	// ticks holds when each mover's pose last changed.
	ticks map[uint64]int64
}

// step has the regions speak as of one tick, and takes a frame at a later one.
func (s *sampler) step(what string, tick, later int64, block string, change func()) *sample {
	tickAll := func(tick int64) {
		for topic := range s.sources {
			s.say(topic.Region.ID, wire.Update{Tick: tick}, wire.FieldTick)
		}
	}
	before := append([]wire.Update(nil), s.movers...)
	tickAll(tick)
	change()
	tickAll(later)
	s.deliver(s.t, 1)
	self := &s.movers[0]
	out := sample{What: what, Tick: later, Applied: self.Sequence, Private: self.Private}
	for i, u := range s.movers {
		if u.Transform != before[i].Transform {
			s.ticks[u.ID] = tick
		}
		if u.Visible != nil {
			out.Entities = append(out.Entities,
				sampleEntity{u.ID, u.Ref.String(), u.Position, u.Rotation, s.ticks[u.ID], u.Visible})
		}
	}
	out.Blocks = []sampleBlock{{ecs.BlockPos{X: -30, Y: 33, Z: 2}, block}, {ecs.BlockPos{X: -29, Y: 33, Z: 2}, ""}}
	forms := [...]*string{&out.Version1, &out.Version2, &out.Deflated}
	for i, client := range [...]dialect{{}, {s.words, false}, {s.words, true}} {
		var f frame
		f.start(client, s.tick)
		s.views[i].write(&f, 0, self.Sequence)
		*forms[i] = hex.EncodeToString(f.Records)
	}
	s.samples = append(s.samples, out)
	return &s.samples[len(s.samples)-1]
}

func (s *sampler) play() {
	ada, wolf, crow := &s.movers[0], &s.movers[1], &s.movers[2]
	var stripes ecs.BlockChunk
	for x := int32(0); x < ecs.ChunkSize*4; x += 2 {
		stripes.Set(ecs.BlockPos{X: x % ecs.ChunkSize, Y: 33, Z: x / ecs.ChunkSize}, ecs.Cell{Name: "Stone"})
	}
	setBlocks := func(cells []byte) {
		s.say(engine.RegionAt(s.world, ecs.Vec3{X: -1}),
			wire.Update{Section: ecs.SectionPos{X: -1, Y: 1}, Cells: cells}, wire.FieldSection)
	}
	s.step("the first view", 300, 300, "Stone", func() {
		ada.Visible, ada.Private = []byte(`{"PlayerRef":{"Username":"ada"}}`), []byte(`{"Wallet":{"Coins":100}}`)
		wolf.Visible, wolf.Rotation.Yaw = []byte(`{"Health":{"Value":0.1,"Marks":[-3,1.5,1.0,"é",null,true]}}`), 1.5
		s.put(ada, ecs.Vec3{X: 1.5, Y: 64, Z: 2.25})
		s.say(ada.To, *ada, wire.FieldPrivate)
		s.put(wolf, ecs.Vec3{X: -0.125, Y: 60.5, Z: 31})
		for _, section := range stripes.Sections() {
			cells, _ := section.AppendBinary(nil)
			setBlocks(cells)
		}
	})
	s.step("a step within a chunk, an input applied, and a turn", 301, 303, "Stone", func() {
		ada.Sequence, wolf.Rotation = 7, ecs.Rotation{Pitch: -0.5, Yaw: 3, Roll: 0.25}
		s.put(ada, ecs.Vec3{X: 2, Y: 64, Z: 2.25})
		s.say(ada.To, *ada, wire.FieldSequence)
		s.put(wolf, wolf.Position)
	})
	s.step("a jump into another chunk, heard of late, and new components", 304, 320, "Stone", func() {
		wolf.Visible = []byte(`{"Health":{"Value":80}}`)
		s.put(wolf, ecs.Vec3{X: 0.5, Y: 62, Z: 32.5})
	})
	s.step("one leaves, another comes, and the blocks go", 321, 321, "", func() {
		s.say(wolf.To, wire.Update{ID: wolf.ID}, wire.FieldGone)
		wolf.Visible, crow.Visible = nil, []byte(`{}`)
		s.put(crow, ecs.Vec3{X: -20, Y: 90, Z: -20})
		setBlocks(nil)
	})
	last := s.step("an output, and records from a later server", 322, 322, "", func() {})
	output := &wire.Output{Name: "GuildLine", Tick: 319, JSON: []byte(`{"Username":"bo","Text":"hi"}`)}
	last.Outputs = []protocol.TextOutput{{Type: "Output", Name: output.Name, Tick: output.Tick, Value: output.JSON}}
	f := frame{client: dialect{words: s.words}}
	version2{&f}.output(output)
	f.Raw([]byte{200, 3, 1, 2, 3})                 // a tag that no client knows
	f.Raw([]byte{byte(protocol.Applied), 2, 7, 9}) // one field more than a client knows
	last.Version2 += hex.EncodeToString(f.Records)
	last.Deflated = last.Version2
}

// Each SDK's tests decode the file, so this holds the server to what they read.
func TestFramesAreThoseOfTheSamples(t *testing.T) {
	s := &sampler{
		stage: newStage(t, 1, 0, 256), t: t, ticks: map[uint64]int64{},
		words: protocol.NewVocabulary([]string{"Coins", "Health", "PlayerRef", "Username", "Value", "Wallet"}),
	}
	s.movers = []wire.Update{{ID: 1042, Ref: ecs.Ref{1}}, {ID: 1 << 40, Ref: ecs.Ref{2}}, {ID: 7, Ref: ecs.Ref{3}}}
	for i := range s.views {
		s.views[i] = s.spectate(1042, 1)
	}
	s.play()
	file := map[string]any{"Names": s.words.Names, "World": describe(s.world), "Frames": s.samples}
	got, err := json.MarshalIndent(file, "", " ")
	if got = append(got, '\n'); *update && err == nil {
		err = os.WriteFile(samplesFile, got, 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
	if want, err := os.ReadFile(samplesFile); err != nil || !bytes.Equal(got, want) {
		t.Errorf("the frames differ from %s (%v). Released clients read those, so -update only to add:\n%s",
			samplesFile, err, got)
	}
}
