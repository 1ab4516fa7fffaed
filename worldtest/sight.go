package worldtest

import (
	"encoding/json"
	"maps"
	"math"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// viewChunks is how far a player sees, as it is by default under "serve".
const viewChunks = 2

// Sees reports whether the player's client is shown an entity: it is within two chunks of their own, and is not hidden
// from them.
func (p *Player) Sees(ref ecs.Ref) bool {
	p.w.t.Helper()
	return p.shown(ref) != nil
}

// Seen returns an entity's component as the player's client has it, and false if the client is not sent it.
func Seen[T any](p *Player, ref ecs.Ref, component ecs.ComponentType[T]) (value T, ok bool) {
	p.w.t.Helper()
	p.w.mustKnow(component)
	text, ok := p.shown(ref)[component.Name()]
	if ok {
		value = decode(p.w, component.Name(), component.Codec(), text)
	}
	return value, ok
}

// shown returns the components that the player's client has of an entity, or nil if it has no such entity. It takes
// them from a region's feed, and judges them as a gateway does.
func (p *Player) shown(ref ecs.Ref) map[string]json.RawMessage {
	p.w.t.Helper()
	self, other := p.feedOf(p.Ref), p.feedOf(ref)
	if p.Closed() != "" || self == nil || other == nil || p.w.WorldOf(ref) != p.w.WorldOf(p.Ref) ||
		!p.inView(self.Position, other.Position) {
		return nil
	}
	secrecy, onlooker := wire.DecodeSecrecy(other.Secrecy), wire.Onlooker{Groups: wire.Groups(self.Groups)}
	if onlooker.Self = ref == p.Ref; !secrecy.Shows(onlooker) {
		return nil
	}
	var components, private map[string]json.RawMessage
	p.w.check(json.Unmarshal(secrecy.Reveal(nil, other.Visible, onlooker), &components))
	if onlooker.Self && len(self.Private) > 0 {
		p.w.check(json.Unmarshal(self.Private, &private))
		maps.Copy(components, private)
	}
	return components
}

// feedOf returns what a feed says of an entity, or nil if it says nothing.
func (p *Player) feedOf(ref ecs.Ref) *wire.Update {
	p.w.t.Helper()
	h := p.w.Entity(ref)
	if h == nil {
		return nil
	}
	for r := (wire.Reader{Rest: engine.SnapshotOf(p.w.holding(ref).build(), []*ecs.Holder{h})}); len(r.Rest) > 0; {
		var u wire.Update
		if r.Update(&u); u.Fields&wire.FieldIdentity != 0 {
			return &u
		}
	}
	return nil
}

func (p *Player) inView(eye, at ecs.Vec3) bool {
	at = eye.Add(p.w.holding(p.Ref).build().Offset(eye, at))
	apart := func(a, b float64) float64 { return math.Abs(math.Floor(a/ecs.ChunkSize) - math.Floor(b/ecs.ChunkSize)) }
	return max(apart(eye.X, at.X), apart(eye.Z, at.Z)) <= viewChunks
}
