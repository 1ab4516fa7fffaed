package world

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// MaxOutputBytes is the most JSON in one output. Sending more is a fault.
const MaxOutputBytes = 64 << 10

// Output is a kind of message from the game to players' clients, such as a dialog, a sound or a line of guild chat.
// Like [Entity.Tell], one leaves once what has happened so far is durable, and goes at most once to those who are
// connected just then. What a client must not miss belongs in a [Visible] or [Private] component.
//
// An output is a [Part]. It changes nothing in the world, and under the lockstep clock it goes nowhere.
type Output[T any] struct {
	name  string
	codec codec.Codec[T]
}

// DefineOutput returns a kind of output. Clients know it by its name.
func DefineOutput[T any](name string, c codec.Codec[T]) *Output[T] { return &Output[T]{name, c} }

// Name returns the name that the output was defined with.
func (o *Output[T]) Name() string { return o.name }

// Codec returns the codec that the output was defined with.
func (o *Output[T]) Codec() codec.Codec[T] { return o.codec }

// Send sends an output to one player, in any world.
func (o *Output[T]) Send(from Entity, player ecs.Ref, value T) {
	notice := wire.Notice{Output: &wire.Output{Audience: wire.ToPlayer, Player: player}}
	if w := from.live(); from.index != noRow && player == from.Ref() {
		if own := PlayerRefType.Peek(w.patch.store, from.row()); own != nil {
			notice.To = own.session() // No other node need hear of it.
		}
	}
	o.send(from, notice, value)
}

// SendGroup sends an output to every player who has a name among their [Groups], in any world.
func (o *Output[T]) SendGroup(from Entity, group string, value T) {
	if err := checkGroup(group); err != nil {
		panic(fmt.Sprintf("world: output %q: %v", o.name, err))
	}
	o.send(from, wire.Notice{Output: &wire.Output{Audience: wire.ToGroup, Group: group}}, value)
}

// SendNear sends an output to every player within a distance of a place in the sender's world. It does so even if the
// sender is hidden from them.
func (o *Output[T]) SendNear(from Entity, at ecs.Vec3, radius float64, value T) {
	if err := checkPosition(at); err != nil {
		panic(fmt.Sprintf("world: output %q: the place's %v", o.name, err))
	}
	if radius < 0 || math.IsNaN(radius) {
		panic(fmt.Sprintf("world: output %q: the radius must be at least 0, got %v", o.name, radius))
	}
	o.send(from, wire.Notice{Output: &wire.Output{Audience: wire.ToNearby, At: at, Radius: radius}}, value)
}

func (o *Output[T]) send(from Entity, notice wire.Notice, value T) {
	w, out := from.live(), notice.Output
	if kind, _ := declared[*Output[T]](w.world.game, "output", o.name); kind != o {
		panic(fmt.Sprintf("world: output %q is not registered; add it to a plugin's Parts", o.name))
	}
	if out.JSON = o.codec.AppendJSON(nil, &value, nil); len(out.JSON) > MaxOutputBytes {
		panic(fmt.Sprintf("world: output %q has %d bytes of JSON, and may have %d",
			o.name, len(out.JSON), MaxOutputBytes))
	}
	_, out.Fleeting = declared[Part](w.world.game, "fleeting output", o.name)
	notice.Kind, out.Name, out.Tick = wire.Sent, o.name, w.patch.tick
	w.out.notify(notice)
}

// Fleeting returns a part that has an output leave at once, as changes to a view do. That suits a sound or a flash,
// whose cause it is harmless for a crash to undo. The part registers the output too.
func (o *Output[T]) Fleeting() Part {
	return part(func(r *registrar) {
		o.register(r)
		r.claim("fleeting output", o.name, o)
	})
}

func (o *Output[T]) register(r *registrar) {
	if r.claim("output", o.name, o) {
		r.encodes("output", o.name, o.codec.Err())
	}
}

func (o *Output[T]) schema() codec.Schema { return o.codec.Schema() }

// Outputs returns the names of those that players may be sent, sorted.
func (g *Game) Outputs() []string { return g.namesOf("output") }

// vocabulary returns the names of the components and outputs that players may be sent, and of their fields, sorted.
func (g *Game) vocabulary() []string {
	names := map[string]bool{}
	for _, c := range g.fedComponents() {
		names[c.Name()] = true
		gatherKeys(names, c.schema())
	}
	for _, name := range g.Outputs() {
		output, _ := declared[interface{ schema() codec.Schema }](g, "output", name)
		names[name] = true
		gatherKeys(names, output.schema())
	}
	return slices.Sorted(maps.Keys(names))
}

// gatherKeys adds the keys of the fields in a schema, at any depth, to a set.
func gatherKeys(keys map[string]bool, schema any) {
	switch schema := schema.(type) {
	case []codec.Schema:
		for _, inner := range schema {
			gatherKeys(keys, inner)
		}
	case codec.Schema:
		fields, _ := schema["properties"].(codec.Schema)
		for key := range fields {
			keys[key] = true
		}
		for _, inner := range schema {
			gatherKeys(keys, inner)
		}
	}
}
