package codec_test

import (
	"slices"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/worldmesh/worldmesh/codec"
)

// throughOlder hands v to an older build, by every pairing of forms, and checks what the newer build gets back.
func throughOlder[New, Old any](t *testing.T, newer codec.Codec[New], older codec.Codec[Old], v New, edit func(*Old),
	want New,
) {
	t.Helper()
	for _, arrivesAsJSON := range []bool{false, true} {
		old, kept := fromBinary(t, older, newer.AppendBinary(nil, &v, nil))
		if arrivesAsJSON {
			old, kept = fromJSON(t, older, string(newer.AppendJSON(nil, &v, nil)))
		}
		edit(&old)
		got, rest := fromBinary(t, newer, older.AppendBinary(nil, &old, kept))
		equal(t, got, want)
		equal(t, rest, nil)
		got, rest = fromJSON(t, newer, string(older.AppendJSON(nil, &old, kept)))
		equal(t, got, want)
		equal(t, rest, nil)
	}
}

type oldItem struct {
	Name  string
	Count int32
}

type newItem struct {
	Wear  float32
	Count int64
	Name  string
}

func TestNewFieldsSurviveAnOlderBuildAtAnyDepth(t *testing.T) {
	type oldBag struct {
		Held   *oldItem
		BySlot map[string][]oldItem
	}
	type newBag struct {
		Owner  uuid.UUID
		BySlot map[string][]newItem
		Made   time.Time
		Held   *newItem
		Serial int64
	}
	v := newBag{
		Owner: uuid.UUID{1, 2}, Made: time.Unix(5, 6).UTC(), Serial: 1<<53 + 1, Held: &newItem{0.1, 1, "axe"},
		BySlot: map[string][]newItem{"belt": {{0.2, 2, "rope"}, {0.3, 3, "nail"}}},
	}
	want := v
	want.Held = &newItem{0.1, 7, "axe"}
	throughOlder(t, codec.Derive(newBag{}), codec.Derive(oldBag{}), v, func(b *oldBag) { b.Held.Count = 7 }, want)
}

func TestUnknownFieldsFollowTheirElement(t *testing.T) {
	axe, rope, nail := newItem{0.1, 1, "axe"}, newItem{0.2, 2, "rope"}, newItem{0.3, 3, "nail"}
	check := func(edit func(*[]oldItem), want ...newItem) {
		t.Helper()
		throughOlder(t, codec.Derive([]newItem{}), codec.Derive([]oldItem{}), []newItem{axe, rope, nail}, edit, want)
	}
	check(func(s *[]oldItem) { *s = (*s)[1:] }, rope, nail)
	check(func(s *[]oldItem) { slices.Reverse(*s) }, nail, rope, axe)
	check(func(s *[]oldItem) { (*s)[1].Count = 9 }, axe, newItem{0.2, 9, "rope"}, nail)
	check(func(s *[]oldItem) { *s = slices.Insert(*s, 0, oldItem{Name: "new"}) }, newItem{Name: "new"}, axe, rope, nail)
}

func TestSameSizedLayoutIsNotMistakenForOurs(t *testing.T) {
	type swapped struct{ Z, Y, X float64 }
	got, _ := fromBinary(t, codec.Derive(swapped{}), codec.Derive(vec{}).AppendBinary(nil, &vec{1, 2, 3}, nil))
	equal(t, got, swapped{X: 1, Y: 2, Z: 3})
}

func TestRenamedFieldIsSharedWithAnOlderBuild(t *testing.T) {
	type renamed struct {
		Amount int32 `codec:",formerly=Count"`
		Name   string
	}
	newer, older := codec.Derive(renamed{}), codec.Derive(oldItem{})
	old, kept := fromBinary(t, older, newer.AppendBinary(nil, &renamed{Amount: 3}, nil))
	old.Count++
	got, _ := fromBinary(t, newer, older.AppendBinary(nil, &old, kept))
	equal(t, got.Amount, 4)
	equal(t, rewrite(t, newer, `{"Count": 2}`), `{"Amount":2,"Name":""}`)
	equal(t, rewrite(t, newer, `{"Amount": 5, "Count": 2}`), `{"Amount":5,"Name":""}`)
	throughOlder(t, newer, older, renamed{Amount: 3}, func(*oldItem) {}, renamed{Amount: 3})
}

type life struct {
	hearts int32
	Points float64
}

var (
	hearts = codec.Field("Hearts", codec.Integer, func(l *life) *int32 { return &l.hearts })
	points = codec.Field("Points", codec.Double, func(l *life) *float64 { return &l.Points }, codec.GreaterThan(0.0))

	life0 = codec.Builder(life{}, hearts)
	life1 = codec.Builder(life{}, codec.Version[life](1), hearts.Until(0), points.Since(1),
		codec.Upgrade(1, func(l *life) { l.Points, l.hearts = float64(2*l.hearts), 0 }))
	life2 = codec.Builder(life{}, codec.Version[life](2), hearts.Until(0), points.Since(1),
		codec.Upgrade(2, func(l *life) { l.Points *= 10 }),
		codec.Upgrade(1, func(l *life) { l.Points, l.hearts = float64(2*l.hearts), 0 }))
)

func TestUpgradesRunInOrderFromTheStoredVersion(t *testing.T) {
	got, _ := fromBinary(t, life2, life0.AppendBinary(nil, &life{hearts: 3}, nil))
	equal(t, got, life{Points: 60})
	got, _ = fromBinary(t, life2, life1.AppendBinary(nil, &life{Points: 6}, nil))
	equal(t, got, life{Points: 60})
	for _, src := range []string{`{"Hearts": 3}`, `{"Points": 6, "version": 1.0}`, `{"Points": 60}`} {
		equal(t, rewrite(t, life2, src), `{"Version":2,"Points":60}`)
	}
	mentions(t, refusal(t, life2, `{"Hearts": -1}`), "Points: must be above 0, got -20")
	mentions(t, refusal(t, life2, `{"Version": -1}`), "Version: must be a whole number that is not negative")
}

func TestAValueIsNotUpgradedTwice(t *testing.T) {
	throughOlder(t, life2, life1, life{Points: 60}, func(*life) {}, life{Points: 60})
	throughOlder(t, life2, life0, life{Points: 60}, func(*life) {}, life{Points: 60})
}

func TestUnknownVariantsSurvive(t *testing.T) {
	newer, older := codec.Array(effects(true).Codec()), codec.Array(effects(false).Codec())
	v := []effect{heal{2}, &burn{Ticks: []int32{1}}, nil, &burn{Ticks: []int32{2}}}
	throughOlder(t, newer, older, v, func(*[]effect) {}, v)
	throughOlder(t, newer, older, v, func(s *[]effect) { (*s)[1] = heal{3} }, []effect{v[0], heal{3}, nil, v[3]})
}

func TestUnknownConstantSurvivesUntilItIsChanged(t *testing.T) {
	older, afraid := codec.Enum[mood]("Calm", "Angry"), mood(2)
	old, kept := fromBinary(t, older, moodCodec.AppendBinary(nil, &afraid, nil))
	equal(t, old, 0)
	equal(t, string(older.AppendJSON(nil, &old, kept)), `"Afraid"`)
	old = 1
	equal(t, string(older.AppendJSON(nil, &old, kept)), `"Angry"`)
}

func TestUnknownJSONKeepsEveryDigitHoweverItWasSaved(t *testing.T) {
	const want = `{"Name":"","Count":1,"a":{"":null,"tiny":4.76837158203125E-7,"é":[1e999,-0.0]},"b":9007199254740993}`
	c := codec.Derive(oldItem{})
	equal(t, rewrite(t, c, want), want)
	equal(t, rewrite(t, c, "{\"b\": 9007199254740993,\r\n\t\"count\": 1.0, "+
		`"\u0061": {"\u00e9": [1e999, -0.0], "tiny": 4.76837158203125E-7, "": null}}`), want)
}

// Stored worlds hold these bytes. A change here needs a new ecs.BinaryVersion.
func TestBinaryFormIsStable(t *testing.T) {
	type stored struct {
		B bool
		N []int16
		F float32
		S string
		P *int
	}
	got := codec.Derive(stored{}).AppendBinary(nil, &stored{B: true, N: []int16{-2}, F: 1, S: "hi"}, nil)
	equal(t, string(got),
		"\x13"+"\x02B\x02\x01"+"\x02N\x12\x04\xfe\xff\x00"+"\x02F\x0b\x00\x00\x80\x3f"+
			"\x02S\x0e\x02hi"+"\x02P\x01"+"\x00")
}

func TestDecodingCarriesOnWhereTheLayoutParts(t *testing.T) {
	type longer struct {
		Name  string
		Wear  float32
		Count int32
	}
	throughOlder(t, codec.Derive(longer{}), codec.Derive(oldItem{}), longer{"axe", 0.5, 1},
		func(item *oldItem) { item.Count++ }, longer{"axe", 0.5, 2})
}
