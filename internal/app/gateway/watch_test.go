package gateway_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/coder/websocket"

	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/internal/wire/protocol"
)

// picture is what a watcher knows.
type picture struct {
	kinds    []string
	at       map[uint64][2]float64
	density  uint64
	sections int
	followed protocol.Followed
}

func (p *picture) read(r *protocol.Reader) {
	switch r.Tag() {
	case protocol.Reset:
		r.Bytes()
	case protocol.Chunk:
		_, _ = r.Int(), r.Int()
	case protocol.Section:
		_, _, p.sections = r.Int(), r.Bytes(), p.sections+1
	case protocol.Clear:
		p.sections--
	case protocol.Entities:
		x, z := float64(r.Int()), float64(r.Int())
		p.kinds, p.at, p.density = nil, map[uint64][2]float64{}, 0
		for range r.Uint() {
			p.kinds = append(p.kinds, string(r.Bytes()))
		}
		for range r.Uint() {
			id, _, dx, _, dz := r.Uint(), r.Uint(), r.Float(), r.Float(), r.Float()
			p.at[id] = [2]float64{x + float64(dx), z + float64(dz)}
		}
	case protocol.Density:
		_, _, _, p.at, p.density = r.Int(), r.Int(), r.Uint(), nil, 0
		for range r.Uint() * r.Uint() {
			p.density += r.Uint()
		}
	default:
		r.Fail()
	}
}

func TestWatcherSeesEntitiesOrDensityAndFollows(t *testing.T) {
	t.Parallel()
	a := newRig(t, nil, plain+`,
		"Entities": [{"Components": {"Transform": {"Position": {"X": -900.5, "Z": 7}}, "Wallet": {}}}],
		"Blocks": [{"X": -901, "Y": 64, "Z": 7, "Name": "Gold"}],
		"Spawns": [{"Count": 6000, "Area": {"MinX": 0, "MinZ": 0, "MaxX": 64, "MaxZ": 64}}]}`).start("a")
	socket, p := open(t, a.url+"/v1/watch", hello("Admin", adminToken)), picture{}
	await := func(frame string, holds func() bool) {
		t.Helper()
		ctx := patient(t)
		for err := socket.Write(ctx, websocket.MessageText, []byte(frame)); !holds(); {
			kind, data, failure := socket.Read(ctx)
			if err != nil || failure != nil {
				t.Fatalf("after %s: %v, %v; the watcher has %+v", frame, err, failure, p)
			}
			r := protocol.Read(data)
			for kind == websocket.MessageBinary && len(r.Rest) > 0 {
				p.read(&r)
			}
			if err = r.Err; kind == websocket.MessageText {
				err = json.Unmarshal(data, &p.followed)
			}
		}
	}
	view := func(minX, maxX float64) string {
		return fmt.Sprintf(`{"Type": "View", "World": "plain", "Blocks": true, "MinX": %g, "MaxX": %g,
			"MinZ": -99, "MaxZ": 99}`, minX, maxX)
	}
	await(view(-1000, -800), func() bool { return len(p.at) == 1 && p.sections == 1 })
	var id uint64
	for id = range p.at {
	}
	if p.at[id] != [2]float64{-900.5, 7} || !slices.Equal(p.kinds, []string{"Transform,Wallet"}) {
		t.Errorf("the watcher has %+v", p)
	}
	await(fmt.Sprintf(`{"Type": "Follow", "Id": %d}`, id), func() bool { return p.followed.X == -900.5 })
	a.write(t, id, wire.Edit{Verb: wire.Teleport, Body: []byte(`{"X": 70000}`)})
	await(view(-1000, -800), func() bool { return p.followed.X == 70000 })
	await(view(-1e300, 1e300), func() bool { return p.density == 6001 && p.sections == 0 })
	a.write(t, id, wire.Edit{Verb: wire.Remove})
	await(view(-1e300, 1e300), func() bool { return p.density == 6000 && p.followed.Gone })
}
