package interaction

import (
	"errors"
	"fmt"
	"math"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/combat"
	"github.com/worldmesh/worldmesh/meta"
	"github.com/worldmesh/worldmesh/world"
)

// Request is a player's wish to interact: the name of a [Rule], and values for the keys of [ContextMeta].
type Request struct {
	Name string
	Meta meta.Store[*Context]
}

// Interact is the input by which a player interacts.
var Interact = world.DefineMessage("Interact", codec.Builder(Request{},
	codec.Field("Name", codec.String, func(r *Request) *string { return &r.Name }, codec.NonEmpty[string]()),
	codec.Field("Meta", ContextMeta.Codec(), func(r *Request) *meta.Store[*Context] { return &r.Meta }),
))

// Use is an interaction in progress. Its Context is the player's word, and its Interaction is the game's.
type Use struct {
	Context     Context
	Interaction Interaction
	// Aim is for a message to the [TargetEntity], which alone knows where it stands.
	Aim Aim
	// Refusal, once a listener of [Starting] has set it, stops the interaction and is shown to the player.
	Refusal error

	known bool
}

var (
	// Starting happens to a player whose interaction is in range and prepared. Listeners may change or refuse it.
	Starting  = world.DefineEvent[Use]("Starting")
	requested = world.DefineEvent[Use]("Interact")

	// Reply shows a line of text to a player, near or far, if they are online.
	Reply = world.DefineMessage("interaction.Reply", codec.String)
)

// Plugin lets players interact, by the rules of other plugins.
var Plugin = world.Plugin{
	Name:     "interaction",
	Parallel: true,
	Needs:    []string{"world.Players"},
	Meta: []meta.AnyKey{
		TargetEntity, HitLocation, HitDetail, TargetBlock, TargetBlockRaw, TargetSlot, TimeShift, Damage,
	},
	Parts: []world.Part{
		Interact.Input(interact),
		Reply.Handle(ecs.All(world.PlayerRefType), func(e world.Entity, _ ecs.Ref, text string) { e.Tell("%s", text) }),
		Reply.Fleeting(),
	},
}

func interact(e world.Entity, request Request) {
	use := Use{Context: Context{e.Ref(), request.Meta}, Interaction: Interaction{Name: request.Name}}
	if !requested.Emit(e, use).known {
		e.Tell("There is no interaction %.64q.", request.Name)
	}
}

// Rule is one kind of interaction.
type Rule struct {
	Name string
	// Range is how far the target may be, in blocks. It is checked for a [TargetBlock] and a [HitLocation]; for an
	// entity, send it the [Use.Aim].
	Range float64
	// Cooldown is the seconds from one use to the next, less any [TimeShift].
	Cooldown float64
	// Prepare, if set, fills in the interaction's meta before other plugins see it.
	Prepare func(world.Entity, *Use)
	// Do carries the interaction out. An error is shown to the player, and undoes nothing.
	Do func(world.Entity, *Use) error
}

// Part returns the part that adds the rule to a plugin.
func (r Rule) Part() world.Part {
	if r.Do == nil {
		return world.DefineEvent[Use](r.Name).Listen(nil) // which the game refuses, with the names of rule and plugin
	}
	return requested.Listen(func(e world.Entity, use *Use) {
		if use.Interaction.Name != r.Name {
			return
		}
		use.known = true
		if err := r.run(e, use); err != nil {
			e.Tell("Cannot %s: %v.", r.Name, err)
		}
	})
}

// ErrTooFar refuses an interaction whose target is out of range.
var ErrTooFar = errors.New("it is too far away")

func (r Rule) run(e world.Entity, use *Use) error {
	use.Aim = Aim{World: e.World().Spec().Name, From: e.Position(), Range: r.Range}
	if !use.inRange(e.World()) {
		return ErrTooFar
	}
	if r.Prepare != nil {
		r.Prepare(e, use)
	}
	if *use = Starting.Emit(e, *use); use.Refusal != nil {
		return use.Refusal
	}
	if !r.ready(e, use) {
		return errors.New("not so fast")
	}
	return r.Do(e, use)
}

// ready starts the cooldown, if the last has run out.
func (r Rule) ready(e world.Entity, use *Use) bool {
	ticks := func(seconds float64) int64 { return int64(math.Ceil(seconds / e.Dt())) }
	// Each world counts its own ticks, so one that was noted in another may lie far ahead.
	action := fmt.Sprintf("%s in %s", r.Name, e.World().ID())
	shift := *TimeShift.Get(&use.Interaction.Meta, &use.Interaction)
	return combat.Use(e, action, ticks(r.Cooldown-float64(shift)))
}

// inRange checks the places in the context, and keeps the block that was pointed at.
func (u *Use) inRange(w *world.World) bool {
	values := &u.Context.Meta
	if at, ok := HitLocation.GetIfPresent(values); ok && !u.Aim.reaches(w, ecs.Vec3{X: at.X, Y: at.Y, Z: at.Z}) {
		return false
	}
	TargetBlockRaw.Remove(values)
	block, ok := TargetBlock.GetIfPresent(values)
	if !ok {
		return true
	}
	TargetBlockRaw.Put(values, *block)
	return u.Aim.reaches(w, ecs.Vec3{X: float64(block.X) + 0.5, Y: float64(block.Y) + 0.5, Z: float64(block.Z) + 0.5})
}

// Aim is where an actor stood, and how far they reach. The target checks it, which costs a world nothing, where
// looking for the target would have every possible one copied across borders.
type Aim struct {
	World string
	From  ecs.Vec3
	Range float64
}

// Reaches reports whether the entity that is being visited is within range.
func (a Aim) Reaches(target world.Entity) bool {
	w := target.World()
	return w.Spec().Name == a.World && world.Has(target, ecs.TransformType) && a.reaches(w, target.Position())
}

func (a Aim) reaches(w *world.World, to ecs.Vec3) bool {
	if w.CheckPosition(to) != nil {
		return false
	}
	offset := w.Offset(a.From, to)
	return offset.Dot(offset) <= a.Range*a.Range
}
