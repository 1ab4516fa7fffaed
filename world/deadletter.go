package world

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// A dead letter is a message that neither its target nor its sender could take, of a kind that has a Returned handler
// and so may carry goods. The world's first home keeps it until an operator redirects or drops it.

// deadLetters holds each letter as it was first sent, by an id that has the form of a UUID.
type deadLetters struct {
	*contents
	byID map[ecs.Ref]*message
	// unsaved holds the ids that have come or gone since the last Changes or Save.
	unsaved map[ecs.Ref]struct{}
}

// carriesGoods is also true of a message that this build does not know. A question has a Returned handler only so that
// its asker hears of a miss.
func (g *Game) carriesGoods(message string) bool {
	route := g.messages[message]
	_, question := declared[Part](g, "question", message)
	return route == nil || len(route.returns) > 0 && !question
}

// deadLetter returns the parcel that takes a letter to its home. Its body, which is also the letter's stored row, is
// the message followed by the target.
func (w *World) deadLetter(m *message) wire.Parcel {
	m.form = writeDeadLetter
	return wire.Parcel{Kind: wire.Write, To: w.key(region.Home(0)), Body: append(m.append(nil), m.to[:]...)}
}

func (g *Game) readDeadLetter(body []byte) (*message, error) {
	end := len(body) - len(ecs.Ref{})
	if end < 0 {
		return nil, wire.ErrMalformed
	}
	m, err := g.readMessage(&wire.Parcel{Target: ecs.Ref(body[end:]), Body: bytes.Clone(body[:end])})
	return &m, err
}

// keep gives a letter the first free id that follows from its bytes. Two letters can be the very same, when
// a sender has moved or crashed within one tick of a paused world.
func (dl *deadLetters) keep(body []byte) error {
	m, err := dl.world.game.readDeadLetter(body)
	if err != nil {
		return fmt.Errorf("dead letter: %w", err)
	}
	id := ecs.Ref(xxh3.Hash128(body).Bytes())
	for dl.byID[id] != nil {
		id = xxh3.Hash128(id[:]).Bytes()
	}
	dl.byID[id] = m
	mark(&dl.unsaved, id)
	return nil
}

// DeadLetters returns how many the patch keeps.
func (dl *deadLetters) DeadLetters() int { return len(dl.byID) }

func (dl *deadLetters) save(all bool, visit func(wire.Row)) {
	ids := maps.Keys(dl.unsaved)
	if all {
		ids = maps.Keys(dl.byID)
	}
	for _, id := range slices.SortedFunc(ids, ecs.Ref.Compare) {
		row := wire.Row{Key: append([]byte{keyDeadLetter}, id[:]...)}
		if m := dl.byID[id]; m != nil {
			row.Value = dl.world.deadLetter(m).Body
		}
		visit(row)
	}
	dl.unsaved = nil
}

func (dl *deadLetters) restore(id, value []byte) error {
	m, err := dl.world.game.readDeadLetter(value)
	if err != nil || len(id) != len(ecs.Ref{}) {
		return fmt.Errorf("dead letter: %w", wire.ErrMalformed)
	}
	dl.byID[ecs.Ref(id)] = m
	return nil
}

// list returns a line of JSON for each letter, oldest first.
func (dl *deadLetters) list() (lines []byte) {
	ids := slices.SortedFunc(maps.Keys(dl.byID), ecs.Ref.Compare)
	slices.SortStableFunc(ids, func(a, b ecs.Ref) int { return int(dl.byID[a].tick - dl.byID[b].tick) })
	for _, id := range ids {
		m := dl.byID[id]
		listed := wire.DeadLetter{
			ID: id.String(), World: dl.world.spec.Name, Message: m.name, From: m.from.String(), To: m.to.String(),
			Sent: m.tick,
		}
		if kind := dl.world.game.transcoder(m.form, m.name); kind != nil {
			listed.Value = kind.toJSON(m.value)
		}
		if listed.Value == nil {
			listed.Value, _ = codec.BinaryToJSON(nil, m.value) // It stays nil, and so null, if that fails too.
		}
		line, _ := json.Marshal(&listed) // it holds nothing that JSON cannot
		lines = append(append(lines, line...), '\n')
	}
	return lines
}

// end drops a letter, or sends it to the edit's Ref. If that cannot take it, it ends up here again.
func (dl *deadLetters) end(e *wire.Edit) error {
	id, err := ecs.ParseRef(e.Name)
	m := dl.byID[id]
	if err != nil || m == nil {
		return wire.Refuse(wire.Absent, "world %q has no dead letter %.80q", dl.world.spec.Name, e.Name)
	}
	delete(dl.byID, id)
	mark(&dl.unsaved, id)
	if e.Verb == wire.RedirectDeadLetter {
		m.form, m.to = messageSent, e.Ref
		dl.out.sendMessage(m)
	}
	return nil
}
