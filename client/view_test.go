package client

import (
	"testing"

	"github.com/worldmesh/worldmesh/internal/wire/protocol"
)

func writeEnter(out *protocol.Records, id uint64, uuid byte) {
	out.Tag(protocol.Enter)
	out.Uint(id)
	out.Raw([]byte{uuid, 15: 0})
	out.Position(-0.25, 64, 3)
	out.Raw(make([]byte, 12))
	out.Bytes([]byte("{}"))
}

func opening() (out protocol.Records) {
	out.Tag(protocol.Reset)
	out.Bytes([]byte("w"))
	out.Tag(protocol.Chunk)
	out.Int(-1)
	out.Int(0)
	writeEnter(&out, 1, 1)
	return out
}

func TestViewCountsDoublesByEitherIDAndStrays(t *testing.T) {
	out := opening()
	writeEnter(&out, 2, 1)
	writeEnter(&out, 2, 3)
	out.Tag(protocol.Exit)
	out.Uint(9)
	var v View
	if err := v.apply(out); err != nil || v.Doubles != 2 || v.Strays != 1 {
		t.Fatalf("got %d doubles, %d strays and error %v", v.Doubles, v.Strays, err)
	}
	if e := v.Entities[1]; e.X != -0.25 || e.Y != 64 || e.Z != 3 {
		t.Errorf("the entity is %+v", e)
	}
}

func FuzzNoFrameCanCrashAView(f *testing.F) {
	out := opening()
	out.Tag(protocol.Section)
	out.Int(0)
	out.Bytes([]byte{3, 0, 2, 1, 1, 'a', 0, 0, 0, 0, 0})
	for end := range out {
		f.Add([]byte(out[:end+1]))
	}
	f.Fuzz(func(_ *testing.T, frame []byte) {
		var v View
		_ = v.apply(frame)
		v.Block(-29, 0, 0)
	})
}
