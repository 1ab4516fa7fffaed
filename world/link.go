package world

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/patch/door"
)

// MaxLinks is the most links of one kind that an entity may have, in each direction.
const MaxLinks = 1 << 15

// Links is a kind of tie between entities, however far apart: contacts, friends, roads or debts. Each link has a value.
// Both ends know of it, and it disappears when either is removed. It is a [Part].
//
// Links change only between ticks. Send messages along them, or read across them through a [LinkView].
type Links[V any] struct {
	name      string
	direction Direction
	codec     codec.Codec[V]
	// Each end keeps its links in a component, which is changed by these messages alone. So links cross borders, are
	// saved and are exported like anything else.
	ends         ecs.ComponentType[linkEnds[V]]
	change, gone *Message[linkChange[V]]
}

// Direction says whether a link from one entity to another is also a link back.
type Direction bool

// The two directions.
const (
	OneWay Direction = false
	TwoWay Direction = true
)

// Link is one link, as one of its ends has it.
type Link[V any] struct {
	Value V
	// Ref is the entity at the other end.
	Ref ecs.Ref
}

// linkEnds is an entity's links of one kind, each list in the order of UUIDs. Two-way links are all in To.
type linkEnds[V any] struct{ To, From []Link[V] }

func (ends *linkEnds[V]) list(incoming bool) *[]Link[V] {
	if incoming {
		return &ends.From
	}
	return &ends.To
}

func findLink[V any](links []Link[V], ref ecs.Ref) (int, bool) {
	return slices.BinarySearchFunc(links, ref, func(link Link[V], ref ecs.Ref) int { return link.Ref.Compare(ref) })
}

// DefineLinks returns a kind of link, which tables and exports know by its name. For links with no value, use [Empty].
func DefineLinks[V any](name string, direction Direction, c codec.Codec[V]) *Links[V] {
	changes := linkChangeCodec(c)
	return &Links[V]{
		name: name, direction: direction, codec: c,
		ends:   ecs.Define("world.Links."+name, linkEndsCodec(direction, c)),
		change: DefineMessage("world.Link."+name, changes),
		gone:   DefineMessage("world.Gone."+name, changes),
	}
}

func linkEndsCodec[V any](direction Direction, c codec.Codec[V]) codec.Codec[linkEnds[V]] {
	fields := []codec.Part[Link[V]]{codec.Field("Ref", ecs.RefCodec, func(l *Link[V]) *ecs.Ref { return &l.Ref })}
	if reflect.TypeFor[V]().Size() > 0 {
		fields = append(fields, codec.Field("Value", c, func(l *Link[V]) *V { return &l.Value }))
	}
	list := codec.Array(codec.Builder(Link[V]{}, fields...)).With(codec.Check(checkLinkOrder[V]))
	lists := []codec.Part[linkEnds[V]]{codec.Field("To", list, func(e *linkEnds[V]) *[]Link[V] { return &e.To })}
	if direction == OneWay {
		lists = append(lists, codec.Field("From", list, func(e *linkEnds[V]) *[]Link[V] { return &e.From }))
	}
	return codec.Builder(linkEnds[V]{}, lists...)
}

func checkLinkOrder[V any](links []Link[V]) error {
	for i := 1; i < len(links); i++ {
		if links[i-1].Ref.Compare(links[i].Ref) >= 0 {
			return errors.New("must be in the order of their UUIDs, with none twice")
		}
	}
	return nil
}

// Of returns the links that lead from an entity, in the order of their UUIDs. They are only to be read, and only until
// the calling code returns.
func (l *Links[V]) Of(e Entity) []Link[V] { return l.peek(e, false) }

// Incoming is [Links.Of] for the links that lead to an entity. For two-way links they are the same.
func (l *Links[V]) Incoming(e Entity) []Link[V] { return l.peek(e, l.direction == OneWay) }

func (l *Links[V]) peek(e Entity, incoming bool) []Link[V] {
	if column := l.ends.PeekColumn(*e.rows()); column != nil {
		return slices.Clip(*column[e.index].list(incoming))
	}
	l.mustBeIn(e.World().game)
	return nil
}

// Put links an entity to another, or gives their link a new value. Both have it from the start of the next tick. If
// the other is gone by then, the link disappears again a tick later.
//
// Of several changes to one link in a tick, the last in the order of messages stands.
func (l *Links[V]) Put(e Entity, to ecs.Ref, value V) {
	if err := l.checkEnds(e.Ref(), to); err != nil {
		panic("world: " + err.Error())
	}
	l.send(e, linkChange[V]{Ref: to, Value: value})
}

// Remove removes the link from an entity to another, if there is one, at the start of the next tick.
func (l *Links[V]) Remove(e Entity, to ecs.Ref) {
	l.send(e, linkChange[V]{Ref: to, Cut: true, Value: l.codec.Default()})
}

func (l *Links[V]) checkEnds(from, to ecs.Ref) error {
	switch {
	case from.IsZero() || to.IsZero():
		return fmt.Errorf("a link of %q has the zero Ref at one end; check that there is an entity to link", l.name)
	case from == to:
		return fmt.Errorf("a link of %q leads from entity %v to itself; leave that one out", l.name, from)
	}
	return nil
}

func (l *Links[V]) mustBeIn(g *Game) {
	if !g.components.Has(l.ends) {
		panic(fmt.Sprintf("world: links %q are not registered; add them to a plugin's Parts", l.name))
	}
}

// linkKind is [Links] of any type.
type linkKind interface {
	Part
	// leave tells all who are linked to an entity that it is about to go.
	leave(e Entity)
	newGraph(f *filling) graph
	linkName() string
	describe() door.LinkKind
}

func (l *Links[V]) linkName() string { return l.name }

func (l *Links[V]) describe() door.LinkKind {
	return door.LinkKind{TwoWay: l.direction == TwoWay, Schema: l.codec.Schema(), Read: l.readValue}
}

func (l *Links[V]) readValue(json []byte) ([]byte, error) {
	value := l.codec.Default()
	if err := l.codec.DecodeStrict(json, &value); err != nil {
		return nil, err
	}
	return l.codec.AppendBinary(nil, &value, nil), nil
}

func (l *Links[V]) register(r *registrar) {
	if !r.claim("links", l.name, l) {
		return
	}
	if r.encodes("links", l.name, l.codec.Err()); l.codec.Err() != nil {
		return
	}
	r.addComponents(l.ends, linkHistoryType)
	r.game.links = append(r.game.links, l)
	r.addUrgent(l.gone.Handle(ecs.Query{}, l.take), goneFirst, nil)
	r.addUrgent(l.change.Handle(ecs.Query{}, l.take), changesLast, l.missed)
}

// addComponents registers those that a part keeps on entities for itself.
func (r *registrar) addComponents(components ...ecs.Component) {
	if err := r.game.components.Add(components...); err != nil {
		r.refuse("%v", err)
	}
}

// unlink has all links to an entity cut, before it is removed.
func (lc *lifecycle) unlink(row ecs.Entity) {
	for _, kind := range lc.world.game.links {
		e := lc.worker.entity(row)
		lc.faults.guard("links "+kind.linkName(), e.Ref(), func() { kind.leave(e) })
	}
}
