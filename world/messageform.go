package world

import (
	"bytes"
	"cmp"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/patch/seed"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// stamp puts messages and writes in an order that owes nothing to the cut.
type stamp struct {
	from ecs.Ref
	tick int64
	// sequence counts what that sender has sent in that tick.
	sequence uint64
}

// stamp returns the stamp of the next thing that a live entity sends.
func (e Entity) stamp() stamp {
	p, ref := e.worker.patch, e.Ref()
	return stamp{ref, p.tick, p.sent.Next(e.row(), ref)}
}

func (s stamp) compare(other stamp, senders seed.Lots) int {
	if s.from != other.from {
		return senders.Compare(&s.from, &other.from)
	}
	return cmp.Or(cmp.Compare(s.tick, other.tick), cmp.Compare(s.sequence, other.sequence))
}

func (s stamp) write(w *wire.Writer) {
	w.Ref(s.from)
	w.Int(s.tick)
	w.Uint(s.sequence)
}

func readStamp(r *wire.Reader) stamp { return stamp{r.Ref(), r.Int(), r.Uint()} }

// The first byte of the body of a Message or a Write.
const (
	messageSent     = 'm'
	messageReturned = 'r'
	writeShared     = 's'
	writeBlocks     = 'b'
	writeDeadLetter = 'd'
	writeField      = 'f'
	writeCells      = 'p'
	writeName       = 'n'
	writeSignal     = 'a'
)

// message is a message of any kind. One that returns is from the entity that it failed to reach.
type message struct {
	stamp
	form  byte
	to    ecs.Ref
	name  string
	value []byte
	// row is the target's, when the message was accepted.
	row ecs.Entity
	// route is that of the name, if it has been looked up.
	route *route
}

func (m *message) append(dst []byte) []byte {
	w := wire.Writer(append(dst, cmp.Or(m.form, messageSent)))
	m.write(&w)
	w.Text(m.name)
	return append(w, m.value...)
}

// readMessage returns a message whose value is a part of the parcel.
func (g *Game) readMessage(parcel *wire.Parcel) (m message, err error) {
	err = m.read(g, &parcel.Target, parcel.Body)
	return m, err
}

// read is readMessage in place. It is quickest if the message that it replaces has the same name.
func (m *message) read(g *Game, to *ecs.Ref, body []byte) error {
	r := wire.Reader{Rest: body}
	m.form, m.from, m.tick, m.sequence, m.to = r.Byte(), r.Ref(), r.Int(), r.Uint(), *to
	name := r.Bytes()
	if m.route == nil || m.route.name != string(name) {
		m.route = g.messages[string(name)]
	}
	if m.value = r.Rest; m.route != nil {
		m.name = m.route.name
	} else {
		m.name = string(name)
	}
	return r.Err
}

// compareMessages is a total order. Stamps alone are one, except for a return, which borrows the stamp of its cause.
func compareMessages(a, b *message, senders seed.Lots) int {
	if c := a.compare(b.stamp, senders); c != 0 {
		return c
	}
	return cmp.Or(cmp.Compare(a.form, b.form), cmp.Compare(a.name, b.name), bytes.Compare(a.value, b.value))
}
