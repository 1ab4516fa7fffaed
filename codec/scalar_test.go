package codec_test

import (
	"math"
	"testing"

	"github.com/worldmesh/worldmesh/codec"
)

func TestBuiltInsWriteTheirDocumentedForms(t *testing.T) {
	const id, idObject = `"00112233-4455-6677-8899-aabbccddeeff"`, `{"$binary":"ABEiM0RVZneImaq7zN3u/w==","$type":"04"}`
	for _, c := range [][2]string{
		{rewrite(t, codec.String, `"caf\u00e9 \"\/\n\ud83d\ude00"`), `"café \"/\n😀"`},
		{rewrite(t, codec.Boolean, ` true `), `true`},
		{rewrite(t, codec.Byte, `-128`), `-128`},
		{rewrite(t, codec.Short, `1e4`), `10000`},
		{rewrite(t, codec.Integer, `10.0`), `10`},
		{rewrite(t, codec.Integer, `1200e-2`), `12`},
		{rewrite(t, codec.Integer, `-0e99999999999`), `0`},
		{rewrite(t, codec.Long, `9007199254740993`), `9007199254740993`},
		{rewrite(t, codec.Long, `9.223372036854775807E+18`), `9223372036854775807`},
		{rewrite(t, codec.Float, `0.1`), `0.1`},
		{rewrite(t, codec.Double, `-0.0`), `-0`},
		{rewrite(t, codec.DoubleArray, `[64.0, 4.76837158203125E-7, 1e21]`), `[64,4.76837158203125e-07,1e+21]`},
		{rewrite(t, codec.FloatArray, `[16777217]`), `[16777216]`},
		{rewrite(t, codec.IntArray, `[1, null]`), `[1,0]`},
		{rewrite(t, codec.LongArray, `null`), `[]`},
		{rewrite(t, codec.StringArray, `["", "a"]`), `["","a"]`},
		{rewrite(t, codec.Path, `"my maps/été.json"`), `"my maps/été.json"`},
		{rewrite(t, codec.Instant, `"0001-01-10T16:37:17.661236993Z"`), `"0001-01-10T16:37:17.661236993Z"`},
		{rewrite(t, codec.Instant, `"2030-01-01T01:00:00.5+01:00"`), `"2030-01-01T00:00:00.500Z"`},
		{rewrite(t, codec.Instant, `null`), `"0001-01-01T00:00:00Z"`},
		{rewrite(t, codec.Duration, `"PT90S"`), `"PT1M30S"`},
		{rewrite(t, codec.Duration, `"-p1dt0.25s"`), `"PT-24H-0.25S"`},
		{rewrite(t, codec.Duration, `"P0D"`), `"PT0S"`},
		{rewrite(t, codec.DurationSeconds, `9.05e1`), `90.5`},
		{rewrite(t, codec.LogLevel, `"warn"`), `"WARNING"`},
		{rewrite(t, codec.LogLevel, `"Finest"`), `"FINEST"`},
		{rewrite(t, codec.UUIDString, `"00112233-4455-6677-8899-AABBCCDDEEFF"`), id},
		{rewrite(t, codec.UUIDString, idObject), id},
		{rewrite(t, codec.UUIDBinary, id), idObject},
		{rewrite(t, codec.Set(codec.Integer), `[10, 9, 10, -1]`), `[-1,9,10]`},
		{rewrite(t, codec.Map(codec.Integer), `{"b": 1, "B": 2, "a": 3}`), `{"B":2,"a":3,"b":1}`},
		{rewrite(t, codec.Optional(codec.Integer), `null`), `null`},
		{rewrite(t, moodCodec, `"ANGRY"`), `"Angry"`},
		{rewrite(t, codec.RawJSON, `{"b": 1.0, "a": [ ]}`), `{"a":[],"b":1.0}`},
		{rewrite(t, codec.Keyed("N", codec.Long.WithDefault(3)), `{"Other": 1}`), `{"N":3,"Other":1}`},
	} {
		equal(t, c[0], c[1])
	}
}

func TestBadScalarsAreRefusedWithTheirCause(t *testing.T) {
	for _, c := range []struct {
		got  *codec.Error
		want string
	}{
		{refusal(t, codec.Byte, `128`), "must be from -128 to 127, got 128"},
		{refusal(t, codec.Long, `-9223372036854775809`), "out of range"},
		{refusal(t, codec.Long, `18446744073709551617`), "out of range"},
		{refusal(t, codec.Long, `1e999999999999`), "out of range"},
		{refusal(t, codec.Derive(uint8(0)), `-1`), "must be from 0 to 255"},
		{refusal(t, codec.Long, `1.0000000000000000000001`), "must be a whole number"},
		{refusal(t, codec.Integer, `"5"`), `must be a whole number, got "5"`},
		{refusal(t, codec.Integer, `01`), "malformed number"},
		{refusal(t, codec.Double, `1e999`), "finite"},
		{refusal(t, codec.Double, `NaN`), "finite"},
		{refusal(t, codec.Double, `-Infinity`), "finite"},
		{refusal(t, codec.Double, `"NaN"`), "finite"},
		{refusal(t, codec.Float, `1e39`), "32-bit"},
		{refusal(t, codec.Boolean, `1`), "must be true or false, got 1"},
		{refusal(t, codec.Boolean, `true false`), "nothing more"},
		{refusal(t, codec.String, ``), "end of input"},
		{refusal(t, codec.String, "\"\xff\""), "UTF-8"},
		{refusal(t, codec.String, `"\ud800"`), "escape"},
		{refusal(t, codec.Path, `"a\u0000"`), "NUL"},
		{refusal(t, codec.Instant, `"yesterday"`), "must be an instant"},
		{refusal(t, codec.Duration, `"P1M"`), "must be a duration"},
		{refusal(t, codec.Duration, `"PT2562047H48M"`), "292 years"},
		{refusal(t, codec.DurationSeconds, `1e10`), "292 years"},
		{refusal(t, codec.LogLevel, `"LOUD"`), "must be a log level"},
		{refusal(t, codec.UUIDString, `"00112233445566778899aabbccddeeff"`), "must be a UUID"},
		{refusal(t, codec.UUIDBinary, `{"$binary": "AAAA", "$type": "04"}`), "16 bytes"},
		{refusal(t, codec.UUIDBinary, `{"$type": "03"}`), `must be "04"`},
		{refusal(t, codec.UUIDBinary, `{}`), "is missing"},
		{refusal(t, moodCodec, `"Angy"`), `did you mean "Angry"?`},
		{refusal(t, codec.Derive([2]int{}), `[1, 2, 3]`), "must have 2 elements, got 3"},
		{refusal(t, codec.KeyedRequired("N", codec.Long), `{}`), `"N" is required`},
		{refusal(t, codec.KeyedRequired("N", codec.Long), `{"N": null}`), "N: must not be null"},
	} {
		mentions(t, c.got, c.want)
	}
}

func TestSavingNeverRefusesAValue(t *testing.T) {
	const signallingNaN = 0x7f800001
	v := poison{DamagePerTick: -1, TickInterval: math.Float32frombits(signallingNaN), PoisonName: "\xff"}
	back, _ := fromBinary(t, poisonCodec, poisonCodec.AppendBinary(nil, &v, nil))
	equal(t, math.Float32bits(back.TickInterval), signallingNaN)
	equal(t, back.DamagePerTick, -1)
	equal(t, back.PoisonName, "\xff")
	equal(t, string(poisonCodec.AppendJSON(nil, &v, nil)),
		`{"DamagePerTick":-1,"TickInterval":"NaN","RemainingTicks":0,"ElapsedTime":0,"PoisonName":"`+"\ufffd"+`"}`)

	_, err := poisonCodec.EncodeJSON(&v)
	mentions(t, err, "DamagePerTick: must be above 0, got -1")
	v.DamagePerTick = 1
	mentions(t, poisonCodec.Validate(&v), "TickInterval: must be a finite number, got NaN")

	unnamed := mood(9)
	stored, _ := fromBinary(t, moodCodec, moodCodec.AppendBinary(nil, &unnamed, nil))
	equal(t, stored, unnamed)
	mentions(t, moodCodec.Validate(&unnamed), "must be one of Calm, Angry, Afraid, got 9")
}
