package codec_test

import (
	"math/big"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/codec"
)

func TestDeriveFollowsTags(t *testing.T) {
	type tagged struct {
		vec
		Rate   float32       `codec:"PerTick,above=0,below=10,formerly=Speed"`
		Wait   time.Duration `codec:",max=PT1M"`
		Title  string        `json:"title,omitempty"`
		hidden int
		Notify chan int `codec:"-"`
	}
	c := codec.Derive(tagged{Rate: 1, hidden: 7})
	equal(t, rewrite(t, c, `{"Speed": 2, "Y": 1}`),
		`{"X":0,"Y":1,"Z":0,"PerTick":2,"Wait":"PT0S","title":"","hidden":7}`)
	mentions(t, refusal(t, c, `{"PerTick": 0}`), "PerTick: must be above 0, got 0")
	mentions(t, refusal(t, c, `{"PerTick": 10}`), "PerTick: must be below 10, got 10")
	mentions(t, refusal(t, c, `{"Wait": "PT61S"}`), "Wait: must be at most 1m0s, got 1m1s")
}

func TestDeriveSpellsAnyMapKey(t *testing.T) {
	equal(t, rewrite(t, codec.Derive(map[mood]bool{}), `{"angry": true}`), `{"Angry":true}`)
	equal(t, rewrite(t, codec.Derive(map[[2]int]bool{}), `{"[1, 2]": true}`), `{"[1,2]":true}`)
	mentions(t, refusal(t, codec.Derive(map[int]bool{}), `{"1": true, "1.0": true}`), "duplicate key")
	mentions(t, refusal(t, codec.Derive(map[int]bool{}), `{"one": true}`), `invalid key "one"`)
}

func TestDeriveUsesMarshalText(t *testing.T) {
	c := codec.Derive[*big.Int](nil)
	n, _ := fromJSON(t, c, `"100000000000000000000"`)
	clone := c.Clone(&n)
	n.Add(n, big.NewInt(1))
	equal(t, string(c.AppendJSON(nil, &clone, nil)), `"100000000000000000000"`)
}

func underivable[T any]() error {
	return codec.Derive(*new(T)).Err()
}

func TestDeriveSaysWhatItCannotEncode(t *testing.T) {
	type list struct{ Next *list }
	mentions(t, underivable[struct{ Inner struct{ Call func() } }](), "Inner.Call: func() cannot be encoded")
	mentions(t, underivable[[]any](), "is an interface")
	mentions(t, underivable[list](), "contains itself")
	mentions(t, underivable[map[*int]int](), "pointers for keys")
	mentions(t, underivable[struct{ ID, Id int }](), "letter case aside")
	mentions(t, underivable[struct {
		N int `codec:",requierd"`
	}](), `did you mean "required"?`)
	mentions(t, underivable[struct {
		N int8 `codec:",max=300"`
	}](), "the bound in its tag")
}

func TestCloneSharesNoMemory(t *testing.T) {
	const src = `{"Blob":"AQ==","Path":[{}],"Pet":{},"Stock":{"a":[1]},"Tags":["x"],"Extra":1}`
	c := codec.Derive(everything{})
	v, _ := fromJSON(t, c, src)
	want, _ := fromJSON(t, c, src)
	clone := c.Clone(&v)
	v.Blob[0], v.Path[0].X, v.Pet.X, v.Stock["a"][0], v.Extra[0] = 9, 9, 9, 9, '9'
	clear(v.Tags)
	equal(t, clone, want)

	var original effect = &burn{Ticks: []int32{1}}
	copied := effects(true).Codec().Clone(&original)
	original.(*burn).Ticks[0] = 9
	equal[effect](t, copied, &burn{Ticks: []int32{1}})
}

func TestFlatMeansNoPointers(t *testing.T) {
	equal(t, transformCodec.Flat(), true)
	equal(t, codec.UUIDString.Flat(), true)
	equal(t, poisonCodec.Flat(), false)
	equal(t, codec.Builder(poison{}).Flat(), false)
}
