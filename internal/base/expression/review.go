package expression

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
)

// anyName is the library's way to write a name that is not a word: $env["Sick people"].Count.
const anyName = "$env"

var functions = []string{"abs", "ceil", "floor", "round", "min", "max", "len", "lower", "upper"}

// pathJoiner makes one name of a chain such as A.B.C, so that no value has members for an expression to explore.
type pathJoiner struct{}

func (pathJoiner) Visit(node *ast.Node) {
	member, ok := (*node).(*ast.MemberNode)
	if !ok {
		return
	}
	owner, isName := member.Node.(*ast.IdentifierNode)
	key, isText := member.Property.(*ast.StringNode)
	if isName && isText {
		*node = &ast.IdentifierNode{Value: strings.TrimPrefix(owner.Value+"."+key.Value, anyName+".")}
		(*node).SetLocation(owner.Location())
	}
}

// reviewer looks up an expression's names, and refuses whatever is not in the language.
type reviewer struct {
	lookup   Lookup
	examples map[string]any
	terms    int
	refusal  *file.Error
}

func (r *reviewer) Visit(node *ast.Node) {
	r.terms++
	switch n := (*node).(type) {
	case *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode, *ast.StringNode, *ast.ArrayNode, *ast.UnaryNode,
		*ast.ConditionalNode:
	case *ast.IdentifierNode:
		example, err := r.lookup(n.Value)
		if r.examples[n.Value] = example; err != nil {
			r.refuse(n, "%v", err)
		}
	case *ast.BinaryNode:
		if n.Operator == ".." || n.Operator == "matches" {
			r.refuse(n, "%q cannot be used here", n.Operator)
		}
	case *ast.BuiltinNode:
		if !slices.Contains(functions, n.Name) {
			r.refuseCall(n)
		}
	case *ast.CallNode:
		r.refuseCall(n)
	default:
		r.refuse(n, "%.60q cannot be used here", n.String())
	}
}

// joinsTexts is true of a sum of texts, whose cost would grow with the square of its terms. It needs checked types.
func joinsTexts(node ast.Node) bool {
	sum, ok := node.(*ast.BinaryNode)
	return ok && sum.Operator == "+" && (mayBeText(sum.Left) && mayBeText(sum.Right))
}

func mayBeText(node ast.Node) bool {
	kind := node.Type().Kind()
	isText := func(n ast.Node) bool { return n.Type().Kind() == reflect.String }
	return kind == reflect.String || kind == reflect.Interface && ast.Find(node, isText) != nil
}

// refuseCall takes the place of any complaint about the call's parts, which would only mislead.
func (r *reviewer) refuseCall(call ast.Node) {
	r.refusal = nil
	r.refuse(call, "the only functions are %s", strings.Join(functions, ", "))
}

func (r *reviewer) refuse(at ast.Node, format string, args ...any) {
	if r.refusal == nil {
		r.refusal = &file.Error{Location: at.Location(), Message: fmt.Sprintf(format, args...)}
	}
}
