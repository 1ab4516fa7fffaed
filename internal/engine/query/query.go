// Package query finds entities by a condition on their components, and keeps the first few in some order.
//
// The node that was asked compiles a [Spec], and so does each node that has a region to look in. There a [Matcher] is
// shown the entities. Only its [Best] travel, in binary, and only the best of all become JSON.
package query

import (
	"errors"
	"fmt"
	"strings"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/base/expression"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// Limits on a query, besides those on its expression.
const (
	MaxResults = 10_000
	// MaxResultBytes is of the results' binary form.
	MaxResultBytes = 16 << 20
	MaxOrders      = 4
	MaxFields      = 64
	// MaxCost bounds the work for one entity: the terms of the condition, times the bytes of text that it reads.
	MaxCost = 4 << 20
)

// Spec is a query as its user wrote it. Any part may be left out.
type Spec struct {
	// Where is a condition.
	Where string
	// Order and Fields are paths, separated by commas. A "-" before one of Order puts the highest first.
	Order, Fields string
	// Without a Limit, more than MaxResults matches are an error.
	Limit int
}

// Query is a [Spec] that has been checked against a game. It is safe for concurrent use.
type Query struct {
	Spec
	components *ecs.Registry
	// needs selects the entities that have every component which is named in Where or Order.
	needs ecs.Query
	// where may be nil. Its names are in reads.
	where  *expression.Expression
	reads  []name
	orders []order
	fields []field
}

type order struct {
	name
	descending bool
}

// Compile checks a spec. Its error is a [*wire.Refusal], and names the part that is wrong.
func Compile(components *ecs.Registry, spec Spec) (*Query, error) {
	q := &Query{Spec: spec, components: components}
	if spec.Limit < 0 || spec.Limit > MaxResults {
		return nil, wire.Refuse(wire.Invalid, "limit: must be from 1 to %d, got %d", MaxResults, spec.Limit)
	}
	known := newNames(components)
	for _, part := range []struct {
		name, text string
		compile    func(names) error
	}{
		{"where", spec.Where, q.compileWhere},
		{"order", spec.Order, q.compileOrder},
		{"fields", spec.Fields, q.compileFields},
	} {
		if part.text == "" {
			continue
		}
		if err := part.compile(known); err != nil {
			return nil, wire.Refuse(wire.Invalid, "%s: %v", part.name, err)
		}
	}
	return q, nil
}

func (q *Query) compileWhere(known names) (err error) {
	found := map[string]name{}
	q.where, err = expression.Condition(q.Where, func(text string) (any, error) {
		n, err := known.find(text)
		found[text] = n
		return n.example(), err
	})
	if err != nil {
		return err
	}
	for _, text := range q.where.Names() {
		q.reads = append(q.reads, q.need(found[text]))
	}
	return nil
}

func (q *Query) compileOrder(known names) error {
	paths, err := split(q.Order, MaxOrders)
	for _, path := range paths {
		path, descending := strings.CutPrefix(path, "-")
		n, err := known.find(path)
		if err != nil {
			return err
		}
		if n.source == presence {
			return fmt.Errorf("%q is a whole component; name one of its fields", path)
		}
		q.orders = append(q.orders, order{q.need(n), descending})
	}
	return err
}

func (q *Query) need(n name) name {
	if n.component != nil {
		q.needs = q.needs.All(n.component)
	}
	return n
}

// split reads a list of paths.
func split(list string, limit int) (paths []string, _ error) {
	if len(list) > expression.MaxBytes || strings.Count(list, ",") >= limit {
		return nil, fmt.Errorf("the limit is %d paths, in %d bytes", limit, expression.MaxBytes)
	}
	for path := range strings.SplitSeq(list, ",") {
		if path = strings.TrimSpace(path); path == "" {
			return nil, errors.New("a path is empty")
		}
		paths = append(paths, path)
	}
	return paths, nil
}

// Needs selects the entities that can match.
func (q *Query) Needs() ecs.Query { return q.needs }
