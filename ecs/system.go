package ecs

import (
	"fmt"

	"github.com/worldmesh/worldmesh/internal/base/order"
)

// System is logic that runs on each tick over the entities that a query selects.
type System struct {
	Name string
	// Before and After name other systems. Those that are not ordered this way run in the order given.
	Before, After []string
	Query         Query
	// Run is called for each batch. What it queues is applied before the next system runs.
	Run func(cb *CommandBuffer, b Batch, dt float64)
}

// Schedule is a set of systems in the order in which they run. It is immutable, so stores can share one.
type Schedule struct{ systems []System }

var systemCommands = DefineResource[CommandBuffer](nil)

// NewSchedule puts systems in order. A name that is empty, repeated or unknown is an error, and so is a cycle.
func NewSchedule(systems ...System) (*Schedule, error) {
	steps := make([]order.Step, len(systems))
	for i, system := range systems {
		if system.Run == nil {
			return nil, fmt.Errorf("system %q has no Run function", system.Name)
		}
		steps[i] = order.Step{Name: system.Name, Before: system.Before, After: system.After}
	}
	sorted, err := order.Of(steps)
	if err != nil {
		return nil, err
	}
	schedule := new(Schedule)
	for _, i := range sorted {
		schedule.systems = append(schedule.systems, systems[i])
	}
	return schedule, nil
}

// Tick runs each system once over a store. dt is the time that the tick stands for, in seconds.
func (sc *Schedule) Tick(s *Store, dt float64) {
	cb := systemCommands.Get(s)
	cb.store = s
	cb.Apply() // what a system queued before it panicked
	for i := range sc.systems {
		system := &sc.systems[i]
		for b := range s.Batches(system.Query) {
			system.Run(cb, b, dt)
		}
		cb.Apply()
	}
}
