package world

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/internal/wire/verbatim"
)

// lineKinds are the keys that tell what a line of an export is. One with none of them has blocks.
var lineKinds = []string{
	"UUID", "Components", "Group", "Message", "DeadLetter", "Shared", "NameWrite", "Call", "Field", "FieldWrites", "Section",
}

// importLine returns the parcels that put back a line of an export, other than its header. To hooks, an entity that is
// imported has only migrated.
func (w *World) importLine(line []byte) ([]wire.Parcel, error) {
	kind := "UUID"
	if !bytes.HasPrefix(line, []byte(`{"UUID"`)) {
		kind = ""
		err := codec.Members(line, func(key string, _ []byte, _ int64) error {
			if slices.Contains(lineKinds, key) {
				kind = key
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	switch kind {
	case "UUID", "Components":
		return w.importEntities(line)
	case "Group":
		var group struct{ Group []json.RawMessage }
		if err := json.Unmarshal(line, &group); err != nil {
			return nil, err
		}
		return w.importEntities(group.Group...)
	case "Message", "DeadLetter", "Shared":
		return w.importLetter(line)
	case "Call":
		return w.importCall(line)
	case "Field":
		return w.importCells(line)
	case "FieldWrites":
		return w.importFieldWrites(line)
	case "Section":
		return w.importDense(line)
	case "NameWrite":
		return w.importNameWrite(line)
	}
	return w.importBlocks(line)
}

func (w *World) importEntities(documents ...json.RawMessage) ([]wire.Parcel, error) {
	var parcels []wire.Parcel
	for _, document := range documents {
		h, err := w.game.importEntity(document)
		if err != nil {
			return nil, err
		}
		if h.Ref.IsZero() {
			return nil, errors.New("an entity in an export must have a UUID")
		}
		parcels = append(parcels, w.arrival(h, ecs.MigrateIn))
		if away, needed := w.listAway(&parcels[len(parcels)-1]); needed {
			parcels = append(parcels, away)
		}
	}
	return parcels, nil
}

func (g *Game) importEntity(document []byte) (*ecs.Holder, error) {
	h, err := verbatim.ReadEntity(g.components, document)
	if err != nil {
		return nil, err
	}
	if err := checkHolder(h); err != nil && !h.Has(asideType) && !verbatim.Sealed(document) {
		return nil, err
	}
	return h, nil
}

func (w *World) importLetter(line []byte) ([]wire.Parcel, error) {
	var l letter
	if err := json.Unmarshal(line, &l); err != nil {
		return nil, err
	}
	m, err := l.message(w.game)
	switch {
	case err != nil:
		return nil, err
	case m.form == writeShared:
		write := w.sharedWrite(m)
		if !m.from.IsZero() { // It is a change that was waiting, and must follow the state itself.
			write.Tick = m.tick + 1
		}
		return []wire.Parcel{write}, nil
	case m.form == writeDeadLetter:
		return []wire.Parcel{w.deadLetter(m)}, nil
	case m.to.IsZero():
		return nil, errors.New(`a message in an export must have a "To"`)
	}
	return []wire.Parcel{{Kind: wire.Message, Target: m.to, Tick: m.tick, Body: m.append(nil)}}, nil
}

func (l *letter) message(g *Game) (m *message, err error) {
	m = &message{stamp: stamp{tick: l.Sent, sequence: l.Sequence}, form: messageSent, name: l.Message, value: l.Binary}
	if l.Shared != "" {
		m.form, m.name = writeShared, l.Shared
	} else if l.DeadLetter != "" {
		m.form, m.name = writeDeadLetter, l.DeadLetter
	} else if l.Returned {
		m.form = messageReturned
	}
	if l.From != "" {
		m.from, err = ecs.ParseRef(l.From)
	}
	if l.To != "" && err == nil {
		m.to, err = ecs.ParseRef(l.To)
	}
	if err != nil || l.Value == nil {
		return m, err
	}
	kind := g.transcoder(m.form, m.name)
	if kind == nil {
		return nil, fmt.Errorf("this build does not know %.80q; use the plugins that wrote the export", m.name)
	}
	if m.value, err = kind.fromJSON(l.Value); err != nil {
		return nil, codec.AsError(err).Within(0, "Value")
	}
	return m, nil
}
