package codec_test

import (
	"errors"
	"log/slog"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/worldmesh/worldmesh/codec"
)

type vec struct{ X, Y, Z float64 }

type transform struct {
	Position vec
	Rotation struct{ Pitch, Yaw, Roll float32 }
}

var transformCodec = codec.Derive(transform{})

type poison struct {
	DamagePerTick  float32
	TickInterval   float32
	RemainingTicks int32
	ElapsedTime    float32
	PoisonName     string
}

var poisonCodec = codec.Builder(poison{DamagePerTick: 5, TickInterval: 1, RemainingTicks: 10, PoisonName: "venom"},
	codec.Field("DamagePerTick", codec.Float, func(p *poison) *float32 { return &p.DamagePerTick },
		codec.GreaterThan[float32](0)),
	codec.Field("TickInterval", codec.Float, func(p *poison) *float32 { return &p.TickInterval }),
	codec.Field("RemainingTicks", codec.Integer, func(p *poison) *int32 { return &p.RemainingTicks }),
	codec.Field("ElapsedTime", codec.Float, func(p *poison) *float32 { return &p.ElapsedTime }),
	codec.Field("PoisonName", codec.String, func(p *poison) *string { return &p.PoisonName }, codec.NonNull[string]()),
)

type mood uint8

var moodCodec = codec.Enum[mood]("Calm", "Angry", "Afraid")

func (mood) Codec() codec.Codec[mood] { return moodCodec }

type effect interface{ strength() int32 }

type heal struct{ Amount int32 }

type burn struct{ Ticks []int32 }

func (h heal) strength() int32  { return h.Amount }
func (b *burn) strength() int32 { return int32(len(b.Ticks)) }

// effects returns a CodecMap that knows heal, and burn too if asked.
func effects(withBurn bool) *codec.CodecMap[effect] {
	m := codec.NewCodecMap[effect]("Type")
	err := codec.AddVariant(m, "Heal", codec.Derive(heal{Amount: 1}))
	if withBurn {
		err = errors.Join(err, codec.AddVariant(m, "Burn", codec.Derive(burn{})))
	}
	if err != nil {
		panic(err)
	}
	return m
}

// everything has a field of each sort that Derive accepts.
type everything struct {
	Transform transform
	Name      string
	Alive     bool
	Small     int8
	Large     uint64
	Mood      mood
	Owner     uuid.UUID
	Born      time.Time
	Wait      time.Duration
	Level     slog.Level
	Address   netip.Addr
	Blob      []byte
	Corners   [2]vec
	Path      []vec
	Pet       *vec
	Stock     map[string][]int16
	ByNumber  map[int32]string
	Tags      map[string]struct{}
	Extra     codec.Raw
}

func fromJSON[T any](t testing.TB, c codec.Codec[T], src string) (T, codec.Unknown) {
	t.Helper()
	var v T
	kept, err := c.DecodeJSON([]byte(src), &v)
	if err != nil {
		t.Fatalf("decoding %s: %v", src, err)
	}
	return v, kept
}

func fromBinary[T any](t testing.TB, c codec.Codec[T], src []byte) (T, codec.Unknown) {
	t.Helper()
	var v T
	kept, err := c.DecodeBinary(src, &v)
	if err != nil {
		t.Fatalf("decoding %q: %v", src, err)
	}
	return v, kept
}

// rewrite returns src as c writes it, after a trip through the binary form.
func rewrite[T any](t testing.TB, c codec.Codec[T], src string) string {
	t.Helper()
	v, kept := fromJSON(t, c, src)
	direct := string(c.AppendJSON(nil, &v, kept))
	v, kept = fromBinary(t, c, c.AppendBinary(nil, &v, kept))
	equal(t, string(c.AppendJSON(nil, &v, kept)), direct)
	return direct
}

func refusal[T any](t testing.TB, c codec.Codec[T], src string) *codec.Error {
	t.Helper()
	_, err := c.DecodeJSON([]byte(src), new(T))
	e, ok := errors.AsType[*codec.Error](err)
	if !ok {
		t.Fatalf("decoding %.80s gave %v, want a *codec.Error", src, err)
	}
	return e
}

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
