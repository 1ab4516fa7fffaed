// Package moderation gives moderators the commands /kick, /ban and /pardon. It shows [world.Kick] and [world.Ban].
package moderation

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/world"
)

// Role opens the commands, as [world.Admin] does.
const Role = "moderator"

// maxNameWords is the most words that a command takes for a name. A player with more is named by UUID.
const maxNameWords = 8

// check follows a ban or a pardon. It waits for a player who is offline, so it returns only if there is no such player.
var check = world.DefineMessage("moderation.Check", world.Empty)

// Plugin adds the commands to a game.
var Plugin = world.Plugin{
	Name:  "moderation",
	Needs: []string{"world.Players"},
	Parts: []world.Part{
		world.Command{Name: "kick", Usage: "<player> [reason]", Summary: "logs a player out", Role: Role, Run: kick},
		world.Command{
			Name: "ban", Usage: "<player> <30m|12h|7d|forever> [reason]", Summary: "keeps a player out",
			Role: Role, Run: ban,
		},
		world.Command{Name: "pardon", Usage: "<uuid>", Summary: "ends a ban", Role: Role, Run: pardon},
		check.Handle(ecs.All(world.PlayerRefType), func(world.Entity, ecs.Ref, struct{}) {}),
		check.Returned(func(e world.Entity, to ecs.Ref, _ struct{}) {
			e.Tell("There is no player %v, so that came to nothing.", to)
		}),
	},
}

func kick(call world.Call) error {
	player, name, reason, err := target(call)
	if err == nil {
		world.Kick(call.Entity, player, strings.Join(reason, " "))
		call.Tell("%s is kicked, if they are online.", name)
	}
	return err
}

func ban(call world.Call) error {
	player, name, rest, err := target(call)
	if err != nil {
		return err
	}
	if len(rest) == 0 {
		return world.ErrUsage
	}
	length, err := parseLength(rest[0])
	if err != nil {
		return err
	}
	world.SendPut(call.Entity, player, world.BanType, world.Ban{Reason: strings.Join(rest[1:], " "), For: length})
	check.Send(call.Entity, player, struct{}{})
	call.Tell("Banning %s. To undo that: /pardon %v", name, player)
	return nil
}

func pardon(call world.Call) error {
	if len(call.Args) != 1 {
		return world.ErrUsage
	}
	player, err := ecs.ParseRef(call.Args[0])
	if err != nil {
		return errors.New("a banned player is offline, so give their UUID")
	}
	world.SendRemove(call.Entity, player, world.BanType)
	check.Send(call.Entity, player, struct{}{})
	call.Tell("Pardoning %v.", player)
	return nil
}

// target reads the player that a command starts with, whose name may be of several words.
func target(call world.Call) (player ecs.Ref, name string, rest []string, err error) {
	if len(call.Args) == 0 {
		return player, "", nil, world.ErrUsage
	}
	name, rest = call.Args[0], call.Args[1:]
	if player, err = ecs.ParseRef(name); err == nil {
		return player, name, rest, nil
	}
	player, err = call.Universe().Find(name)
	for words := 2; words <= min(len(call.Args), maxNameWords); words++ {
		longer := strings.Join(call.Args[:words], " ")
		other, absent := call.Universe().Find(longer)
		if absent != nil {
			continue
		}
		if err == nil {
			return player, "", nil, fmt.Errorf("that may be %q or %q; give a UUID", name, longer)
		}
		player, name, rest, err = other, longer, call.Args[words:], nil
	}
	return player, name, rest, err
}

// parseLength returns zero for a ban with no end.
func parseLength(text string) (time.Duration, error) {
	const day = 24 * time.Hour
	if text == "forever" {
		return 0, nil
	}
	if days, inDays := strings.CutSuffix(text, "d"); inDays {
		if n, err := strconv.ParseInt(days, 10, 64); err == nil && n > 0 && n <= math.MaxInt64/int64(day) {
			return time.Duration(n) * day, nil
		}
	} else if length, err := time.ParseDuration(text); err == nil && length > 0 {
		return length, nil
	}
	return 0, fmt.Errorf("say for how long, as in 30m, 12h, 7d or forever; got %.32q", text)
}
