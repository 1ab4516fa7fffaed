package worldtest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/sim/simulator"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
)

// DeadLetter is a message with a Returned handler that neither its target nor its sender could take.
type DeadLetter struct {
	Message  string
	From, To ecs.Ref
	// Value is the message's JSON.
	Value string
}

// TakeDeadLetters settles the world, and returns and removes its dead letters, oldest first. A test that ends with any
// left fails, since what they carry is in nobody's hands.
func (w *World) TakeDeadLetters() (letters []DeadLetter) {
	w.t.Helper()
	w.Settle()
	for _, listed := range w.deadLetters() {
		from, _ := ecs.ParseRef(listed.From) // The engine wrote both.
		to, _ := ecs.ParseRef(listed.To)
		letters = append(letters, DeadLetter{listed.Message, from, to, string(listed.Value)})
		drop := wire.Edit{Verb: wire.DropDeadLetter, Name: listed.ID}
		w.submit(shard.Order{Task: shard.TaskEdit, Edit: drop, Site: w.here.Site(&drop)})
	}
	return letters
}

func (w *World) deadLetters() (letters []wire.DeadLetter) {
	w.t.Helper()
	outcome, err := w.cluster.Do(shard.Order{Edit: wire.Edit{Verb: wire.GetDeadLetters, World: w.build().ID()}})
	w.check(cmp.Or(err, outcome.Err()))
	for line := range bytes.Lines(outcome.Body) {
		var letter wire.DeadLetter
		w.check(json.Unmarshal(line, &letter))
		letters = append(letters, letter)
	}
	return letters
}

// checkDeadLetters ends a test. It runs no game code, unless there is a letter to describe.
func (w *World) checkDeadLetters() {
	w.t.Helper()
	worlds := w.cluster.Worlds()
	i := slices.IndexFunc(worlds, func(one *simulator.World) bool { return one.DeadLetters() > 0 })
	if w.t.Failed() || i < 0 {
		return
	}
	letters := (&World{w.rig, worlds[i]}).deadLetters()
	first := letters[0]
	w.t.Fatalf("worldtest: the test leaves %d dead letters, such as %s %s from %s to %s, sent in tick %d, which "+
		"neither could take; if that is meant, call TakeDeadLetters",
		len(letters), first.Message, first.Value, first.From, first.To, first.Sent)
}
