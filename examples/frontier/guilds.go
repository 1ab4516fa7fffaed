package main

import (
	"errors"
	"regexp"
	"strings"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/world"
)

type (
	guildLine struct{ Guild, From, Text string }
	standing  struct {
		Name   string
		Renown int64
	}
)

var (
	// renownType is all the bounties that a player has earned.
	renownType = ecs.Define("Renown", codec.Long)
	renowned   = world.DefineRanking("Renowned", renownType, 5, func(renown *int64) float64 { return float64(*renown) })

	guildChat   = world.DefineOutput("GuildLine", codec.Derive(guildLine{}))
	leaderboard = world.DefineOutput("Leaderboard", codec.Array(codec.Derive(standing{})))
)

var guilds = []world.Part{
	guildChat,
	world.Command{Name: "guild", Usage: "<name>", Summary: "joins a guild, and leaves any other", Run: joinGuild},
	world.Command{Name: "g", Usage: "<text>", Summary: "speaks to your guild, wherever they are", Run: speak},

	renowned, leaderboard.Fleeting(),
	world.OnJoin(func(join *world.Join) error {
		renownType.In(join.Holder).Ensure()
		return nil
	}),
	world.System{Name: "leaderboard", Query: ecs.All(world.PlayerRefType), Each: showLeaders},
}

// A guild is only a group, so there is nothing to found or to disband.
const guildPrefix = "guild/"

var guildName = regexp.MustCompile(`^[A-Za-z0-9]{1,16}$`)

// guildOf returns "" for a player who is in none.
func guildOf(e world.Entity) string {
	if groups := world.Get(e, world.GroupsType); groups != nil {
		for _, group := range groups.Names {
			if name, ok := strings.CutPrefix(group, guildPrefix); ok {
				return name
			}
		}
	}
	return ""
}

func joinGuild(call world.Call) error {
	if !guildName.MatchString(call.Text) {
		return errors.New("a guild's name is up to 16 letters and digits")
	}
	world.Put(call.Entity, world.GroupsType, world.Groups{Names: []string{guildPrefix + call.Text}})
	guildChat.SendGroup(call.Entity, guildPrefix+call.Text, guildLine{call.Text, call.Player.Username, "has joined"})
	return nil
}

func speak(call world.Call) error {
	guild := guildOf(call.Entity)
	switch {
	case call.Text == "":
		return world.ErrUsage
	case guild == "":
		return errors.New("you are in no guild; type /guild and a name")
	}
	guildChat.SendGroup(call.Entity, guildPrefix+guild, guildLine{guild, call.Player.Username, call.Text})
	return nil
}

// showLeaders sends a player the leaderboard once a second.
func showLeaders(e world.Entity) {
	if e.Now()%int64(e.World().Spec().TickRate) != 0 {
		return
	}
	var board []standing
	for _, rank := range renowned.Get(e) {
		board = append(board, standing{rank.Name, int64(rank.Score)})
	}
	leaderboard.Send(e, e.Ref(), board)
}
