package codec_test

import (
	"flag"
	"log/slog"
	"net/netip"
	"os"
	"reflect"
	"strconv"
	"testing"
	"time"

	"github.com/google/uuid"
	"pgregory.net/rapid"

	"github.com/worldmesh/worldmesh/codec"
)

// TestMain fixes the seed. Pass -rapid.seed to try another.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// roundTrips checks that values come back bit for bit from JSON, from binary, and from each converted to the other
// with no codec.
func roundTrips[T any](t *testing.T, name string, c codec.Codec[T], values *rapid.Generator[T]) {
	t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
		must := func(b []byte, err error) []byte {
			if err != nil {
				t.Fatal(err)
			}
			return b
		}
		v := values.Draw(t, "value")
		asBinary, asJSON := c.AppendBinary(nil, &v, nil), must(c.EncodeJSON(&v))
		check := func(decode func([]byte, *T) (codec.Unknown, error), src []byte) {
			var got T
			kept, err := decode(src, &got)
			if err != nil || kept != nil || !reflect.DeepEqual(got, v) ||
				string(c.AppendBinary(nil, &got, nil)) != string(asBinary) {
				t.Fatalf("%q gave %#v, with %q kept and the error %v", src, got, kept, err)
			}
		}
		check(c.DecodeBinary, asBinary)
		check(c.DecodeJSON, asJSON)
		check(c.DecodeBinary, must(codec.JSONToBinary(nil, asJSON)))
		check(c.DecodeJSON, must(codec.BinaryToJSON(nil, asBinary)))
		if clone := c.Clone(&v); !reflect.DeepEqual(clone, v) {
			t.Fatalf("the clone is %#v", clone)
		}
	}))
}

// slicesOf draws nil for an empty slice, as decoding gives.
func slicesOf[T any](element *rapid.Generator[T]) *rapid.Generator[[]T] {
	return rapid.Map(rapid.SliceOf(element), func(s []T) []T { return append([]T(nil), s...) })
}

var instants = rapid.Custom(func(t *rapid.T) time.Time {
	const first, last = -62167219200, 253402300799 // the years 0 and 9999
	return time.Unix(rapid.Int64Range(first, last).Draw(t, "s"), rapid.Int64Range(0, 1e9-1).Draw(t, "ns")).UTC()
})

func TestEveryBuiltInRoundTrips(t *testing.T) {
	roundTrips(t, "String", codec.String, rapid.String())
	roundTrips(t, "Boolean", codec.Boolean, rapid.Bool())
	roundTrips(t, "Byte", codec.Byte, rapid.Int8())
	roundTrips(t, "Short", codec.Short, rapid.Int16())
	roundTrips(t, "Integer", codec.Integer, rapid.Int32())
	roundTrips(t, "Long", codec.Long, rapid.Int64())
	roundTrips(t, "Float", codec.Float, rapid.Float32())
	roundTrips(t, "Double", codec.Double, rapid.Float64())
	roundTrips(t, "DoubleArray", codec.DoubleArray, slicesOf(rapid.Float64()))
	roundTrips(t, "FloatArray", codec.FloatArray, slicesOf(rapid.Float32()))
	roundTrips(t, "IntArray", codec.IntArray, slicesOf(rapid.Int32()))
	roundTrips(t, "LongArray", codec.LongArray, slicesOf(rapid.Int64()))
	roundTrips(t, "StringArray", codec.StringArray, slicesOf(rapid.String()))
	roundTrips(t, "Path", codec.Path, rapid.StringMatching(`[^\x00]*`))
	roundTrips(t, "Instant", codec.Instant, instants)
	roundTrips(t, "Duration", codec.Duration, rapid.Make[time.Duration]())
	roundTrips(t, "DurationSeconds", codec.DurationSeconds, rapid.Make[time.Duration]())
	roundTrips(t, "LogLevel", codec.LogLevel,
		rapid.Map(rapid.Int32(), func(n int32) slog.Level { return slog.Level(n) }))
	roundTrips(t, "UUIDString", codec.UUIDString, rapid.Make[uuid.UUID]())
	roundTrips(t, "UUIDBinary", codec.UUIDBinary, rapid.Make[uuid.UUID]())
}

func TestEveryCompositeRoundTrips(t *testing.T) {
	type flat struct {
		Corners [2]transform
		On      bool
		Small   int8
		Medium  uint16
		Large   uint64
		Owner   uuid.UUID
	}
	type mixed struct {
		Flat   flat
		Name   string
		Pet    *vec
		Counts map[uint8]string
		Marks  map[vec]struct{}
	}
	heals := rapid.Map(rapid.Int32(), func(n int32) effect { return heal{n} })
	burns := rapid.Map(slicesOf(rapid.Int32()), func(s []int32) effect { return &burn{s} })
	addresses := rapid.Map(rapid.Make[[4]byte](), netip.AddrFrom4)

	roundTrips(t, "Set", codec.Set(codec.String), rapid.Make[map[string]struct{}]())
	roundTrips(t, "Map", codec.Map(codec.Long), rapid.Make[map[string]int64]())
	roundTrips(t, "ObjectMap", codec.ObjectMap(codec.Boolean, strconv.Itoa, strconv.Atoi), rapid.Make[map[int]bool]())
	roundTrips(t, "Optional", codec.Optional(codec.Long), rapid.Ptr(rapid.Int64(), true))
	roundTrips(t, "Enum", moodCodec, rapid.SampledFrom([]mood{0, 1, 2}))
	roundTrips(t, "CodecMap", effects(true).Codec(), rapid.OneOf(heals, burns))
	roundTrips(t, "Keyed", codec.Keyed("N", codec.Long), rapid.Int64())
	roundTrips(t, "As", codec.As[time.Month](codec.Int), rapid.Make[time.Month]())
	roundTrips(t, "Builder", poisonCodec,
		rapid.Make[poison]().Filter(func(p poison) bool { return p.DamagePerTick > 0 }))
	roundTrips(t, "Bytes", codec.Derive([]byte{}), slicesOf(rapid.Byte()))
	roundTrips(t, "Text", codec.Derive(netip.Addr{}), addresses)
	roundTrips(t, "Flat", codec.Derive([]flat{}), slicesOf(rapid.Make[flat]()))
	roundTrips(t, "Mixed", codec.Derive(mixed{}), rapid.Make[mixed]())
}
