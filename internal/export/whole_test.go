package export

import (
	"bytes"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/base/only"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/internal/wire/jsonfile"
	"github.com/worldmesh/worldmesh/internal/wire/verbatim"
	"github.com/worldmesh/worldmesh/meta"
	"github.com/worldmesh/worldmesh/world"
)

type pet struct {
	Kind   int
	Likes  map[int]struct{}
	Weight float64
	Name   string
	Tricks map[string]int
	Born   time.Time
	Notes  codec.Raw
}

var (
	kindCodec = codec.Enum[int]("Cat", "Dog")
	petCodec  = codec.Builder(pet{Weight: 1}, codec.Version[pet](1),
		codec.Field("Kind", kindCodec, func(p *pet) *int { return &p.Kind }),
		codec.Field("Likes", codec.Set(kindCodec), func(p *pet) *map[int]struct{} { return &p.Likes }),
		codec.Field("Weight", codec.Double, func(p *pet) *float64 { return &p.Weight }, codec.GreaterThan(0.0)),
		codec.Field("Name", codec.String, func(p *pet) *string { return &p.Name }),
		codec.Field("Tricks", codec.Map(codec.Int), func(p *pet) *map[string]int { return &p.Tricks }),
		codec.Field("Born", codec.Instant, func(p *pet) *time.Time { return &p.Born }),
		codec.Field("Notes", codec.RawJSON, func(p *pet) *codec.Raw { return &p.Notes }),
	)
	petType = ecs.Define("Pet", petCodec)

	_ = meta.RegisterPersistent(ecs.EntityMeta, "test_pet", petCodec, func(ecs.Ref) pet { return pet{} })
	_ = meta.RegisterPersistent(ecs.BlockMeta, "test_pet", petCodec, func(ecs.BlockPos) pet { return pet{} })
)

// oddPets are the binary forms of pets that ordinary input could not give.
func oddPets() map[string][]byte {
	newer := func(json string) []byte { return must(codec.JSONToBinary(nil, []byte(json))) }
	broken := func(change func(*pet)) []byte {
		p := petCodec.Default()
		change(&p)
		return petCodec.AppendBinary(nil, &p, nil)
	}
	deep := strings.Repeat("[", codec.MaxDepth) + strings.Repeat("]", codec.MaxDepth)
	return map[string][]byte{
		"a new constant":     newer(`{"Version":1,"Kind":"Fox"}`),
		"new ones in a set":  newer(`{"Version":1,"Likes":["Cat","Fox","Owl"]}`),
		"a newer version":    newer(`{"Version":7,"Kind":"Fox","Wings":2}`),
		"another type":       newer(`{"Version":1,"Weight":"heavy"}`),
		"no constant":        broken(func(p *pet) { p.Kind = 9 }),
		"a NaN":              broken(func(p *pet) { p.Weight = math.NaN() }),
		"an infinity":        broken(func(p *pet) { p.Weight = math.Inf(1) }),
		"a failed validator": broken(func(p *pet) { p.Weight = -1 }),
		"half a character":   broken(func(p *pet) { p.Name = "Zoë"[:3] }),
		"keys that collide":  broken(func(p *pet) { p.Tricks = map[string]int{"\xfe": 1, "\xff": 2} }),
		"a far year":         broken(func(p *pet) { p.Born = time.Date(12345, 1, 1, 0, 0, 0, 0, time.UTC) }),
		"too deep":           broken(func(p *pet) { p.Notes = codec.Raw(deep) }),
		"too large":          broken(func(p *pet) { p.Name = strings.Repeat("x", world.MaxEntityBytes) }),
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func petWorld() *world.World {
	game := must(world.NewGame(world.Plugin{Name: "pets", Components: []ecs.Component{petType}}))
	return must(game.World(world.Spec{Name: "pond"}))
}

// stored returns a holder as storage would give it, with a pet as a component or as meta.
func stored(w *world.World, pet []byte, asMeta bool) *ecs.Holder {
	h := wire.Writer((&ecs.Holder{Ref: ecs.Ref{1}}).AppendBinary(nil, true))
	if asMeta {
		h.Byte(byte(meta.Persistent))
		h.Text("test_pet")
	} else {
		h[len(h)-1] = 1
		h.Text("Pet")
		h.Byte(0)
	}
	h.Bytes(pet)
	return must(w.Game().Components().DecodeBinary(h, true))
}

// petsIn returns the pets that some parcels would put in a world, in binary.
func petsIn(t *testing.T, w *world.World, parcels []wire.Parcel) (pets []byte) {
	config := engine.PatchConfig{NetworkID: func() uint64 { return 1 }}
	patch := engine.NewPatch(w, engine.RegionAt(w, ecs.Vec3{}), config)
	for _, parcel := range parcels {
		if _, err := patch.Accept(parcel); err != nil {
			t.Fatal(err)
		}
	}
	patch.Land()
	patch.Export(func(wire.Line) {}) // which sets aside what is invalid
	patch.Save(true, func(row wire.Row) { pets = append(pets, row.Value...) })
	return pets
}

func TestWhateverIsExportedIsImportedWhole(t *testing.T) {
	w := petWorld()
	components := w.Game().Components()
	for name, pet := range oddPets() {
		for place, asMeta := range map[string]bool{"a component": false, "meta": true} {
			h := stored(w, pet, asMeta)
			ecs.TransformType.In(h).Ensure()
			arrival := engine.Arrival(w, h, ecs.MigrateIn)
			data := &ecs.BlockHolder{Components: *h}
			must(0, ecs.BlockMeta.DecodeStored(only.Engine{}, ecs.EntityMeta.AppendBinary(nil, h.Meta(), true), &data.Meta, true))
			block := engine.Placement(w, []world.Block{{Cell: ecs.Cell{Name: "Kennel"}, Data: data}})

			for of, parcels := range map[string][]wire.Parcel{"an entity": {arrival}, "a block": block} {
				t.Run(name+" in "+place+" of "+of, func(t *testing.T) {
					text := exported(t, w, parcels)
					_, back, err := read(t, w, text)
					if err != nil || exported(t, w, back) != text {
						t.Fatalf("%.600s was read as %.600s: %v", text, exported(t, w, back), err)
					}
					if !bytes.Equal(petsIn(t, w, back), petsIn(t, w, parcels)) {
						t.Errorf("%.600s is stored with other bytes", text)
					}
				})
			}
			t.Run(name+" in "+place+" of an arrival", func(t *testing.T) {
				back, err := engine.ImportLine(w, engine.ExportParcel(w, arrival).JSON)
				if err != nil || !bytes.Equal(back[0].Body, arrival.Body) {
					t.Errorf("%.600s came back changed: %v", engine.ExportParcel(w, arrival).JSON, err)
				}
			})
			t.Run(name+" in "+place+" of an offline player", func(t *testing.T) {
				document := verbatim.Player(components, h)
				r := must(NewReader("e", strings.NewReader(withLine(t, w, PlayerLine(document)))))
				var inExport *ecs.Holder
				r.Player = func(player *ecs.Holder) { inExport = player }
				if err := r.Parcels(w, nil); err != nil {
					t.Fatal(err)
				}
				for _, back := range []*ecs.Holder{inExport, must(verbatim.ReadPlayer(components, document))} {
					if !bytes.Equal(back.AppendBinary(nil, true), h.AppendBinary(nil, true)) {
						t.Errorf("%.600s came back changed", document)
					}
				}
			})
		}
	}
}

func withLine(t *testing.T, w *world.World, line wire.Line) string {
	var lines Lines
	var text strings.Builder
	lines.Add(line)
	if err := Write(&text, HeaderOf(w, 0), lines.Sorted()); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestOnlyAnExportMayHoldAnUnknownConstant(t *testing.T) {
	w := petWorld()
	document := `{"UUID":"` + ecs.Ref{1}.String() + `","Components":{"Pet":{"Kind":"Dgo"}}}`
	_, asPlayer := verbatim.ReadPlayer(w.Game().Components(), []byte(document))
	_, _, asBlock := engine.DecodeBlock(w, []byte(`{"Name":"Kennel","Meta":{"test_pet":{"Kind":"Dgo"}}}`))
	asWrite := engine.CheckEdit(w.Game(), &wire.Edit{Verb: wire.Spawn, Body: []byte(document)})
	for _, err := range []error{asPlayer, asBlock, asWrite} {
		if err == nil || !strings.Contains(err.Error(), `Kind: unknown name "Dgo"`) {
			t.Errorf("got %v", err)
		}
	}
}

func TestEditsToAnExportAreJudgedOrRefused(t *testing.T) {
	w := petWorld()
	line := func(pet string) string {
		arrival := engine.Arrival(w, stored(w, oddPets()[pet], false), ecs.MigrateIn)
		return withLine(t, w, engine.ExportParcel(w, arrival))
	}
	block := withLine(t, w, wire.Line{JSON: []byte(`{"Blocks":[{"Name":"Kennel","Components":{"Pet":{"Weight":1}}}]}`)})
	for text, want := range map[string]string{
		strings.Replace(line("a new constant"), `"Weight":1`, `"Weight":0`, 1):    "Pet.",
		strings.Replace(line("half a character"), `"Weight":1`, `"Weight":2`, 1):  "Binary: is read in place of",
		strings.Replace(line("half a character"), `"Binary":"`, `"Binary":"?`, 1): "Binary: is damaged",
		strings.Replace(block, `"Weight":1`, `"Weight":0`, 1):                     "Weight: must be above 0",
		strings.Replace(block, `"Weight":1`, `"Weight":[]`, 1):                    "Weight: must be a number",
	} {
		if _, _, err := read(t, w, text); !jsonfile.IsBadInput(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s got: %v\nwant: %s", text, err, want)
		}
	}
}

func TestLineOfAnExportMayBeLargerThanOtherValues(t *testing.T) {
	w := petWorld()
	line := `{"Cleared":` + strings.Repeat(" ", jsonfile.MaxValueSize) + `[{"X":0,"Y":0,"Z":0}]}`
	r := must(NewReader("e", strings.NewReader(withLine(t, w, wire.Line{JSON: []byte(line)}))))
	if err := r.Parcels(w, func(wire.Parcel) {}); err != nil {
		t.Error(err)
	}
}
