package player

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/world"
)

// spot is a position in some world.
type spot struct {
	World    string
	Position ecs.Vec3
}

// A visit is a question and its answer. Neither waits for a player who has left, so nobody is moved long afterwards.
var (
	visit      = world.DefineMessage("player.Visit", world.Empty)
	invitation = world.DefineMessage("player.Invitation", codec.Derive(spot{}))
)

var travelling = []world.Part{
	world.Command{
		Name: "tp", Usage: "<x> <y> <z> | <player>", Summary: "teleports you", Role: world.Admin, Run: teleport,
	},
	world.Command{Name: "world", Usage: "[name]", Summary: "lists the worlds, or takes you to one", Run: changeWorld},

	visit.Handle(ecs.All(ecs.TransformType), func(e world.Entity, visitor ecs.Ref, _ struct{}) {
		invitation.Send(e, visitor, spot{e.World().Spec().Name, e.Position()})
	}),
	visit.Returned(func(e world.Entity, host ecs.Ref, _ struct{}) { e.Tell("/tp: %v is in no world", host) }),
	invitation.Handle(connected, func(e world.Entity, _ ecs.Ref, to spot) {
		if err := goTo(e, to); err != nil {
			e.Tell("/tp: %v", err)
		}
	}),
	visit.Fleeting(),
	invitation.Fleeting(),
}

func goTo(e world.Entity, to spot) error {
	w := e.Universe().World(to.World)
	if w == nil {
		return fmt.Errorf("there is no world %.64q", to.World)
	}
	if err := e.Teleport(w, to.Position); err != nil {
		return err
	}
	at := w.Confine(to.Position)
	e.Tell("Teleported to %.1f %.1f %.1f in %s.", at.X, at.Y, at.Z, to.World)
	return nil
}

func teleport(call world.Call) (err error) {
	if len(call.Args) == 1 || len(call.Args) > 1 && !isNumber(call.Args[0]) {
		host, err := call.Universe().Find(call.Text)
		if err == nil {
			visit.Send(call.Entity, host, struct{}{})
		}
		return err
	}
	if len(call.Args) != 3 {
		return world.ErrUsage
	}
	to := spot{World: call.World().Spec().Name}
	for i, coordinate := range []*float64{&to.Position.X, &to.Position.Y, &to.Position.Z} {
		if *coordinate, err = strconv.ParseFloat(call.Args[i], 64); err != nil {
			return world.ErrUsage
		}
	}
	return goTo(call.Entity, to)
}

func isNumber(word string) bool {
	_, err := strconv.ParseFloat(word, 64)
	return err == nil
}

func changeWorld(call world.Call) error {
	if call.Text == "" {
		var names []string
		for _, w := range call.Universe().Worlds() {
			if w.Template() == "" {
				names = append(names, w.Spec().Name)
			}
		}
		call.Tell("You are in %s. The worlds are: %s.", call.World().Spec().Name, strings.Join(names, ", "))
		return nil
	}
	to := spot{World: call.Text}
	if w := call.Universe().World(to.World); w != nil {
		if w.Template() != "" && !slices.Contains(call.Player.Roles, world.Admin) {
			return fmt.Errorf("%s is an instance, which only the game or an admin can take you to", w.Spec().Name)
		}
		to.Position = w.Spec().SpawnPoint
	}
	return goTo(call.Entity, to)
}
