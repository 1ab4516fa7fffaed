package codec_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/codec"
)

const sample = `{"Transform":{"Position":{"X":1.5,"W":2}},"Name":"é\n","Alive":true,"Small":-1,"Large":1e19,
"Mood":"Angry","Owner":{"$binary":"ABEiM0RVZneImaq7zN3u/w==","$type":"04"},"Born":"2030-01-01T00:00:00Z",
"Wait":"PT1M0.5S","Level":"FINE","Address":"::1","Blob":"AQI=","Corners":[{},{"Q":[]}],"Path":[{"V":null},{}],
"Pet":{"Y":2},"Stock":{"a":[1,2]},"ByNumber":{"7":"x"},"Tags":["b","a"],"Extra":{"k":[1.0]},"New":{"z":1,"a":false}}`

type fuzzed struct {
	All     everything
	Life    life
	Effects []effect
}

var fuzzedCodec = codec.Builder(fuzzed{Life: life{Points: 1}},
	codec.Field("All", codec.Derive(everything{}), func(f *fuzzed) *everything { return &f.All }),
	codec.Field("Life", life2, func(f *fuzzed) *life { return &f.Life }).Formerly("Health"),
	codec.Field("Effects", codec.Array(effects(false).Codec()), func(f *fuzzed) *[]effect { return &f.Effects }),
)

var seeds = []string{
	`{"All":` + sample + `}`,
	`{"Health":{"Hearts":2},"Effects":[{"Type":"Heal","Amount":2,"X":1},{"Type":"Burn"},null]}`,
	`{"Life":{"Version":3,"Points":1e-9}}`,
}

func FuzzBinaryThatDecodesCanBeStoredAgain(f *testing.F) {
	for _, seed := range seeds {
		v, kept := fromJSON(f, fuzzedCodec, seed)
		f.Add(fuzzedCodec.AppendBinary(nil, &v, kept))
	}
	f.Fuzz(func(t *testing.T, src []byte) {
		if text, err := codec.BinaryToJSON(nil, src); err == nil && !json.Valid(text) {
			t.Errorf("not JSON: %s", text)
		}
		var v fuzzed
		kept, err := fuzzedCodec.DecodeBinary(src, &v)
		if err != nil {
			return
		}
		if text := fuzzedCodec.AppendJSON(nil, &v, kept); !json.Valid(text) {
			t.Errorf("not JSON: %s", text)
		}
		stored := fuzzedCodec.AppendBinary(nil, &v, kept)
		v, kept = fromBinary(t, fuzzedCodec, stored)
		equal(t, fuzzedCodec.AppendBinary(nil, &v, kept), stored)
	})
}

func FuzzJSONThatDecodesReachesAFixedPoint(f *testing.F) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, src string) {
		if _, err := fuzzedCodec.DecodeJSON([]byte(src), new(fuzzed)); err != nil {
			if offset := codec.AsError(err).Offset; offset < 0 || offset > int64(len(src)) {
				t.Errorf("the offset %d is outside the input", offset)
			}
			return
		}
		once := rewrite(t, fuzzedCodec, src)
		equal(t, rewrite(t, fuzzedCodec, once), once)
	})
}

func FuzzCanonicalAgreesWithEncodingJSON(f *testing.F) {
	for _, seed := range append(seeds, `[1,]`, `{"a":1,}`, `-`, `1.e1`, `"\x"`, `nul`, `[[] []]`, `{"a" 1}`) {
		f.Add(seed)
	}
	parse := func(t *testing.T, src string) (v any) {
		decoder := json.NewDecoder(strings.NewReader(src))
		decoder.UseNumber()
		equal(t, decoder.Decode(&v), nil)
		return v
	}
	f.Fuzz(func(t *testing.T, src string) {
		got, err := codec.Canonical(nil, []byte(src))
		if err == nil {
			equal(t, json.Valid([]byte(src)), true)
			equal(t, parse(t, string(got)), parse(t, src))
			return
		}
		for _, stricter := range []string{"duplicate key", "UTF-8", "escape sequence", "too deep"} {
			if strings.Contains(err.Error(), stricter) {
				return
			}
		}
		if json.Valid([]byte(src)) {
			t.Errorf("refused: %v", err)
		}
	})
}
