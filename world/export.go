package world

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/internal/wire/verbatim"
)

// letter is the export line of a message, of a dead letter, of a change to world-wide state, or of that state itself.
type letter struct {
	Message    string `json:",omitempty"`
	DeadLetter string `json:",omitempty"`
	Shared     string `json:",omitempty"`
	From       string `json:",omitempty"`
	To         string `json:",omitempty"`
	Sent       int64  `json:",omitempty"`
	Sequence   uint64 `json:",omitempty"`
	Returned   bool   `json:",omitempty"`
	// The value is in Binary when JSON would not give it back exactly.
	Value  json.RawMessage `json:",omitempty"`
	Binary []byte          `json:",omitempty"`
}

// Export reports the patch's part of an export: entities, blocks, world-wide state, and messages that it has accepted
// or bounced and not yet handled. A line's bytes are good only during the call. An invalid entity is set aside first.
func (sv *saver) Export(visit func(wire.Line)) {
	var key entityKey
	line := func(row ecs.Entity) {
		sv.validator.encoded = sv.store.AppendDocument(sv.validator.encoded[:0], row)
		if asideType.Has(sv.store, row) || verbatim.Doubtful(sv.validator.encoded) {
			sv.validator.encoded = sv.world.game.exportEntity(sv.store.Copy(row))
		}
		visit(wire.Line{Key: key.of(sv.store.Ref(row)), JSON: sv.validator.encoded})
	}
	var invalid []invalidRow
	for row := range sv.store.Entities(ecs.Query{}) {
		if err := sv.validator.validate(row); err != nil {
			invalid = append(invalid, invalidRow{row, err})
			continue
		}
		line(row)
	}
	for _, bad := range invalid {
		sv.validator.setAside(bad.row, bad.cause)
		line(bad.row)
	}
	letter := func(m *message) { visit(sv.world.game.letterLine(m)) }
	sv.inbox.each(letter, slices.Concat(sv.inbox.waiting, sv.inbox.bounced)...)
	for _, m := range sv.shared.writes {
		letter(&m)
	}
	for _, m := range sv.dead.byID {
		letter(m)
	}
	for _, call := range sv.calls.byKey {
		visit(sv.world.game.exportCall(call))
	}
	for name, value := range sv.shared.values {
		state := sv.world.game.letterLine(&message{form: writeShared, name: name, value: value})
		visit(wire.Line{Key: append([]byte{keyShared}, name...), JSON: state.JSON})
	}
	sv.lattices.export(visit)
	sv.blocks.export(visit)
	sv.fields.export(visit)
}

// exportEntity returns a document that [Game.importEntity] gives back whole.
func (g *Game) exportEntity(h *ecs.Holder) []byte {
	return verbatim.Entity(h, g.importEntity)
}

// exportParcel returns the line for a parcel that has not been delivered. It says nothing of the cut. A parcel that
// cannot be read gives a line that no import takes, so that the loss is not silent. Claims may give the zero line,
// and a signal does.
func (w *World) exportParcel(parcel wire.Parcel) wire.Line {
	var line wire.Line
	var err error
	switch {
	case parcel.Kind == wire.Arrival:
		line, err = w.arrivalLine(&parcel)
	case parcel.IsCall():
		var call wire.Call
		call, err = wire.DecodeCall(parcel.Body)
		line = w.game.exportCall(&call)
	case parcel.IsClaim():
		line, err = w.game.exportClaims(parcel.Body)
	case parcel.Kind == wire.Write && bytes.HasPrefix(parcel.Body, []byte{writeClaimsDue}):
	case parcel.Kind == wire.Write && bytes.HasPrefix(parcel.Body, []byte{writeSignal}):
	case parcel.Kind == wire.Write && bytes.HasPrefix(parcel.Body, []byte{writeDeadLetter}):
		var m *message
		if m, err = w.game.readDeadLetter(parcel.Body); err == nil {
			line = w.game.letterLine(m)
		}
	case parcel.Kind == wire.Write && bytes.HasPrefix(parcel.Body, []byte{writeName}):
		line = exportNameWrite(parcel.Body)
	case parcel.Kind == wire.Write && isFieldWrite(parcel.Body):
		line = w.exportFieldWrite(parcel.Body)
	case parcel.Kind == wire.Write && !bytes.HasPrefix(parcel.Body, []byte{writeShared}):
		line = w.exportBlockWrite(parcel)
	default:
		var m message
		m, err = w.game.readMessage(&parcel)
		line = w.game.letterLine(&m)
	}
	if err != nil {
		unreadable, _ := json.Marshal(struct{ Unreadable []byte }{parcel.Body})
		return wire.Line{Key: append([]byte{keyMessage}, parcel.Body...), JSON: unreadable}
	}
	return line
}

// arrivalLine returns an entity's own line or, for one with riders, a line that lists them all.
func (w *World) arrivalLine(parcel *wire.Parcel) (wire.Line, error) {
	r := wire.Reader{Rest: parcel.Body}
	c := readCrossing(&r)
	var documents [][]byte
	var key entityKey
	for len(r.Rest) > 0 {
		h, err := w.game.components.DecodeBinary(r.Bytes(), !parcel.Recovered)
		if err != nil {
			return wire.Line{}, err
		}
		if c.reason != ecs.MigrateIn && len(w.game.hooks.added) > 0 {
			arrivingType.In(h).Put(arriving{Loaded: c.reason == ecs.Load})
		}
		if documents == nil {
			key.of(h.Ref)
		}
		documents = append(documents, w.game.exportEntity(h))
	}
	if len(documents) == 1 {
		return wire.Line{Key: key[:], JSON: documents[0]}, r.Err
	}
	key[0] = keyArrival
	return wire.Line{Key: key[:], JSON: fmt.Appendf(nil, `{"Group":[%s]}`, bytes.Join(documents, []byte{','}))}, r.Err
}

// transcoder returns nil for a name that this build does not know.
func (g *Game) transcoder(form byte, name string) transcoder {
	if kind := g.shared[name]; form == writeShared && kind != nil {
		return kind
	}
	if route := g.messages[name]; form != writeShared && route != nil {
		return route.kind
	}
	return nil
}

func (g *Game) letterLine(m *message) wire.Line {
	text := func(ref ecs.Ref) string {
		if ref.IsZero() {
			return ""
		}
		return ref.String()
	}
	l := letter{Message: m.name, From: text(m.from), To: text(m.to), Sent: m.tick, Sequence: m.sequence}
	l.Returned = m.form == messageReturned
	switch m.form {
	case writeShared:
		l.Message, l.Shared = "", m.name
	case writeDeadLetter:
		l.Message, l.DeadLetter = "", m.name
	}
	if kind := g.transcoder(m.form, m.name); kind != nil {
		l.Value = kind.toJSON(m.value)
	}
	if l.Value == nil {
		l.Binary = m.value
	}
	key := append([]byte{keyMessage}, m.from[:]...)
	key = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(key, uint64(m.tick)), m.sequence)
	key = append(append(append(append(key, m.form), m.to[:]...), m.name...), m.value...)
	line, _ := json.Marshal(&l) // it holds nothing that JSON cannot
	return wire.Line{Key: key, JSON: line}
}
