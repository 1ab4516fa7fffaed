package codec_test

import (
	"encoding/json"
	"testing"

	"github.com/google/uuid"

	"github.com/worldmesh/worldmesh/codec"
)

var someTransform = transform{Position: vec{1021.372918273, 64, -377.1200394}}

func TestFlatStructsAllocateNothing(t *testing.T) {
	v, buffer := new(someTransform), make([]byte, 0, 256)
	allocations := testing.AllocsPerRun(100, func() {
		if _, err := transformCodec.DecodeBinary(transformCodec.AppendBinary(buffer, v, nil), v); err != nil {
			t.Fatal(err)
		}
		transformCodec.AppendJSON(buffer, v, nil)
	})
	equal(t, allocations, 0)
}

// benchmark times v through each form and back, beside encoding/json on the same value.
func benchmark[T any](b *testing.B, c codec.Codec[T], v T) {
	var buffer []byte
	back := new(T)
	run := func(name string, step func() error) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if err := step(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	run("binary/encode", func() error { buffer = c.AppendBinary(buffer[:0], &v, nil); return nil })
	buffer = c.AppendBinary(buffer[:0], &v, nil)
	run("binary/decode", func() error { _, err := c.DecodeBinary(buffer, back); return err })
	run("json/encode", func() error { buffer = c.AppendJSON(buffer[:0], &v, nil); return nil })
	buffer = c.AppendJSON(buffer[:0], &v, nil)
	run("json/decode", func() error { _, err := c.DecodeJSON(buffer, back); return err })
	run("stdlib/encode", func() error { _, err := json.Marshal(&v); return err })
	run("stdlib/decode", func() error { *back = *new(T); return json.Unmarshal(buffer, back) })
}

func BenchmarkTransform(b *testing.B) { benchmark(b, transformCodec, someTransform) }

func BenchmarkMap(b *testing.B) {
	benchmark(b, codec.Map(codec.Long), map[string]int64{"attack": 1200, "dash": 1260, "heal": 2000})
}

func BenchmarkFiveComponents(b *testing.B) {
	type trader struct {
		Partners []uuid.UUID
		Every    int32
	}
	type components struct {
		Transform transform
		Velocity  struct{ Velocity vec }
		Health    struct{ Value, Max float32 }
		Poison    poison
		Trader    trader
	}
	v := components{Transform: someTransform, Poison: poisonCodec.Default(), Trader: trader{[]uuid.UUID{{1}, {2}}, 1}}
	v.Velocity.Velocity, v.Health.Value, v.Health.Max = vec{3.1209381, 0, -2.50192837}, 72.5, 100
	benchmark(b, codec.Derive(components{}), v)
}
