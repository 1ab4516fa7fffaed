package main

import (
	"fmt"
	"go/constant"
	"go/format"
	"go/token"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// While a declaration is written, this stands before the names of its own package's types.
const ownMark = "§"

var ownName = regexp.MustCompile(ownMark + `\.(\w+)`)

// writer gathers one package's declarations.
type writer struct {
	pkg *types.Package
	// queue holds the names to declare: the exported ones, and then the unexported types that those turn out to use.
	queue   []string
	imports map[string]bool
	text    strings.Builder
}

// surface returns the exported part of a package as Go source, with no function bodies.
func surface(pkg *types.Package) ([]byte, error) {
	w := writer{pkg: pkg, imports: map[string]bool{}}
	w.queue = slices.DeleteFunc(pkg.Scope().Names(), func(name string) bool {
		return !token.IsExported(name) || needsKey(pkg.Scope().Lookup(name))
	})
	for i := 0; i < len(w.queue); i++ {
		w.declare(pkg.Scope().Lookup(w.queue[i]))
	}
	text := fmt.Sprintf("// Written by \"make api\".\n\npackage %s // import %q\n\n", pkg.Name(), pkg.Path())
	for _, path := range slices.Sorted(maps.Keys(w.imports)) {
		if isInternal(path) && !slices.Contains(engine, pkg.Path()) {
			return nil, fmt.Errorf("its API names a type from %s, which a game cannot import", path)
		}
		text += fmt.Sprintf("import %q\n", path)
	}
	return format.Source([]byte(text + "\n" + w.text.String()))
}

// needsKey reports whether an object is a function that only the engine can call, which is no promise to anyone else.
func needsKey(object types.Object) bool {
	f, ok := object.(*types.Func)
	const key = module + "/internal/base/only.Engine"
	return ok && f.Signature().Params().Len() > 0 && f.Signature().Params().At(0).Type().String() == key
}

func (w *writer) qualify(other *types.Package) string {
	if other == w.pkg {
		return ownMark
	}
	w.imports[other.Path()] = true
	return other.Name()
}

// add writes a declaration, and queues the unexported types that it uses.
func (w *writer) add(declaration string) {
	for _, use := range ownName.FindAllStringSubmatch(declaration, -1) {
		if !slices.Contains(w.queue, use[1]) {
			w.queue = append(w.queue, use[1])
		}
	}
	w.text.WriteString(ownName.ReplaceAllString(declaration, "$1") + "\n")
}

func (w *writer) declare(object types.Object) {
	switch object := object.(type) {
	case *types.Const:
		w.add(w.constant(object))
	case *types.TypeName:
		w.declareType(object)
	default:
		w.add(types.ObjectString(object, w.qualify))
	}
}

func (w *writer) constant(c *types.Const) string {
	kind, value := types.TypeString(c.Type(), w.qualify), c.Val().ExactString()
	if strings.HasPrefix(kind, "untyped ") {
		kind = ""
	}
	if c.Val().Kind() == constant.Float { // Its exact form may be a fraction, or look like an integer.
		value = "1.0 * " + value
	}
	return fmt.Sprintf("const %s %s = %s", c.Name(), kind, value)
}

func (w *writer) declareType(name *types.TypeName) {
	named, ok := name.Type().(*types.Named)
	if !ok {
		w.add(types.ObjectString(name, w.qualify))
		return
	}
	w.add("type " + types.TypeString(named, w.qualify) + " " + w.body(named))
	byName := func(a, b *types.Func) int { return strings.Compare(a.Name(), b.Name()) }
	for _, method := range slices.SortedFunc(named.Methods(), byName) {
		if method.Exported() && !needsKey(method) {
			receiver := types.TypeString(method.Signature().Recv().Type(), w.qualify)
			w.add(fmt.Sprintf("func (%s) %s", receiver, w.method(method)))
		}
	}
}

func (w *writer) method(m *types.Func) string {
	return m.Name() + strings.TrimPrefix(types.TypeString(m.Signature(), w.qualify), "func")
}

// body returns what a type is made of. Of its unexported parts it keeps only what a game could notice.
func (w *writer) body(named *types.Named) string {
	var lines []string
	switch t := named.Underlying().(type) {
	case *types.Struct:
		for field := range t.Fields() {
			if field.Exported() && field.Embedded() {
				lines = append(lines, types.TypeString(field.Type(), w.qualify))
			} else if field.Exported() {
				lines = append(lines, field.Name()+" "+types.TypeString(field.Type(), w.qualify))
			}
		}
		if !types.Comparable(named) {
			lines = append(lines, "_ [0]func() // not comparable")
		}
		return block("struct", lines)
	case *types.Interface:
		if !t.IsMethodSet() {
			break
		}
		for method := range t.Methods() {
			if method.Exported() {
				lines = append(lines, w.method(method))
			} else {
				lines = append(lines, method.Name()+"() // sealed")
			}
		}
		return block("interface", lines)
	}
	return types.TypeString(named.Underlying(), w.qualify)
}

func block(keyword string, lines []string) string {
	if len(lines) == 0 {
		return keyword + "{}"
	}
	return keyword + " {\n" + strings.Join(lines, "\n") + "\n}"
}
