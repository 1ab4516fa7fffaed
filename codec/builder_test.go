package codec_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/codec"
)

type camp struct {
	Fire   vec
	Guards []poison
	Stock  map[string]int32
}

var campCodec = codec.Builder(camp{Fire: vec{1, 2, 3}, Stock: map[string]int32{"wood": 5}},
	codec.Field("Fire", codec.Derive(vec{}), func(c *camp) *vec { return &c.Fire }),
	codec.Field("Guards", codec.Array(poisonCodec), func(c *camp) *[]poison { return &c.Guards }),
	codec.Field("Stock", codec.Map(codec.Integer), func(c *camp) *map[string]int32 { return &c.Stock }),
)

func TestMissingAndNullKeysKeepDefaultsAtAnyDepth(t *testing.T) {
	got, kept := fromJSON(t, campCodec, `{"fire": {"y": 9, "Z": null}, "GUARDS": [{}], "Stock": null}`)
	equal(t, got, camp{Fire: vec{1, 9, 3}, Guards: []poison{poisonCodec.Default()}, Stock: map[string]int32{"wood": 5}})
	equal(t, kept, nil)
}

func TestDefaultsAreNeverShared(t *testing.T) {
	campCodec.Default().Stock["wood"] = 0
	decoded, _ := fromJSON(t, campCodec, `{}`)
	decoded.Stock["wood"]++
	equal(t, campCodec.Default().Stock["wood"], 5)
}

func TestErrorsGiveOffsetPathAndCause(t *testing.T) {
	// In each input, ^ marks the offset.
	for marked, want := range map[string]string{
		`{"Guards": [{}, {"damagepertick": ^-5}]}`: "Guards[1].DamagePerTick: must be above 0, got -5",
		`{"Guards": [{"PoisonName": ^null}]}`:      "Guards[0].PoisonName: must not be null",
		`{"Fire": {"X": 1, ^"x": 2}}`:              `Fire: duplicate key "x"`,
		`{"Fire": ^[]}`:                            "Fire: must be an object, got an array",
		`{"Stock": {"a": 1, ^"\u0061": 2}}`:        `Stock: duplicate key "a"`,
		`{"Stock": {"dry wood": ^1.5}}`:            `Stock["dry wood"]: must be a whole number, got 1.5`,
		`{"New": 1, ^"New": 2}`:                    `duplicate key "New"`,
		`{"New": [{"b": 1, "a": 1, ^"b": 2}]}`:     `New[0]: duplicate key "b"`,
		`{"Fire": {} ^"Stock": {}}`:                `unexpected '"': expected ',' or '}'`,
		`{"Guards": [{},^]}`:                       `Guards[1]: unexpected ']': expected an object`,
	} {
		err := refusal(t, campCodec, strings.Replace(marked, "^", "", 1))
		equal(t, err.Error(), want)
		equal(t, err.Offset, int64(strings.Index(marked, "^")))
	}
}

func TestWithinJoinsPaths(t *testing.T) {
	inner := &codec.Error{Offset: 2, Path: "X", Cause: "bad"}
	equal(t, *inner.Within(10, "[3]").Within(100, "Path"), codec.Error{Offset: 112, Path: "Path[3].X", Cause: "bad"})
	equal(t, inner.Offset, 2)
}

func TestStrictDecodingSuggestsAKey(t *testing.T) {
	err := campCodec.DecodeStrict([]byte(`{"Guards": [{"TickIntreval": 2}]}`), new(camp))
	mentions(t, err, `Guards[0]: unknown key "TickIntreval" (did you mean "TickInterval"?)`)
	mentions(t, effects(true).Codec().DecodeStrict([]byte(`{"Type": "Brun"}`), new(effect)), `did you mean "Burn"?`)
}

func TestValidatorsHoldTheirBounds(t *testing.T) {
	even := codec.Check(func(n int) error {
		if n%2 != 0 {
			return errors.New("must be even")
		}
		return nil
	})
	for _, c := range []struct {
		validator codec.Validator[int]
		good, bad int
	}{
		{codec.GreaterThan(0), 1, 0}, {codec.LessThan(0), -1, 0}, {codec.AtLeast(0), 0, -1}, {codec.AtMost(0), 0, 1},
		{codec.Range(1, 3), 1, 0}, {codec.Range(1, 3), 3, 4}, {even, 2, 3},
	} {
		checked := codec.Int.With(c.validator)
		fromJSON(t, checked, fmt.Sprint(c.good))
		mentions(t, refusal(t, checked, fmt.Sprint(c.bad)), "must be")
		mentions(t, checked.Validate(&c.bad), "must be")
	}
	name := codec.Keyed("Name", codec.String.With(codec.NonEmpty[string]()))
	for _, src := range []string{`{"Name": ""}`, `{"Name": null}`, `{}`, `null`} {
		mentions(t, refusal(t, name, src), "Name: must not be empty")
	}
	mentions(t, codec.Optional(codec.Int).With(codec.NonNull[*int]()).Validate(new(*int)), "must not be null")
}

func TestAfterDecodeRunsForBothForms(t *testing.T) {
	type circle struct{ Radius, diameter float64 }
	c := codec.Array(codec.Builder(circle{},
		codec.Field("Radius", codec.Double, func(c *circle) *float64 { return &c.Radius }),
		codec.AfterDecode(func(c *circle) { c.diameter = 2 * c.Radius })))
	got, _ := fromJSON(t, c, `[{"Radius": 2}]`)
	equal(t, got, []circle{{2, 4}})
	got, _ = fromBinary(t, c, c.AppendBinary(nil, &[]circle{{Radius: 3}}, nil))
	equal(t, got, []circle{{3, 6}})
}

func TestMistakesInADefinitionAreItsErr(t *testing.T) {
	type chain struct{ Next *vec }
	x := codec.Field("X", codec.Double, func(v *vec) *float64 { return &v.X })
	outside := codec.Field("X", codec.Double, func(*vec) *float64 { return new(float64) })
	beyond := codec.Field("X", codec.Double, func(c *chain) *float64 { return &c.Next.X })
	for want, err := range map[string]error{
		"letter case aside":  codec.Builder(vec{}, x.Formerly("x")).Err(),
		"no version":         codec.Builder(vec{}, x.Since(2)).Err(),
		"Upgrade to":         codec.Builder(vec{}, codec.Upgrade(2, func(*vec) {})).Err(),
		"a field inside":     codec.Builder(vec{}, outside.Required()).Err(),
		`accessor of "X"`:    codec.Builder(chain{}, beyond).Err(),
		"from 1 to":          codec.Builder(vec{}, codec.Version[vec](0)).Err(),
		"only to a Field":    codec.Builder(vec{}, codec.Version[vec](1).Required()).Err(),
		"nil function":       codec.Builder(vec{}, codec.AfterDecode[vec](nil)).Err(),
		"a Part is the zero": codec.Builder(vec{}, codec.Part[vec]{}).Err(),
		"zero value":         codec.Array(codec.Codec[vec]{}).Err(),
		"define it before":   codec.Codec[vec]{}.WithDefault(vec{}).Err(),
		"underlying type":    codec.As[int64](codec.Integer).Err(),
		"name twice":         codec.Enum[mood]("A", "A").Err(),
		"two names":          codec.EnumOf(map[string]mood{"A": 0, "B": 0}).Err(),
		"no names":           codec.Enum[mood]().Err(),
		"can be non-empty":   codec.Long.With(codec.NonEmpty[int64]()).Err(),
		"checks with nil":    codec.Long.With(codec.Check[int64](nil)).Err(),
		"from and to":        codec.Convert[vec](codec.String, nil, nil).Err(),
		"format and parse":   codec.ObjectMap[int](codec.String, nil, nil).Err(),
		"an interface type":  codec.NewCodecMap[vec]("Type").Codec().Err(),
		`and a key, got ""`:  codec.AddVariant(codec.NewCodecMap[effect](""), "Heal", codec.Derive(heal{})),
	} {
		mentions(t, err, want)
	}
}

func TestAMistakeReachesEveryCodecThatIsBuiltOnIt(t *testing.T) {
	type bell struct{ Ring chan int }
	type handbell bell
	type tower struct{ Bells []bell }
	bad := codec.Derive(bell{})
	bells := codec.Field("Bells", codec.Array(bad), func(t *tower) *[]bell { return &t.Bells })
	_, decoding := codec.Array(bad).DecodeJSON([]byte("[]"), new([]bell))
	for _, err := range []error{
		decoding, codec.Set(bad).Err(), codec.Map(codec.Optional(bad)).Err(), codec.As[handbell](bad).Err(),
		codec.ObjectMap(bad, strconv.Itoa, strconv.Atoi).Err(), codec.Keyed("Bell", bad).Err(),
		codec.KeyedRequired("Bell", bad).Err(), bad.With(codec.NonNull[bell]()).WithDefault(bell{}).Err(),
		codec.Convert(bad, func(bell) (int, error) { return 0, nil }, func(int) bell { return bell{} }).Err(),
		codec.Builder(tower{}, bells.Required()).Err(), codec.AddVariant(effects(false), "Bell", bad),
	} {
		mentions(t, err, "Ring: chan int cannot be encoded")
	}
	mentions(t, codec.Builder(tower{}, bells).Err(), `Builder of codec_test.tower: field "Bells": cannot derive`)
}

func TestCodecMapRefusesBadVariants(t *testing.T) {
	m := effects(false)
	mentions(t, codec.AddVariant(m, "heal", codec.Derive(burn{})), "already the variant")
	mentions(t, codec.AddVariant(m, "Vec", codec.Derive(vec{})), "does not implement")
	mentions(t, codec.AddVariant(m, "Number", codec.Long), "must be a struct")
	mentions(t, refusal(t, m.Codec(), `{"Amount": 1}`), `"Type" is required`)
	mentions(t, refusal(t, m.Codec(), `{"Type": "Heal", "type": "Heal"}`), "duplicate")
	var stranger effect = &burn{}
	mentions(t, m.Codec().Validate(&stranger), "never added")
}

func TestSchemaGivesTypesBoundsAndDefaults(t *testing.T) {
	type spell struct {
		Cost   int8    `codec:",required,min=1"`
		Target *string `codec:"At"`
		Mood   mood
	}
	got, err := json.Marshal(codec.Derive(spell{Cost: 2}).Schema())
	equal(t, err, nil)
	equal(t, string(got), `{"$schema":"https://json-schema.org/draft/2020-12/schema",`+
		`"default":{"Cost":2,"At":null,"Mood":"Calm"},"properties":{`+
		`"At":{"anyOf":[{"type":"string"},{"type":"null"}],"default":null},`+
		`"Cost":{"default":2,"maximum":127,"minimum":1,"type":"integer"},`+
		`"Mood":{"default":"Calm","enum":["Calm","Angry","Afraid"],"type":"string"}},`+
		`"required":["Cost"],"title":"spell","type":"object"}`)
}

type chain struct{ Then effect }

func (chain) strength() int32 { return 0 }

func TestAVariantMayContainItsOwnCodecMap(t *testing.T) {
	m := effects(false)
	then := codec.Field("Then", m.Codec(), func(c *chain) *effect { return &c.Then })
	equal(t, codec.AddVariant(m, "Chain", codec.Builder(chain{}, then)), nil)
	got, _ := fromJSON(t, m.Codec(), `{"Then": {"Type": "Heal"}, "Type": "Chain"}`)
	equal[effect](t, got, chain{heal{1}})
	schema, err := json.Marshal(m.Codec().Schema())
	equal(t, err, nil)
	equal(t, strings.Count(string(schema), `"const"`), 2)
}
