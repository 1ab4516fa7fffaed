// Api records the exported surface of every package that another module can import, as Go declarations in the folder
// api, and has apidiff say whether a program that was written against that record still compiles. It is a module of its
// own, so that worldmesh does not depend on apidiff. Run it with "make api" and "make lint".
package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/exp/apidiff"
)

const module = "github.com/worldmesh/worldmesh"

// engine lists the packages that games do not use, whose API may name internal types.
var engine = []string{module + "/actors", module + "/cluster", module + "/shard"}

func main() {
	log.SetFlags(0)
	root := flag.String("root", "../..", "the root of the repository")
	write := flag.Bool("write", false, "record the API as it is now")
	flag.Parse()
	if err := os.Chdir(*root); err != nil {
		log.Fatal(err)
	}
	paths, imports, err := load("./...")
	if err == nil && *write {
		err = record(paths, imports)
	} else if err == nil {
		err = check(paths, imports)
	}
	if err != nil {
		log.Fatal(err)
	}
}

// load compiles some packages, and returns the paths of those that other modules can import, and an importer.
func load(patterns ...string) (paths []string, _ types.Importer, _ error) {
	const format = "{{.ImportPath}}\t{{or .DepOnly (eq .Name `main`)}}\t{{.Export}}"
	list := exec.Command("go", append([]string{"list", "-export", "-deps", "-f", format}, patterns...)...)
	list.Stderr = os.Stderr
	out, err := list.Output()
	if err != nil {
		return nil, nil, err
	}
	exports := map[string]string{}
	for line := range strings.Lines(string(out)) {
		fields := strings.SplitN(strings.TrimRight(line, "\r\n"), "\t", 3)
		if exports[fields[0]] = fields[2]; fields[1] == "false" && !isInternal(fields[0]) && !isExample(fields[0]) {
			paths = append(paths, fields[0])
		}
	}
	open := func(path string) (io.ReadCloser, error) {
		if exports[path] == "" {
			return nil, fmt.Errorf("package %s is gone", path)
		}
		return os.Open(exports[path])
	}
	return paths, importer.ForCompiler(token.NewFileSet(), "gc", open), nil
}

func isInternal(path string) bool { return strings.Contains(path+"/", "/internal/") }

// isExample reports whether a package is there to be copied, and so may change.
func isExample(path string) bool { return strings.HasPrefix(path, module+"/examples/") }

// surfaces returns what the records would be now, by file. A package that exports nothing has none.
func surfaces(paths []string, imports types.Importer) (map[string][]byte, error) {
	records := map[string][]byte{}
	for _, path := range paths {
		pkg, err := imports.Import(path)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(pkg.Scope().Names(), token.IsExported) {
			continue
		}
		name := strings.ReplaceAll(strings.TrimPrefix(path, module+"/"), "/", "-")
		if path == module {
			name = pkg.Name()
		}
		if records[filepath.Join("api", name+".txt")], err = surface(pkg); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	return records, nil
}

func record(paths []string, imports types.Importer) error {
	records, err := surfaces(paths, imports)
	if err != nil {
		return err
	}
	err = errors.Join(os.RemoveAll("api"), os.Mkdir("api", 0o777))
	for file, text := range records {
		err = errors.Join(err, os.WriteFile(file, text, 0o666))
	}
	return err
}

// check refuses an incompatible change, and then a compatible one that has not been recorded and so would not be held.
func check(paths []string, imports types.Importer) error {
	records, err := surfaces(paths, imports)
	if err != nil {
		return err
	}
	files, _ := filepath.Glob("api/*.txt")
	var broken []error
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err == nil {
			err = compare(text, imports)
		}
		if err != nil {
			broken = append(broken, fmt.Errorf("%s: %w", file, err))
		} else if bytes.Equal(bytes.ReplaceAll(text, []byte("\r"), nil), records[file]) {
			delete(records, file)
		}
	}
	if broken != nil {
		return errors.Join(append(broken, errors.New("programs written against a release would break"))...)
	}
	if len(records) > 0 {
		return fmt.Errorf("the API has grown past its record in %v; run make api", slices.Sorted(maps.Keys(records)))
	}
	return nil
}

// compare returns the incompatible changes that a package has had since a record of it was made.
func compare(text []byte, imports types.Importer) error {
	_, rest, _ := bytes.Cut(text, []byte(`// import "`))
	path, _, _ := strings.Cut(string(rest), `"`)
	now, err := imports.Import(path)
	if err != nil {
		return err
	}
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, "line", text, 0)
	if err != nil {
		return err
	}
	for _, declaration := range file.Decls {
		if f, ok := declaration.(*ast.FuncDecl); ok {
			f.Body = new(ast.BlockStmt) // A generic function must have one, even if it is ignored.
		}
	}
	checker := types.Config{Importer: imports, IgnoreFuncBodies: true}
	then, err := checker.Check(path, positions, []*ast.File{file}, nil)
	if err != nil {
		return err
	}
	var report strings.Builder
	if err := apidiff.Changes(then, now).TextIncompatible(&report, false); err != nil || report.Len() == 0 {
		return err
	}
	return fmt.Errorf("incompatible changes:\n%s", strings.TrimSpace(report.String()))
}
