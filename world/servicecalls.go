package world

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// These bound the calls to one service that wait in one region, in real time.
const (
	maxPendingCalls = 10_000
	maxPendingBytes = 16 << 20
)

// calls keeps a region's calls to services until they are answered. The clock takes them, has them made, and brings
// the answers. An answer removes its call and sends the reply in one step, so no crash can leave both or neither.
type calls struct {
	*contents
	byKey map[ecs.Ref]*wire.Call
	// untaken holds those that the clock has yet to be given.
	untaken []*wire.Call
	// unsaved holds the keys that have come or gone since the last Changes or Save.
	unsaved  map[ecs.Ref]struct{}
	backlogs map[string]backlog // by service
}

type backlog struct{ calls, bytes int }

// room returns why a service cannot be called now, or nil.
func (cs *calls) room(service string) error {
	if b := cs.backlogs[service]; cs.durable && (b.calls >= maxPendingCalls || b.bytes >= maxPendingBytes) {
		return fmt.Errorf("the call was not made, since %d others are waiting", b.calls)
	}
	return nil
}

// keep takes the body of a call's parcel, or its row.
func (cs *calls) keep(body []byte) error {
	call, err := wire.DecodeCall(bytes.Clone(body))
	if err != nil {
		return fmt.Errorf("a call to a service: %w", err)
	}
	if cs.byKey == nil {
		cs.byKey, cs.backlogs = map[ecs.Ref]*wire.Call{}, map[string]backlog{}
	}
	if cs.byKey[call.Key] == nil {
		cs.byKey[call.Key], cs.untaken = &call, append(cs.untaken, &call)
		cs.count(&call, 1)
	}
	return nil
}

// count notes that a call has come, or with -1 that it has gone.
func (cs *calls) count(call *wire.Call, n int) {
	b := cs.backlogs[call.Service]
	cs.backlogs[call.Service] = backlog{b.calls + n, b.bytes + n*len(call.Request)}
	if cs.durable {
		mark(&cs.unsaved, call.Key)
	}
}

// TakeCalls returns the calls that have come since it was last asked, in the order of their senders. Nothing may change
// them.
func (cs *calls) TakeCalls() []*wire.Call {
	taken := cs.untaken
	if cs.untaken = nil; len(taken) > 1 {
		senders := cs.order()
		slices.SortFunc(taken, func(a, b *wire.Call) int {
			byStamp := stamp{a.From, a.Tick, a.Sequence}.compare(stamp{b.From, b.Tick, b.Sequence}, senders)
			return cmp.Or(byStamp, a.Key.Compare(b.Key))
		})
	}
	return taken
}

// Answer ends a call, unless it has ended. The reply comes out of Drain.
func (cs *calls) Answer(key ecs.Ref, reply []byte) {
	if call := cs.byKey[key]; call != nil {
		delete(cs.byKey, key)
		cs.count(call, -1)
		cs.out.sendReply(call, reply)
	}
}

func (o *outbox) sendReply(call *wire.Call, reply []byte) {
	if call.Replies {
		outside := stamp{tick: call.Tick, sequence: call.Sequence}
		o.sendMessage(&message{stamp: outside, to: call.From, name: call.Service + replySuffix, value: reply})
	}
}

func callKey(key ecs.Ref) []byte { return append([]byte{wire.CallForm}, key[:]...) }

func (cs *calls) save(all bool, visit func(wire.Row)) {
	if len(cs.unsaved)+len(cs.byKey) == 0 {
		return
	}
	keys := maps.Keys(cs.unsaved)
	if all {
		keys = maps.Keys(cs.byKey)
	}
	for _, key := range slices.SortedFunc(keys, ecs.Ref.Compare) {
		row := wire.Row{Key: callKey(key)}
		if call := cs.byKey[key]; call != nil {
			row.Value = call.Encode()
		}
		visit(row)
	}
	cs.unsaved = nil
}

// callLine is the export line of a call.
type callLine struct {
	Call      string
	Key, From ecs.Ref
	Sent      int64  `json:",omitempty"`
	Sequence  uint64 `json:",omitempty"`
	Replies   bool   `json:",omitempty"`
	// The request is in Binary when JSON would not give it back exactly.
	Value  json.RawMessage `json:",omitempty"`
	Binary []byte          `json:",omitempty"`
}

func (g *Game) exportCall(call *wire.Call) wire.Line {
	l := callLine{call.Service, call.Key, call.From, call.Tick, call.Sequence, call.Replies, nil, nil}
	if kind, known := declared[serviceKind](g, "service", call.Service); known {
		l.Value = kind.toJSON(call.Request)
	}
	if l.Value == nil {
		l.Binary = call.Request
	}
	line, _ := json.Marshal(&l) // it holds nothing that JSON cannot
	return wire.Line{Key: callKey(call.Key), JSON: line}
}

func (w *World) importCall(line []byte) ([]wire.Parcel, error) {
	var l callLine
	err := json.Unmarshal(line, &l)
	switch kind, known := declared[serviceKind](w.game, "service", l.Call); {
	case err != nil:
		return nil, err
	case l.Key.IsZero() || l.From.IsZero():
		return nil, errors.New(`a call in an export must have a "Key" and a "From"`)
	case l.Value == nil:
	case !known:
		return nil, fmt.Errorf("this build has no service %.80q; use the plugins that wrote the export", l.Call)
	default:
		if l.Binary, err = kind.fromJSON(l.Value); err != nil {
			return nil, codec.AsError(err).Within(0, "Value")
		}
	}
	call := wire.Call{
		Key: l.Key, Service: l.Call, From: l.From, Tick: l.Sent, Sequence: l.Sequence, Replies: l.Replies,
		Request: l.Binary,
	}
	return []wire.Parcel{{Kind: wire.Write, To: w.key(region.Home(0)), Body: call.Encode()}}, nil
}
