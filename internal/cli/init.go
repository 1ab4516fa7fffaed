package cli

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/worldmesh/worldmesh/internal/starter"
)

// fetchLimit is how long init waits for the go command to fetch worldmesh.
const fetchLimit = 5 * time.Minute

type initCommand struct {
	Dir       string `arg:"" help:"The game's folder. It is made if need be."`
	Worldmesh string `placeholder:"PATH" help:"Build against the checkout of worldmesh at this path."`
	Module    string `placeholder:"PATH" help:"The game's module path (default: example.com/ and the folder's name)."`
}

func (*initCommand) Help() string {
	return `It writes a Go module with a plugin, a world file, a test and a Dockerfile, and never replaces a file. ` +
		`The game uses the checkout that this program lies in, if any, and otherwise fetches this version of worldmesh.

Examples:

	worldmesh init my-game
	worldmesh init my-game --worldmesh ~/src/worldmesh`
}

func (c *initCommand) Run(ctx context.Context, a *app) error {
	if c.Dir == "" {
		return badUsage(`the folder's name is empty; for this folder, give "."`)
	}
	engine, err := c.engine()
	if err != nil {
		return err
	}
	game, err := starter.New(c.Dir, c.Module, engine)
	if err != nil {
		return usageError{err}
	}
	if err := game.Write(); err != nil {
		return err
	}
	steps := []string{"go test ./...", "go run . serve world.json --nodes 3"}
	if engine.Checkout == "" {
		if err := c.fetch(ctx, a); err != nil {
			a.log.Warn("worldmesh could not be fetched; to use a checkout of it, give --worldmesh", "cause", err)
			steps = append([]string{"go mod tidy"}, steps...)
		}
	}
	_, err = fmt.Fprintf(a.stdout, "Wrote %s in %s. There, run:\n\n\t%s\n",
		strings.Join(game.Files(), ", "), c.Dir, strings.Join(steps, "\n\t"))
	return err
}

func (c *initCommand) engine() (starter.Engine, error) {
	if c.Worldmesh != "" {
		path, err := filepath.Abs(c.Worldmesh)
		return starter.Engine{Checkout: path}, err
	}
	engine := starter.Engine{Version: buildVersion()}
	if program, err := os.Executable(); err == nil {
		engine.Checkout = starter.FindCheckout(filepath.Dir(program))
	}
	// Under "go run" the program lies in a cache, and it is the working folder that is in the checkout.
	if here, err := os.Getwd(); err == nil && engine.Checkout == "" && engine.Version == unversioned {
		engine.Checkout = starter.FindCheckout(here)
	}
	return engine, nil
}

// fetch has the go command complete the game's go.mod, and write its go.sum.
func (c *initCommand) fetch(ctx context.Context, a *app) error {
	ctx, cancel := context.WithTimeout(ctx, fetchLimit)
	defer cancel()
	a.log.Info("fetching worldmesh with go mod tidy")
	tidy := exec.CommandContext(ctx, "go", "mod", "tidy")
	tidy.Dir, tidy.Stderr, tidy.WaitDelay = c.Dir, a.stderr, time.Second
	return tidy.Run()
}
