// Api records the exported surface of the packages that games use, as Go declarations in the folder api, and has
// apidiff say whether a game that was written against that record still compiles. It is a module of its own, so that
// worldmesh does not depend on apidiff. Run it with "make api" and "make lint".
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
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/exp/apidiff"
)

const module = "github.com/worldmesh/worldmesh"

// public lists the packages that games use.
var public = []string{".", "./client", "./codec", "./ecs", "./game/...", "./meta", "./world", "./worldtest"}

// engineOnly matches what is exported for the engine's other packages, and promised to no game. So is whatever names
// one of these, or a type from an internal package.
var engineOnly = []string{
	"world.Game.CheckLogin", "world.Game.ReadInput", "world.Game.SettingsSchemas",
	"world.NewUniverse", "world.Patch", "engine.PatchConfig", "engine.PlayerStorage",
	"world.World.Looks", "world.World.MergeFigures", "world.World.OfflineDocument", "world.World.Summaries",
}

func main() {
	log.SetFlags(0)
	root := flag.String("root", "../..", "the root of the repository")
	write := flag.Bool("write", false, "record the API as it is now")
	flag.Parse()
	if err := os.Chdir(*root); err != nil {
		log.Fatal(err)
	}
	paths, imports, err := load(public...)
	if err == nil && *write {
		err = record(paths, imports)
	} else if err == nil {
		err = check(imports)
	}
	if err != nil {
		log.Fatal(err)
	}
}

// load compiles some packages, and returns their paths and an importer for them and all that they import.
func load(patterns ...string) (paths []string, _ types.Importer, _ error) {
	const format = "{{.ImportPath}}\t{{.DepOnly}}\t{{.Export}}"
	list := exec.Command("go", append([]string{"list", "-export", "-deps", "-f", format}, patterns...)...)
	list.Stderr = os.Stderr
	out, err := list.Output()
	if err != nil {
		return nil, nil, err
	}
	exports := map[string]string{}
	for line := range strings.Lines(string(out)) {
		fields := strings.SplitN(strings.TrimRight(line, "\r\n"), "\t", 3)
		if exports[fields[0]] = fields[2]; fields[1] == "false" {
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

func record(paths []string, imports types.Importer) error {
	records := map[string][]byte{}
	for _, path := range paths {
		pkg, err := imports.Import(path)
		if err != nil {
			return err
		}
		name := strings.ReplaceAll(strings.TrimPrefix(path, module+"/"), "/", "-")
		if path == module {
			name = pkg.Name()
		}
		if records[name], err = surface(pkg); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	err := errors.Join(os.RemoveAll("api"), os.Mkdir("api", 0o777))
	for name, text := range records {
		err = errors.Join(err, os.WriteFile(filepath.Join("api", name+".txt"), text, 0o666))
	}
	return err
}

func check(imports types.Importer) error {
	files, _ := filepath.Glob("api/*.txt")
	if len(files) == 0 {
		return errors.New("no API is recorded; run make api")
	}
	var broken []error
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err == nil {
			err = compare(text, imports)
		}
		if err != nil {
			broken = append(broken, fmt.Errorf("%s: %w", file, err))
		}
	}
	if broken != nil {
		broken = append(broken, errors.New("games may break; if that is meant, run make api and commit the change"))
	}
	return errors.Join(broken...)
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
	then, err := (&types.Config{Importer: imports, IgnoreFuncBodies: true}).Check(path, positions, []*ast.File{file}, nil)
	if err != nil {
		return err
	}
	var report strings.Builder
	if err := apidiff.Changes(then, now).TextIncompatible(&report, false); err != nil || report.Len() == 0 {
		return err
	}
	return fmt.Errorf("incompatible changes:\n%s", strings.TrimSpace(report.String()))
}
