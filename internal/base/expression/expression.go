// Package expression is the language in which users state a condition or a measure, such as "I.Count == 0".
//
// It is the part of expr-lang that has no loops and makes no collections: comparisons, arithmetic, logic, "in" a
// written list, tests of text, and a few functions. So a limit on an expression's size also limits what it can cost.
package expression

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"
)

// Limits on an expression. A term is a name, a value or an operation.
const (
	MaxBytes = 4096
	MaxTerms = 500
)

// Lookup says what a name, such as "Wallet.Coins", stands for. It returns any value of the name's type: an int, a
// float64, a bool or a string.
type Lookup func(name string) (example any, err error)

// Expression has been checked against the names that it uses. It is safe for concurrent use.
type Expression struct {
	names   []string
	terms   int
	program *vm.Program
}

// Condition compiles an expression that is true or false. An error is one line.
func Condition(text string, lookup Lookup) (*Expression, error) {
	return compile(text, lookup, expr.AsBool())
}

func compile(text string, lookup Lookup, result expr.Option) (*Expression, error) {
	if strings.TrimSpace(text) == "" {
		return nil, errors.New("the expression is empty")
	}
	if len(text) > MaxBytes {
		return nil, fmt.Errorf("the expression has %d bytes, and the limit is %d", len(text), MaxBytes)
	}
	config := conf.CreateNew()
	config.MaxNodes = MaxTerms
	tree, err := parser.ParseWithConfig(text, config)
	if err != nil {
		return nil, oneLine(err)
	}
	ast.Walk(&tree.Node, pathJoiner{})
	review := reviewer{lookup: lookup, examples: map[string]any{}}
	if ast.Walk(&tree.Node, &review); review.refusal != nil {
		return nil, oneLine(review.refusal.Bind(tree.Source))
	}
	program, err := expr.Compile(text, expr.Env(review.examples), expr.Patch(pathJoiner{}), result)
	if err != nil {
		return nil, oneLine(err)
	}
	if joined := ast.Find(program.Node(), joinsTexts); joined != nil {
		review.refuse(joined, "texts cannot be added")
		return nil, oneLine(review.refusal.Bind(tree.Source))
	}
	return &Expression{slices.Sorted(maps.Keys(review.examples)), review.terms, program}, nil
}

// Names returns the names that the expression uses, sorted.
func (e *Expression) Names() []string { return e.names }

// Holds evaluates a condition, given a value for each of its names.
func (e *Expression) Holds(values map[string]any) (bool, error) {
	return (&Evaluator{program: e.program, values: values}).Holds()
}

// Terms returns the number of its terms.
func (e *Expression) Terms() int { return e.terms }

// Evaluator evaluates one condition many times, on one goroutine.
type Evaluator struct {
	program *vm.Program
	machine vm.VM
	values  map[string]any
}

// NewEvaluator returns an evaluator whose names have no values yet.
func (e *Expression) NewEvaluator() *Evaluator {
	return &Evaluator{program: e.program, values: make(map[string]any, len(e.names))}
}

// Set gives a name its value.
func (v *Evaluator) Set(name string, value any) { v.values[name] = value }

// Holds evaluates the condition.
func (v *Evaluator) Holds() (bool, error) {
	result, err := v.machine.Run(v.program, v.values)
	if err != nil {
		return false, oneLine(err)
	}
	return result == true, nil
}

// oneLine leaves out the library's drawing of the place.
func oneLine(err error) error {
	if placed, ok := errors.AsType[*file.Error](err); ok {
		if placed.Message == `unexpected token Operator("=")` {
			placed.Message = "write == to compare"
		}
		return fmt.Errorf("at character %d: %s", placed.From+1, placed.Message)
	}
	return err
}
