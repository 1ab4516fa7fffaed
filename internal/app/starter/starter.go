// Package starter writes a new game's module. The game's own files are those of the package beside it, so they are
// built and tested with everything else.
package starter

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"go/version"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"golang.org/x/mod/module"
)

var (
	//go:embed game/*.go game/world.json
	game embed.FS
	//go:embed Dockerfile.tmpl
	dockerfile string
)

// Game is a starter game that has yet to be written.
type Game struct {
	dir   string
	files map[string][]byte
}

// New prepares a game for a folder. If modulePath is empty, it follows from the folder's name. An error is bad input,
// such as a folder that has one of the game's files already.
func New(dir, modulePath string, engine Engine) (*Game, error) {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	modulePath = cmp.Or(modulePath, exampleDomain+plainName(filepath.Base(absolute)))
	if err := module.CheckImportPath(modulePath); err != nil {
		return nil, fmt.Errorf("--module: %w", err)
	}
	if modulePath == EnginePath {
		return nil, errors.New("--module: that is the path of worldmesh itself; give the game its own")
	}
	g := &Game{dir, map[string][]byte{}}
	goVersion, err := engine.moduleFiles(modulePath, g.files)
	if err != nil {
		return nil, err
	}
	entries, _ := game.ReadDir("game")
	for _, entry := range entries {
		g.files[entry.Name()], _ = game.ReadFile("game/" + entry.Name())
	}
	program := programName(modulePath)
	var docker bytes.Buffer
	err = template.Must(template.New("").Parse(dockerfile)).Execute(&docker, map[string]string{
		"Name": plainName(program), "Engine": EnginePath, "Checkout": engine.Checkout,
		"Go": strings.TrimPrefix(version.Lang("go"+goVersion), "go"),
	})
	g.files["Dockerfile"] = docker.Bytes()
	for _, name := range []string{".gitignore", ".dockerignore"} { // A folder's own are kept, and are no obstacle.
		if !g.has(name) {
			g.files[name] = fmt.Appendf(nil, "/%s\n/%[1]s.exe\n/worldmesh-data/\n", program)
		}
	}
	return g, cmp.Or(err, g.checkRoom())
}

// programName returns what "go build" calls a module's binary.
func programName(modulePath string) string {
	unversioned, _, _ := module.SplitPathVersion(modulePath)
	return path.Base(unversioned)
}

// exampleDomain keeps a module that is named after its folder apart from the standard library's "time" or "image".
const exampleDomain = "example.com/"

var notPlain = regexp.MustCompile(`[^a-z0-9]+`)

// plainName returns a name that suits a module, a program and an image, and is as near to a given one as may be.
func plainName(name string) string {
	name = notPlain.ReplaceAllString(strings.ToLower(name), "-")
	name = strings.Trim(name[:min(len(name), 64)], "-")
	prefix, _, _ := module.SplitPathVersion(exampleDomain + name)
	if module.CheckPath(exampleDomain+name) != nil || prefix != exampleDomain+name || name == "vendor" {
		return "game"
	}
	return name
}

// Files returns the names of the game's files, sorted.
func (g *Game) Files() []string { return slices.Sorted(maps.Keys(g.files)) }

func (g *Game) has(name string) bool {
	_, err := os.Lstat(filepath.Join(g.dir, name))
	return err == nil
}

func (g *Game) checkRoom() error {
	switch info, err := os.Stat(g.dir); {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.IsDir():
		return fmt.Errorf("%s is a file; name a folder", g.dir)
	}
	taken := slices.DeleteFunc(g.Files(), func(name string) bool { return !g.has(name) })
	if len(taken) == 0 { // Any other Go file would become a part of the game, and break its build.
		taken, _ = fs.Glob(os.DirFS(g.dir), "[^._]*.go")
	}
	if len(taken) > 0 {
		return fmt.Errorf("%s already has %s; nothing was written, so choose another folder",
			g.dir, strings.Join(taken, ", "))
	}
	return nil
}

// Write creates the game's files, and never replaces one. If it fails, it removes those that it made.
func (g *Game) Write() (err error) {
	if err := os.MkdirAll(g.dir, 0o777); err != nil {
		return err
	}
	for _, name := range g.Files() {
		file, failure := os.OpenFile(filepath.Join(g.dir, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if failure != nil {
			return failure
		}
		defer func() {
			if err != nil {
				_ = os.Remove(file.Name())
			}
		}()
		_, failure = file.Write(g.files[name])
		if failure = errors.Join(failure, file.Close()); failure != nil {
			return failure
		}
	}
	return nil
}
