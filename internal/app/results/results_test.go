package results

import (
	"bytes"
	"encoding/csv"
	"io"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/app/worldfile"
	"github.com/worldmesh/worldmesh/internal/base/tabular"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/engine/lockstep"
	"github.com/worldmesh/worldmesh/internal/engine/sample"
	"github.com/worldmesh/worldmesh/internal/region"
	_ "github.com/worldmesh/worldmesh/with/parquet"
	"github.com/worldmesh/worldmesh/world"
)

type mood uint8

func (mood) Codec() codec.Codec[mood] { return codec.Enum[mood]("Calm", "Cross") }

// person has a field of each kind.
type person struct {
	Age    int8
	Ticket uint64
	Height float32
	Wealth float64
	Ill    bool
	Note   string
	Mood   mood
	Friend ecs.Ref
	Home   *struct{ X int32 }
	Sleep  time.Duration
	Scores []int
}

var personType = ecs.Define("Person", codec.Derive(person{}))

const people = `{"Name": "w", "Entities": [
	{"UUID": "00000000-0000-4000-8000-000000000002", "Components": {"Person": {}}},
	{"UUID": "00000000-0000-4000-8000-000000000003", "Components": {"Transform": {"Position": {"X": -1.5}}}},
	{"UUID": "00000000-0000-4000-8000-000000000001", "Components": {"Person": {"Age": -3,
		"Ticket": 18446744073709551615, "Height": 0.1, "Wealth": 0.30000000000000004, "Ill": true,
		"Note": "=Zoë; \"Jr.\"\n", "Mood": "Cross", "Friend": "0b6f1c9e-52d4-4e0a-9d3b-7a1f0c2e8b45", "Home": {"X": 7},
		"Sleep": "PT1M30S", "Scores": [1, 2]}}}]}`

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// recorder returns a function that records some fields of a world, and one that completes the table.
func recorder(t testing.TB, worldFile string, to io.Writer, format Format, paths ...string) (record, finish func()) {
	game, err := world.NewGame(world.Plugin{Name: "people", Components: []ecs.Component{personType}})
	must(t, err)
	file, err := worldfile.Parse("w.json", []byte(worldFile), game, worldfile.Overrides{})
	must(t, err)
	plan, _ := lockstep.NewPlan(1, nil)
	node := lockstep.NewNode(lockstep.Config{World: file.World, Plan: plan})
	must(t, lockstep.Population(file.Populate).Fill([]*lockstep.Node{node}))
	must(t, node.Advance(func(frames [][]byte) ([][]byte, error) { return frames, nil }))
	fields, err := sample.Choose(game.Components(), paths)
	must(t, err)
	taken, r := sample.New(fields), NewRecord(fields)
	w := NewWriter(to, format, r.Columns(), EncodeOrigin(OriginOf(file.World, file.Digest)))
	return func() {
		taken.Table.Reset()
		must(t, node.Read(func(_ region.ID, patch engine.Patch) { taken.Add(patch) }))
		must(t, r.Write(w, 5, &taken.Table))
	}, func() { must(t, w.Close()) }
}

func TestEveryKindOfFieldIsRecordedExactly(t *testing.T) {
	var got strings.Builder
	record, finish := recorder(t, people, &got, CSV, "person", "Transform.Position.X", "Person.Age")
	record()
	finish()
	const want = `Tick,UUID,Name,Person.Age,Person.Ticket,Person.Height,Person.Wealth,Person.Ill,Person.Note,` +
		`Person.Mood,Person.Friend,Person.Home.X,Person.Sleep,Person.Scores,Transform.Position.X
5,00000000-0000-4000-8000-000000000001,,-3,18446744073709551615,0.1,0.30000000000000004,true,"'=Zoë; ""Jr.""
",Cross,0b6f1c9e-52d4-4e0a-9d3b-7a1f0c2e8b45,7,PT1M30S,"[1,2]",
5,00000000-0000-4000-8000-000000000002,,0,0,0,0,false,"",Calm,00000000-0000-0000-0000-000000000000,,PT0S,[],
5,00000000-0000-4000-8000-000000000003,,,,,,,,,,,,,-1.5
`
	if got.String() != want {
		t.Error(got.String())
	}
}

func TestTextNeverBecomesAFormulaAndNumbersStayNumbers(t *testing.T) {
	texts := []string{"=1+1", "+1", "-1", "@A1", "\t=1", " =1", "a=1", "\xff"}
	want := []string{"'=1+1", "'+1", "'-1", "'@A1", "'\t=1", "' =1", "a=1", "\uFFFD"}
	rows := tabular.Table{Columns: []tabular.Column{{Name: "=A", Kind: tabular.Text}, {Name: "B", Kind: tabular.Float}}}
	for _, text := range texts {
		row := rows.AddRow()
		row.Text(text)
		row.Float(-math.SmallestNonzeroFloat64)
	}
	var file bytes.Buffer
	w := NewWriter(&file, CSV, rows.Columns, nil)
	must(t, w.Write(&rows))
	must(t, w.Close())
	got, err := csv.NewReader(&file).ReadAll()
	must(t, err)
	for i, text := range append([]string{"'=A"}, want...) {
		if !slices.Equal(got[i], []string{text, "-5e-324"}) && (i > 0 || got[0][0] != text) {
			t.Errorf("want %q, got %q", text, got[i])
		}
	}
}

// BenchmarkRecord records two fields of a million entities, from the stores to the file's bytes.
func BenchmarkRecord(b *testing.B) {
	const entities = 1_000_000
	const crowd = `{"Name": "w", "Bounds": {"MinX": 0, "MinZ": 0, "MaxX": 1024, "MaxZ": 1024},
		"Spawns": [{"Count": 1000000, "Components": {"Person": {"Age": 40}}}]}`
	for name, format := range map[string]Format{"CSV": CSV, "Parquet": Parquet} {
		for fields, paths := range map[string][]string{
			"IntegerAndEnum": {"Person.Age", "Person.Mood"},
			"TwoFloats":      {"Transform.Position.X", "Transform.Position.Z"},
		} {
			b.Run(name+"/"+fields, func(b *testing.B) {
				record, finish := recorder(b, crowd, io.Discard, format, paths...)
				record()
				for b.Loop() {
					record()
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/entities, "ns/entity")
				finish()
			})
		}
	}
}
