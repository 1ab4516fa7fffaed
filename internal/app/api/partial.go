package api

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/worldmesh/worldmesh/internal/wire"
)

// partialType is the Type of a [Problem] after which a part of a prefab or an export is in, or may be.
const partialType = "urn:worldmesh:partial-import"

// NothingImported ends the refusal of an import that has written nothing.
const NothingImported = "; nothing was imported"

// What to do after an import has stopped partway.
const (
	RestoreAdvice = "Do not resume the world. Serve it on empty storage, and import the export again"
	PrefabAdvice  = "Remove those of its entities that are in, or they will be there twice, and place the prefab again"
)

// Partial reports whether an import has stopped partway. The Detail then says how far it got, and what to do.
func (p *Problem) Partial() bool { return p.Type == partialType }

func partialf(status int, format string, args ...any) *Problem {
	p := problemf(status, format, args...)
	p.Type = partialType
	return p
}

// tally counts the writes of one kind that an import has to make, and those that it knows to be durable.
type tally struct {
	all  int
	done atomic.Int64
}

func (t *tally) String() string { return fmt.Sprintf("%d of %d", t.done.Load(), t.all) }

// importProgress is how far one attempt at an import has come. Writes that were in flight when it stopped, or that an
// earlier attempt made, may be in as well.
type importProgress struct{ entities, players, others tally }

func progressOf(parcels []wire.Parcel, players int) *importProgress {
	p := &importProgress{players: tally{all: players}}
	for i := range parcels {
		p.of(&parcels[i]).all++
	}
	return p
}

func (p *importProgress) of(parcel *wire.Parcel) *tally {
	if parcel.Kind == wire.Arrival {
		return &p.entities
	}
	return &p.others
}

func (p *importProgress) String() string {
	players := ""
	if p.players.all > 0 {
		players = fmt.Sprintf(", %v players", &p.players)
	}
	return fmt.Sprintf("at least %v entities%s and %v other writes (blocks, messages, world-wide state) are in",
		&p.entities, players, &p.others)
}

// stopped gives the account of an import whose writing failed. state describes the world, and advice says what to do
// if the import cannot be carried on.
func (r *request) stopped(plan *importPlan, cause error, state, advice string) error {
	problem, left := asProblem(cause), time.Until(plan.Began.Add(importTime))
	switch {
	case left <= 0: // A repeat could not finish it, so the status must not ask for one.
		problem = problemf(http.StatusConflict, "it did not finish within %v", importTime)
		advice += ", in smaller parts or on faster storage"
	case problem.Temporary() && r.once.Key != "":
		advice = fmt.Sprintf("A repeat with the same %s carries on, for another %v. Failing that: %s",
			keyHeader, left.Round(time.Second), advice)
	case problem.Temporary(): // With no key, a repeat would start again.
		problem = problemf(http.StatusConflict, "%v", problem)
	}
	return partialf(problem.Status, "the import of %s stopped partway: %v; %s. %s",
		r.fileName(), problem, state, advice)
}
