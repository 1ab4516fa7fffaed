package ecs_test

import (
	"bytes"
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
)

const (
	someUUID = "7c9e6679-7425-40de-944b-e07fc1f90ae7"

	// untidyDocument has something unknown at every level.
	untidyDocument = `{"meta": {"zeal": [1.50, null], "badges": ["a"], "mood": "wary"}, "NetworkId": 4, "Node": "n1",
		"components": {"purse": {"Gems": 12345678901234567890.0, "coins": 3}, "Route": {"Steps": [1]}, "Stunned": {},
			"UUID": {"UUID": {"$type": "04", "$binary": "fJ5meXQlQN6US+B/wfkK5w=="}},
			"Aura": {"z": 4.76837158203125E-7, "a": {}}}, "uuid": "7C9E6679-7425-40DE-944B-E07FC1F90AE7"}`
	tidyDocument = `{"UUID":"` + someUUID + `","Components":{"Aura":{"a":{},"z":4.76837158203125E-7},` +
		`"Purse":{"Coins":3,"Gems":12345678901234567890.0},"Route":null,"Stunned":{"Ticks":0},` +
		`"UUID":{"UUID":{"$binary":"fJ5meXQlQN6US+B/wfkK5w==","$type":"04"}}},` +
		`"Meta":{"badges":["a"],"mood":"wary","zeal":[1.50,null]}}`
)

func TestDocumentIsTheSameWhateverTheEntitysHistory(t *testing.T) {
	h := holderFrom(t, components, untidyDocument)
	expectText(t, h.AppendDocument(nil), tidyDocument)
	expectText(t, holderFrom(t, components, tidyDocument).AppendDocument(nil), tidyDocument)

	s := countingStore(components)
	e := s.Add(h, ecs.Load)
	BackpackType.Ensure(s, e)
	StunnedType.Remove(s, e)
	StunnedType.Ensure(s, e)
	BackpackType.Remove(s, e)
	PurseType.Put(s, e, Purse{3})
	expectText(t, s.AppendDocument(nil, e), tidyDocument)

	other := countingStore(components)
	arrived := addBinary(t, other, s.AppendBinary(nil, e, true), true)
	expectText(t, other.Remove(arrived, ecs.Unload).AppendDocument(nil), tidyDocument)
}

func TestNewerBuildsDataSurvivesAnOlderBuildInEveryForm(t *testing.T) {
	type richerPurse struct {
		Coins int64
		Owner ecs.Ref
	}
	richer := ecs.Define("Purse", codec.Derive(richerPurse{}))
	newer := registryOf(richer, HealthType, BackpackType, StunnedType, RouteType)
	original := ecs.NewHolder(richer.With(richerPurse{math.MaxInt64, numberedRef(9)}),
		HealthType.With(Health{0.1, 1e20}),
		BackpackType.With(Backpack{[]string{strings.Repeat("é", 200)}}),
		StunnedType.With(Stunned{2}), RouteType.With(Route{}))
	original.Ref, original.NetworkID = numberedRef(1), 1
	want := original.AppendBinary(nil, true)

	older := countingStore(registryOf(PurseType))
	e := addBinary(t, older, want, true)
	if got := older.AppendBinary(nil, e, true); !bytes.Equal(got, want) {
		t.Errorf("in binary:\ngot  %q\nwant %q", got, want)
	}
	if saved := older.AppendBinary(nil, e, false); bytes.Contains(saved, []byte("Stunned")) {
		t.Error("the older build saves a component that the newer calls transient")
	}
	resumed := holderFrom(t, older.Registry(), string(older.AppendDocument(nil, e)))
	viaBinary, err := newer.DecodeBinary(resumed.AppendBinary(nil, true), true)
	if err != nil {
		t.Fatal(err)
	}
	for _, h := range []*ecs.Holder{viaBinary, holderFrom(t, newer, string(resumed.AppendDocument(nil)))} {
		expectText(t, h.AppendDocument(nil), string(original.AppendDocument(nil)))
	}
}

func TestComponentThatCannotBeReadIsCarriedAndReported(t *testing.T) {
	src := ecs.NewHolder(ecs.Define("Purse", codec.String).With("full")).AppendBinary(nil, true)
	s := countingStore(components)
	e := addBinary(t, s, src, true)
	expectText(t, s.Copy(e).AppendComponents(nil), `{"Purse":"full"}`)
	if err := s.Validate(e); PurseType.Has(s, e) || err == nil || !strings.HasPrefix(err.Error(), "Components.Purse") {
		t.Errorf("Validate gave %v", err)
	}
	PurseType.Put(s, e, Purse{1})
	expectText(t, s.Copy(e).AppendComponents(nil), `{"Purse":{"Coins":1}}`)
}

func TestEachLifetimeSurvivesWhatItShould(t *testing.T) {
	h := ecs.NewHolder(PurseType.With(Purse{3}), StunnedType.With(Stunned{2}), RouteType.With(Route{[]int32{1}}))
	h.Ref, h.NetworkID, h.Hops = numberedRef(1), 1<<52, 300
	moodKey.Put(h.Meta(), "wary")
	badgesKey.Put(h.Meta(), []string{"a"})

	s := countingStore(components)
	e := addBinary(t, s, h.AppendBinary(nil, true), true)
	if StunnedType.Get(s, e).Ticks != 2 || len(RouteType.Get(s, e).Steps) != 0 || !moodKey.Has(s.Meta(e)) {
		t.Errorf("after a crossing: %s", s.AppendDocument(nil, e))
	}
	ref, id, hops, err := ecs.BinaryIdentity(s.AppendBinary(nil, e, false))
	if ref != h.Ref || id != h.NetworkID || hops != h.Hops || err != nil {
		t.Errorf("identity is %v, %d, %d, %v", ref, id, hops, err)
	}
	saved, _ := s.AppendMeta(nil, e, false)
	expectText(t, saved, `{"badges":["a"]}`)
	for _, onEncode := range []bool{true, false} {
		back, err := components.DecodeBinary(h.AppendBinary(nil, !onEncode), onEncode)
		if err != nil {
			t.Fatal(err)
		}
		back.Ref = ecs.Ref{}
		expectText(t, back.AppendDocument(nil), `{"Components":{"Purse":{"Coins":3}},"Meta":{"badges":["a"]}}`)
	}
}

func TestInvalidValuesAreSavedAndReadBackOnlyWhenTrusted(t *testing.T) {
	h := ecs.NewHolder(HealthType.With(Health{-1, float32(math.Inf(1))}))
	document := h.AppendDocument(nil)
	if _, _, err := components.DecodeDocument(document); err == nil {
		t.Errorf("%s was accepted from outside", document)
	}
	back, err := components.DecodeTrustedDocument(document)
	if err != nil || !back.Has(HealthType) || *HealthType.In(back).Get() != *HealthType.In(h).Get() {
		t.Errorf("%s came back as %+v, %v", document, HealthType.In(back).Get(), err)
	}
}

func TestBadDocumentIsRefusedWithPlaceAndCause(t *testing.T) {
	for _, c := range []struct{ document, want, at string }{
		{`{"Componets": {}}`, `did you mean "Components"?`, `{}}`},
		{`{"Colour": 1}`, `unknown key "Colour"`, `1}`},
		{`{"UUID": "7c9e"}`, `UUID: must be a UUID`, `"7c9e"`},
		{`{"UUID": "00000000-0000-0000-0000-000000000000"}`, `names nobody`, `"0000`},
		{`{"Meta": {}, "meta": {}}`, `duplicate key "Meta"`, `{}}`},
		{`{"Components": {"Purse": {}, "PURSE": {}}}`, `duplicate key "Purse"`, `{}}}`},
		{`{"Components": {"Health": {"Value": -5}}}`, `Components.Health.Value: must be`, `-5`},
		{`{"Components": {"Aura": {"a": 1, "a": 2}}}`, `Components.Aura: duplicate key "a"`, `"a": 2`},
		{`{"Components": {"": 1}}`, `name must be 1 to 255 bytes`, `1}`},
		{`{"Components": []}`, `Components: `, `[]`},
		{`{"Meta": {"badges": 1}}`, `Meta.badges: `, `1}`},
		{`null`, `must be an entity document`, `null`},
	} {
		_, _, err := components.DecodeDocument([]byte(c.document))
		e, ok := errors.AsType[*codec.Error](err)
		if !ok || !strings.Contains(e.Error(), c.want) || !strings.HasPrefix(c.document[e.Offset:], c.at) {
			t.Errorf("%s: got %#v, want %q at %s", c.document, err, c.want, c.at)
		}
	}
}

func TestNearMissIsKeptWithAWarning(t *testing.T) {
	const document = `{"Components":{"Aura":1,"Helth":{"Value":-5}}}`
	h, warnings, err := components.DecodeDocument([]byte(document))
	if err != nil || len(warnings) != 1 {
		t.Fatal(warnings, err)
	}
	expectText(t, h.AppendDocument(nil), document)
	w := warnings[0]
	if w.Path != "Components.Helth" || !strings.Contains(w.Cause, `"Health"`) || document[w.Offset] != '{' {
		t.Errorf("the warning is %#v", w)
	}
}

func TestOneComponentIsReadAndWrittenByName(t *testing.T) {
	s := countingStore(components)
	e := s.Create()
	for _, c := range []struct{ name, body string }{
		{"purse", `{"Coins":1,"Gems":2}`}, {"Purse", `{"Coins":2}`}, {"Aura", `[1e3]`}, {"Aura", `null`},
	} {
		v, err := components.DecodeComponent(c.name, []byte(c.body))
		if err != nil {
			t.Fatal(err)
		}
		s.PutValue(e, v)
		got, _ := s.AppendComponent(nil, e, c.name)
		expectText(t, got, c.body)
	}
	other := s.Create()
	if src, _ := PurseType.AppendBinary(nil, s, e); PurseType.PutBinary(s, other, src) != nil {
		t.Error("a component's own binary form was refused")
	}
	if PurseType.PutBinary(s, other, []byte{0xff}) == nil || PurseType.Get(s, other).Coins != 2 {
		t.Error("bad bytes were accepted, or changed the component")
	}
	held := ecs.NewHolder(PurseType.With(Purse{7}))
	purse := PurseType.In(held).Get()
	if src, _ := PurseType.AppendBinary(nil, s, e); PurseType.PutBinaryIn(held, src) != nil || purse.Coins != 2 {
		t.Errorf("a holder's purse was not set in place: %s", held.AppendComponents(nil))
	}
	if !s.RemoveNamed(e, "Aura") || !s.RemoveNamed(e, "PURSE") || s.RemoveNamed(e, "Aura") ||
		len(s.Copy(e).Names()) > 0 {
		t.Errorf("after removal: %s", s.AppendDocument(nil, e))
	}
}

func TestComponentIsAcceptedOnlyIfItsDocumentCanBeReadBack(t *testing.T) {
	nested := func(depth int) []byte { return []byte(strings.Repeat("[", depth) + strings.Repeat("]", depth)) }
	v, err := components.DecodeComponent("Deep", nested(codec.MaxDepth))
	if err != nil {
		t.Fatal(err)
	}
	holderFrom(t, components, string(ecs.NewHolder(v).AppendDocument(nil)))
	if _, err := components.DecodeComponent("Deep", nested(codec.MaxDepth+1)); err == nil {
		t.Error("a component too deep for a document was accepted")
	}
}

func TestRefusedBinaryLeavesTheStoreUnchanged(t *testing.T) {
	s := countingStore(components)
	src := s.AppendBinary(nil, s.Add(drifter(), ecs.Spawn), true)
	if _, err := s.AddBinary(src, ecs.Load, true); !errors.Is(err, ecs.ErrPresent) {
		t.Errorf("a second copy gave %v", err)
	}
	for n := range len(src) {
		if _, err := s.AddBinary(src[:n], ecs.Load, true); err == nil || errors.Is(err, ecs.ErrPresent) {
			t.Errorf("the first %d bytes gave %v", n, err)
		}
	}
	src[0]++
	_, err := s.AddBinary(src, ecs.Load, true)
	if err == nil || !strings.Contains(err.Error(), "version 2") || s.Len() != 1 {
		t.Errorf("a later version gave %v, and there are %d entities", err, s.Len())
	}
}

func FuzzBinaryEntityIsRefusedOrRoundTrips(f *testing.F) {
	f.Add(holderFrom(f, components, untidyDocument).AppendBinary(nil, true))
	f.Add(drifter().AppendBinary(nil, true))
	f.Fuzz(func(t *testing.T, src []byte) {
		s := countingStore(components)
		e, err := s.AddBinary(src, ecs.Load, true)
		if err != nil {
			return
		}
		first, other := s.AppendBinary(nil, e, true), countingStore(components)
		again := addBinary(t, other, first, true)
		expectText(t, other.AppendDocument(nil, again), string(s.AppendDocument(nil, e)))
	})
}

func FuzzDocumentIsRefusedOrRoundTrips(f *testing.F) {
	f.Add([]byte(untidyDocument))
	f.Add(drifter().AppendDocument(nil))
	f.Fuzz(func(t *testing.T, src []byte) {
		h, _, err := components.DecodeDocument(src)
		if err != nil {
			return
		}
		back, err := components.DecodeBinary(h.AppendBinary(nil, true), true)
		if err != nil {
			t.Fatal(err)
		}
		again := holderFrom(t, components, string(back.AppendDocument(nil)))
		expectText(t, again.AppendDocument(nil), string(h.AppendDocument(nil)))
	})
}
