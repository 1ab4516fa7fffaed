// Package leaderboard is a recipe for a table of the best players, in any world or offline.
//
// The scores stay on the players, and the table is worked out from them. So it has nothing of its own to lose in a
// crash, and a score that an operator corrects is corrected there too.
package leaderboard

import (
	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/world"
)

// ScoreType holds a player's points.
var ScoreType = ecs.Define("leaderboard.Score", codec.Long)

// Award gives a player points. It waits for one who is offline.
var Award = world.DefineMessage("leaderboard.Award", codec.Long)

// Best is the ten highest scores.
var Best = world.DefineRanking("Best", ScoreType, 10, func(score *int64) float64 { return float64(*score) })

// Plugin adds scores, and the command /top.
var Plugin = world.Plugin{
	Name:       "leaderboard",
	Needs:      []string{"world.Players"},
	Components: []ecs.Component{ScoreType},
	Parts: []world.Part{
		Best,
		Award.Handle(ecs.All(world.PlayerRefType), award),
		world.Command{Name: "top", Summary: "lists the best players", Run: top},
	},
}

func award(e world.Entity, _ ecs.Ref, points int64) {
	if score := world.Get(e, ScoreType); score != nil {
		*score += points
	} else {
		world.Put(e, ScoreType, points)
	}
}

func top(call world.Call) error {
	for i, rank := range Best.Get(call.Entity) {
		call.Tell("%d. %s: %.0f", i+1, rank.Name, rank.Score)
	}
	return nil
}
