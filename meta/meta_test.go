package meta_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/internal/base/only"
	"github.com/worldmesh/worldmesh/meta"
)

type player struct{ name string }

type store = meta.Store[player]

type cooldowns map[string]int64

// A build is a registry with a key of each lifetime.
type build struct {
	*meta.Registry[player]
	xp        meta.Key[player, int64]
	title     meta.Key[player, string]
	tags      meta.Key[player, []string]
	cooldowns meta.Key[player, cooldowns]
	handle    meta.Key[player, chan int]
}

func newBuild(reversed bool) *build {
	r := meta.NewRegistry[player]()
	b := &build{Registry: r}
	steps := []func(){
		func() { b.xp = meta.RegisterPersistent(r, "xp", codec.Long.With(codec.AtLeast[int64](0)), nil) },
		func() {
			b.title = meta.RegisterPersistent(r, "title", codec.String,
				func(p player) string { return p.name + " the New" })
		},
		func() { b.tags = meta.RegisterPersistent(r, "tags", codec.StringArray, nil) },
		func() { b.cooldowns = meta.Register[player, cooldowns](r, nil, meta.Named("cooldowns")) },
		func() { b.handle = meta.Register(r, func(player) chan int { return make(chan int) }, meta.Local) },
	}
	for i := range steps {
		if reversed {
			i = len(steps) - 1 - i
		}
		steps[i]()
	}
	return b
}

const (
	filledJSON     = `{"cooldowns":{"dash":40},"tags":["brave"],"title":"Ada the New","xp":250}`
	persistentJSON = `{"tags":["brave"],"title":"Ada the New","xp":250}`
)

// filled returns a store whose values were all changed in place.
func (b *build) filled() *store {
	s, p := new(store), player{"Ada"}
	*b.xp.Get(s, p) += 250
	b.title.Get(s, p)
	tags := b.tags.Get(s, p)
	*tags = append(*tags, "brave")
	(*b.cooldowns.Get(s, p))["dash"] = 40
	b.handle.Get(s, p)
	return s
}

func text(r *meta.Registry[player], s *store) string { return string(r.AppendJSON(nil, s, true)) }

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("\n got %+v\nwant %+v", got, want)
	}
}

func mentions(t testing.TB, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want one with %q", err, want)
	}
}

func TestOnlyGetCreatesTheDefault(t *testing.T) {
	b, s := newBuild(false), new(store)
	_, present := b.title.GetIfPresent(s)
	_, named := b.GetJSON(s, "title")
	equal(t, present || named || b.title.Has(s), false)
	equal(t, *b.title.Get(s, player{"Ada"}), "Ada the New")
	equal(t, *b.title.Get(s, player{"Bo"}), "Ada the New")
	equal(t, b.title.Has(s), true)
}

func TestPutAndRemoveReturnThePreviousValue(t *testing.T) {
	b, s := newBuild(false), new(store)
	equal(t, fmt.Sprint(b.xp.Put(s, 1)), "0 false")
	equal(t, fmt.Sprint(b.xp.Put(s, 2)), "1 true")
	equal(t, fmt.Sprint(b.xp.Remove(s)), "2 true")
	equal(t, fmt.Sprint(b.xp.Remove(s)), "0 false")
	equal(t, s.Len(), 0)
}

func TestAllVisitsEachValue(t *testing.T) {
	b, s := newBuild(false), new(store)
	b.xp.Put(s, 1)
	b.tags.Put(s, nil)
	got := map[string]any{}
	for key, value := range s.All() {
		got[key.Name] = value
	}
	equal(t, got, map[string]any{"xp": new(int64(1)), "tags": new([]string)})
}

func TestEachLifetimeGoesAsFarAsItShould(t *testing.T) {
	b, got := newBuild(false), new(store)
	moving, saved := b.AppendBinary(nil, b.filled(), true), b.AppendBinary(nil, b.filled(), false)
	equal(t, b.DecodeBinary(moving, got, true), nil)
	equal(t, text(b.Registry, got), filledJSON)
	equal(t, b.handle.Has(got), false)
	equal(t, string(b.AppendJSON(nil, got, false)), persistentJSON)
	equal(t, b.DecodeBinary(moving, got, false), nil)
	equal(t, text(b.Registry, got), persistentJSON)
	equal(t, b.DecodeBinary(saved, got, true), nil)
	equal(t, text(b.Registry, got), persistentJSON)
}

func TestOrderOfRegistrationDoesNotShow(t *testing.T) {
	a, b := newBuild(false), newBuild(true)
	equal(t, a.xp.ID() == b.xp.ID(), false)
	sent, got := a.AppendBinary(nil, a.filled(), true), new(store)
	equal(t, b.AppendBinary(nil, b.filled(), true), sent)
	equal(t, b.DecodeBinary(sent, got, true), nil)
	equal(t, *b.xp.Get(got, player{}), 250)
}

func TestUnknownNamesAreCarriedWithTheirLifetime(t *testing.T) {
	newer, older, s := newBuild(false), meta.NewRegistry[player](), new(store)
	meta.RegisterPersistent(older, "title", codec.String, nil)
	sent := newer.AppendBinary(nil, newer.filled(), true)
	equal(t, older.DecodeBinary(sent, s, true), nil)
	equal(t, older.AppendBinary(nil, s, true), sent)
	equal(t, older.AppendBinary(nil, s, false), newer.AppendBinary(nil, newer.filled(), false))
	equal(t, text(older, s), filledJSON)

	equal(t, older.DecodeJSON([]byte(filledJSON), s), nil)
	equal(t, newer.DecodeBinary(older.AppendBinary(nil, s, false), s, true), nil)
	equal(t, text(newer.Registry, s), filledJSON)
}

func TestALateKeyFindsTheValueThatCameBeforeIt(t *testing.T) {
	r, s := meta.NewRegistry[player](), new(store)
	equal(t, r.DecodeJSON([]byte(`{"xp": 7}`), s), nil)
	*meta.RegisterPersistent(r, "xp", codec.Long, nil).Get(s, player{}) += 1
	equal(t, text(r, s), `{"xp":8}`)
}

func TestValuesAreReachedByNameKnownOrNot(t *testing.T) {
	b, s := newBuild(false), new(store)
	long := `"` + strings.Repeat("x", 20_000) + `"`
	for name, value := range map[string]string{"xp": `9007199254740993`, "other": `{"a":1.0E-7}`, "title": long} {
		equal(t, b.PutJSON(s, name, []byte(`null`)), nil)
		equal(t, b.PutJSON(s, name, []byte(value)), nil)
		equal(t, b.DecodeBinary(b.AppendBinary(nil, s, false), s, false), nil)
		got, ok := b.GetJSON(s, name)
		equal(t, ok && string(got) == value, true)
		equal(t, b.RemoveNamed(s, name), true)
		equal(t, b.RemoveNamed(s, name), false)
	}
	equal(t, b.AppendBinary(nil, s, true), nil)
}

func TestKnownNamesMatchInAnyLetterCase(t *testing.T) {
	b, s := newBuild(false), new(store)
	equal(t, b.DecodeJSON([]byte(`{"XP": 1, "Other": 2, "other": 3}`), s), nil)
	equal(t, b.PutJSON(s, "Title", []byte(`"Sir"`)), nil)
	equal(t, text(b.Registry, s), `{"Other":2,"other":3,"title":"Sir","xp":1}`)
	got, _ := b.GetJSON(s, "Xp")
	equal(t, string(got), "1")
	mentions(t, b.DecodeJSON([]byte(`{"XP": null, "xp": 2}`), s), "duplicate key")
}

func TestNullLeavesTheKeysOwnDefault(t *testing.T) {
	b, s := newBuild(false), new(store)
	equal(t, b.DecodeJSON([]byte(`{"title": null}`), s), nil)
	equal(t, *b.title.Get(s, player{"Ada"}), "Ada the New")
}

func TestARefusalChangesNothing(t *testing.T) {
	b := newBuild(false)
	s := b.filled()
	err := b.DecodeJSON([]byte(`{"a": 1, "xp": -1}`), s)
	equal[error](t, err, &codec.Error{Offset: 15, Path: "xp", Cause: "must be at least 0, got -1"})
	mentions(t, b.DecodeJSON([]byte(`{"a": 1, "a": 1}`), s), "duplicate key")
	mentions(t, b.PutJSON(s, "tags", []byte(`["a", 1]`)), "[1]: must be a string")
	mentions(t, b.PutJSON(s, "other", []byte(`{`)), "end of input")
	mentions(t, b.PutJSON(s, strings.Repeat("n", meta.MaxNameLength+1), []byte(`1`)), "1 to 256 bytes")
	mentions(t, b.DecodeBinary(b.AppendBinary(nil, s, true)[:20], s, true), "damaged")
	equal(t, text(b.Registry, s), filledJSON)

	b.xp.Put(s, -1)
	mentions(t, s.Validate(), "xp: must be at least 0")
}

func TestAStoreCanBeAFieldOfAnotherValue(t *testing.T) {
	b := newBuild(false)
	c := codec.Keyed("Meta", b.Codec())
	s, got := b.filled(), new(store)
	clone := c.Clone(s)
	b.xp.Put(s, -1)
	equal(t, string(c.AppendJSON(nil, &clone, nil)), `{"Meta":`+filledJSON+`}`)

	_, err := c.DecodeBinary(c.AppendBinary(nil, s, nil), got)
	equal(t, err, nil)
	equal(t, *b.xp.Get(got, player{}), -1)
	_, err = c.DecodeJSON(c.AppendJSON(nil, s, nil), got)
	mentions(t, err, "Meta.xp: must be at least 0")
	_, err = c.DecodeJSON([]byte(`{"Meta": {"xp": "much"}}`), got)
	mentions(t, err, "Meta.xp: must be a whole number")
}

func TestAKeyGivesItsSchema(t *testing.T) {
	b := newBuild(false)
	xp, _ := b.Lookup("xp")
	equal[any](t, xp.Schema()["minimum"], int64(0))
	equal(t, meta.Info{}.Schema(), nil)
}

func TestCloneSharesNothing(t *testing.T) {
	b := newBuild(false)
	s := b.filled()
	clone := s.Clone()
	(*b.tags.Get(s, player{}))[0] = "changed"
	clear(*b.cooldowns.Get(s, player{}))
	equal(t, text(b.Registry, &clone), filledJSON)
	equal(t, b.handle.Has(&clone), false)
}

func TestBadRegistrationsAreErrors(t *testing.T) {
	r := newBuild(false).Registry
	err := meta.Register[player, int](r, nil, meta.Named("xp")).Err()
	mentions(t, err, `"xp" is already registered`)
	mentions(t, err, "by package meta_test (meta_test.go:")
	err = meta.Register[player, int](r, nil).Err()
	mentions(t, err, "meta.Named")
	err = meta.Register[player, func()](r, nil, meta.Named("f")).Err()
	mentions(t, err, "meta.Local")
	err = meta.Register[player, int](r, nil, meta.Named("n"), meta.WithCodec(codec.String)).Err()
	mentions(t, err, "another type")
	equal(t, r.Names(), []string{"cooldowns", "tags", "title", "xp"})
	equal(t, meta.Register[player, cooldowns](r, nil).Name(), "meta_test.cooldowns")
}

func TestARefusedKeyIsRememberedAndCannotBeUsed(t *testing.T) {
	b := newBuild(false)
	twin := meta.RegisterPersistent(b.Registry, "xp", codec.Long, nil)
	mistakes := b.Mistakes()
	if len(mistakes) != 1 || mistakes[0].Key != twin || mistakes[0].Rival != b.xp || b.xp.Err() != nil {
		t.Fatalf("got %v", mistakes)
	}
	mentions(t, meta.Register[player, int](nil, nil, meta.Local).Err(), "Registry is nil")
	mentions(t, meta.Key[player, int]{}.Err(), "zero value")
	defer func() { equal[any](t, recover(), twin.Err().Error()) }()
	twin.Get(b.filled(), player{})
}

func TestAKeyOfAnotherRegistryNeverReadsTheWrongValue(t *testing.T) {
	defer func() { mentions(t, fmt.Errorf("%v", recover()), "two registries") }()
	newBuild(false).xp.Get(newBuild(false).filled(), player{})
}

func TestConcurrentRegistrationsGetDistinctIDs(t *testing.T) {
	r := meta.NewRegistry[player]()
	var ids [16]string
	var group sync.WaitGroup
	for i := range ids {
		group.Go(func() {
			k, s := meta.RegisterPersistent(r, fmt.Sprint(i), codec.Int, nil), new(store)
			k.Put(s, i)
			ids[k.ID()] = k.Name()
			equal(t, text(r, s), fmt.Sprintf(`{"%d":%d}`, i, i))
		})
	}
	group.Wait()
	for id, name := range ids {
		info, ok := r.Lookup(name)
		equal(t, ok && info.ID == id, true)
	}
}

func TestGetAllocatesNothing(t *testing.T) {
	b := newBuild(false)
	s := b.filled()
	equal(t, testing.AllocsPerRun(100, func() { *b.xp.Get(s, player{})++ }), 0)
}

func FuzzBinaryThatDecodesCanBeStoredAgain(f *testing.F) {
	newer, r := newBuild(false), meta.NewRegistry[player]()
	meta.RegisterPersistent(r, "tags", codec.StringArray, nil)
	f.Add(newer.AppendBinary(nil, newer.filled(), true))
	f.Fuzz(func(t *testing.T, src []byte) {
		var first, second store
		if r.DecodeBinary(src, &first, true) == nil {
			equal(t, r.DecodeBinary(r.AppendBinary(nil, &first, true), &second, true), nil)
			equal(t, text(r, &second), text(r, &first))
		}
	})
}

func BenchmarkGet(b *testing.B) {
	build := newBuild(false)
	s := build.filled()
	b.Run("key", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			build.xp.Get(s, player{})
		}
	})
	b.Run("map", func(b *testing.B) {
		byName := map[string]any{"xp": new(int64), "title": nil, "tags": nil, "cooldowns": nil}
		get := func(name string) *int64 { return byName[name].(*int64) }
		for b.Loop() {
			get("xp")
		}
	})
}

func BenchmarkBinaryAndBack(b *testing.B) {
	build := newBuild(false)
	s := build.filled()
	var buffer []byte
	b.ReportAllocs()
	for b.Loop() {
		buffer = build.AppendBinary(buffer[:0], s, true)
		if err := build.DecodeBinary(buffer, s, true); err != nil {
			b.Fatal(err)
		}
	}
}

func TestAValueThatItsKeyCannotReadIsKeptAsBytes(t *testing.T) {
	type score struct{ N int64 }
	form := func(version int) codec.Codec[score] {
		return codec.Builder(score{}, codec.Version[score](version),
			codec.Field("N", codec.Long, func(s *score) *int64 { return &s.N }))
	}
	newer, older := meta.NewRegistry[int](), meta.NewRegistry[int]()
	var written, read meta.Store[int]
	meta.RegisterPersistent(newer, "score", form(2), nil).Put(&written, score{5})
	key := meta.RegisterPersistent(older, "score", form(1), nil)
	stored := newer.AppendBinary(nil, &written, false)

	if err := older.DecodeStored(only.Engine{}, stored, &read, false); err != nil {
		t.Fatal(err)
	}
	if err := read.Unreadable(only.Engine{}); !errors.Is(err, codec.ErrNewer) || key.Has(&read) || read.Validate() == nil {
		t.Errorf("a newer value was taken for a current one: %v", err)
	}
	if again := older.AppendBinary(nil, &read, false); string(again) != string(stored) {
		t.Errorf("%q became %q", stored, again)
	}
	nested := newer.Codec().AppendBinary(nil, &written, nil)
	if _, err := older.Codec().DecodeBinary(nested, &read); !errors.Is(err, codec.ErrNewer) {
		t.Errorf("a store inside a value was read with %v", err)
	}
}

func TestTheSchemaOfAStoreHasItsKeysEvenIfOneHoldsAStore(t *testing.T) {
	registry := meta.NewRegistry[int]()
	stores := registry.Codec()
	meta.RegisterPersistent(registry, "wear", codec.Boolean, nil)
	meta.RegisterPersistent(registry, "inside", stores, nil)
	meta.Register[int, int](registry, nil, meta.Named("cache"), meta.Local)
	got, err := json.Marshal(stores.Schema()["properties"])
	equal(t, err, nil)
	equal(t, string(got), `{"inside":{"type":"object"},"wear":{"type":"boolean"}}`)
}
