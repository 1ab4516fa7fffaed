package leaderboard_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/examples/recipes/leaderboard"
	"github.com/worldmesh/worldmesh/world"
	"github.com/worldmesh/worldmesh/worldtest"
)

// cheering lets a player award a point to each player named.
var cheering = world.Plugin{Name: "cheer", Parts: []world.Part{world.Command{Name: "cheer", Run: func(call world.Call) error {
	for _, name := range call.Args {
		player, err := call.Universe().Find(name)
		if err != nil {
			return err
		}
		leaderboard.Award.Send(call.Entity, player, 1)
	}
	return nil
}}}}

func TestTheBoardIsRightThoughANodeIsKilled(t *testing.T) {
	for moment := time.Duration(0); moment < 100*time.Millisecond; moment += 20 * time.Millisecond {
		for node := range worldtest.Nodes {
			w := worldtest.New(t, `{"Name": "w"}`, world.Players, leaderboard.Plugin, cheering)
			ada, bo, cy := w.Join("ada"), w.Join("bo"), w.Join("cy")
			worldtest.Send(w, ada.Ref, leaderboard.Award, 1)
			worldtest.Send(w, cy.Ref, leaderboard.Award, 2)
			cy.Leave()
			ada.StartCommand("/cheer bo bo bo")
			w.Run(moment)
			w.Crash(node)
			w.Run(3 * time.Second)
			if got := fmt.Sprint(bo.Command("/top")); got != "[1. bo: 3 2. cy: 2 3. ada: 1]" {
				t.Fatalf("with node %d killed after %v, the board is %s", node, moment, got)
			}
		}
	}
}
