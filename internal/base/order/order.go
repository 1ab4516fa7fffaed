// Package order puts systems in the order that they declare.
package order

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/worldmesh/worldmesh/internal/base/suggest"
)

// Step is something with a name that must run before some steps and after others.
type Step struct {
	Name          string
	Before, After []string
}

// Of returns the indexes of the steps in an order that satisfies them all. It keeps the order given, except that
// whatever a step must follow is moved up ahead of it. A name that is empty, repeated or unknown is an error, and so is
// a cycle, whose steps the error lists.
func Of(steps []Step) ([]int, error) {
	follows, err := predecessors(steps)
	if err != nil {
		return nil, err
	}
	var order, path []int
	placed := make([]bool, len(steps))
	var visit func(i int) error
	visit = func(i int) error {
		if placed[i] {
			return nil
		}
		if start := slices.Index(path, i); start >= 0 {
			return cycleOf(steps, append(path[start:], i))
		}
		path = append(path, i)
		for _, earlier := range follows[i] {
			if err := visit(earlier); err != nil {
				return err
			}
		}
		path, placed[i], order = path[:len(path)-1], true, append(order, i)
		return nil
	}
	for i := range steps {
		if err := visit(i); err != nil {
			return nil, err
		}
	}
	return order, nil
}

// predecessors lists, for each step, those that it must follow, in the order given.
func predecessors(steps []Step) ([][]int, error) {
	var names []string
	for _, step := range steps {
		if step.Name == "" {
			return nil, errors.New("a system has no name")
		}
		if slices.Contains(names, step.Name) {
			return nil, fmt.Errorf("two systems are named %q: rename one of them", step.Name)
		}
		names = append(names, step.Name)
	}
	follows := make([][]int, len(steps))
	for i, step := range steps {
		for n, name := range slices.Concat(step.Before, step.After) {
			switch other := slices.Index(names, name); {
			case other < 0:
				return nil, fmt.Errorf("system %q is ordered against %q, which does not exist%s",
					step.Name, name, suggest.Hint(name, names))
			case n < len(step.Before):
				follows[other] = append(follows[other], i)
			default:
				follows[i] = append(follows[i], other)
			}
		}
	}
	for _, list := range follows {
		slices.Sort(list)
	}
	return follows, nil
}

// Cycle is the error of steps that must each follow the next. It ends with the name that it starts with.
type Cycle []string

func (c Cycle) Error() string {
	return fmt.Sprintf("systems are ordered in a cycle: %s; drop one Before or After", strings.Join(c, " after "))
}

func cycleOf(steps []Step, path []int) (c Cycle) {
	for _, i := range path {
		c = append(c, steps[i].Name)
	}
	return c
}
