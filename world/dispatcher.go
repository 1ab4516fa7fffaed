package world

import (
	"errors"
	"fmt"

	"github.com/worldmesh/worldmesh/ecs"
)

// dispatcher hands messages, and timers that are due, to their handlers.
type dispatcher struct {
	*contents
	timers    *timers
	snapshot  *snapshot
	worker    *worker
	lifecycle *lifecycle
}

// outcome is how a delivery went.
type outcome int

const (
	untaken outcome = iota
	taken
	panicked
)

// deliver runs the handlers of a message on the entity in its row.
func (d *dispatcher) deliver(m *message) outcome {
	if !d.store.Alive(m.row) {
		return untaken
	}
	if d.store.Unreadable(m.row) != nil {
		return d.timers.keep(m)
	}
	route := m.route
	if route == nil {
		route = d.world.game.messages[m.name]
	}
	if route == nil {
		d.timers.park(m, errors.New("this build does not know it"))
		return taken
	}
	handlers := route.handlers
	if m.form == messageReturned {
		handlers = route.returns
	}
	d.snapshot.keepRow(m.row)
	result := untaken
	for i := range handlers {
		h := &handlers[i]
		if !d.store.Alive(m.row) || !h.query.Matches(d.store, m.row) {
			continue
		}
		var err error
		d.worker.allow(h.sees)
		ok, from := false, d.standing(m.row)
		turn := func() {
			ok = d.faults.guard(h.place, m.to, func() { err = h.call(d.worker.entity(m.row), m.from, m.value) })
		}
		// Once one handler has taken the message, it is too late for that to wait.
		if result != untaken || !d.worker.mayHaveJumps() || !d.worker.jumped(m.row) {
			turn()
		} else if !d.worker.try(m.row, turn) {
			d.lifecycle.flush()
			d.timers.add(m, d.tick+1)
			return taken
		}
		d.lifecycle.flush()
		d.worker.noteMove(m.row, from)
		switch {
		case err != nil:
			d.timers.park(m, fmt.Errorf("this build cannot read it: %w", err))
			return taken
		case ok:
			result = max(result, taken)
		default:
			result = panicked
		}
	}
	return result
}

func (d *dispatcher) fireTimers() {
	var due []ecs.Entity
	for rows := range d.store.Batches(withTimers) {
		for i, list := range timersType.PeekColumn(rows) {
			if len(list.Waiting) > 0 && list.Waiting[0].Due <= d.tick {
				due = append(due, rows.Entity(i))
			}
		}
	}
	for _, row := range due {
		for d.store.Alive(row) && d.fireTimer(row) {
		}
	}
}

// fireTimer fires an entity's first timer, if that is due.
func (d *dispatcher) fireTimer(row ecs.Entity) bool {
	list := timersType.Get(d.store, row)
	if list == nil || list.Waiting[0].Due > d.tick {
		return false
	}
	t := list.Waiting[0]
	if list.Waiting = list.Waiting[1:]; len(list.Waiting) == 0 {
		timersType.Remove(d.store, row)
	}
	if m, ok := d.timers.message(row, &t); ok && d.deliver(&m) == untaken {
		d.out.turnBack(&m)
	}
	return true
}
