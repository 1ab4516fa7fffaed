// Package cli is the command line. Each command has a file, with a struct of its flags, a Help method that gives an
// example, and a Run method that may take a [context.Context], which a signal ends, and an *app.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/jsonfile"
	"github.com/worldmesh/worldmesh/world"
)

type commands struct {
	Run     runCommand     `cmd:"" help:"Simulate a world for a number of ticks, as fast as possible."`
	Serve   serveCommand   `cmd:"" help:"Host worlds in real time, durably, until stopped."`
	Status  statusCommand  `cmd:"" help:"Show the nodes, regions and entities of a running cluster."`
	Import  importCommand  `cmd:"" help:"Bring players, prefabs or an export into a running cluster."`
	Export  exportCommand  `cmd:"" help:"Write out a world or the players of a running cluster."`
	Verify  verifyCommand  `cmd:"" help:"Look for anything doubled, dangling or unreadable in a stopped cluster."`
	Bots    botsCommand    `cmd:"" help:"Connect scripted players, and report what they experienced."`
	Token   tokenCommand   `cmd:"" help:"Sign a token for a player."`
	Init    initCommand    `cmd:"" help:"Write a starter game."`
	Schema  schemaCommand  `cmd:"" help:"Print the JSON Schema of world files for this game."`
	Version versionCommand `cmd:"" help:"Print the build and its format versions."`

	LogLevel    slog.Level       `default:"info" placeholder:"LEVEL" help:"Log from debug, info, warn or error up."`
	LogFormat   string           `default:"text" enum:"text,json" help:"Log as text or json."`
	ShowVersion kong.VersionFlag `name:"version" env:"-" help:"Print the build."`
}

// app is what every command is given. Results go to stdout, and all else to stderr.
type app struct {
	game           *world.Game
	log            *slog.Logger
	stdout, stderr io.Writer
}

const (
	exitDone   = 0
	exitFailed = 1
	exitUsage  = 2
)

// usageError is bad usage or bad input, as opposed to a failure.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func badUsage(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Main runs a command line, which starts with the program's name, and returns the exit status.
func Main(args []string, stdout, stderr io.Writer, plugins []world.Plugin) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.

	err := execute(ctx, args, &app{stdout: stdout, stderr: stderr}, plugins)
	if err == nil {
		return exitDone
	}
	fmt.Fprintf(stderr, "%s: %v\n", filepath.Base(args[0]), err)
	_, usage := errors.AsType[usageError](err)
	if usage || jsonfile.IsBadInput(err) || errors.Is(err, cluster.ErrNATSURL) {
		return exitUsage
	}
	return exitFailed
}

func execute(ctx context.Context, args []string, a *app, plugins []world.Plugin) error {
	var flags commands
	name, answered := filepath.Base(args[0]), false
	parser, err := kong.New(&flags,
		kong.Name(name),
		kong.Description("Runs one world across many nodes.\n\nExample:\n\n\t"+name+" run world.json --ticks 300"),
		kong.DefaultEnvars("WORLDMESH"),
		kong.Vars{"version": "worldmesh " + buildVersion()},
		kong.Writers(a.stdout, a.stderr),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, WrapUpperBound: 120}),
		kong.Exit(func(int) { answered = true }),
		kong.BindTo(ctx, (*context.Context)(nil)))
	if err != nil {
		return err
	}
	if len(args) == 1 {
		parser.Stdout = a.stderr
		_, _ = parser.Parse([]string{"--help"})
		return badUsage("no command was given")
	}
	parsed, err := parser.Parse(helpAsFlag(args[1:]))
	if answered {
		return nil
	} else if err != nil {
		return badUsage("%w (see --help)", err)
	}
	options := &slog.HandlerOptions{Level: flags.LogLevel}
	if a.log = slog.New(slog.NewTextHandler(a.stderr, options)); flags.LogFormat == "json" {
		a.log = slog.New(slog.NewJSONHandler(a.stderr, options))
	}
	a.log = slog.New(cluster.WithTraceIDs(a.log.Handler()))
	if a.game, err = world.NewGame(plugins...); err != nil {
		return err
	}
	return parsed.Run(a)
}

// helpAsFlag reads "help run" as "run --help".
func helpAsFlag(args []string) []string {
	if args[0] != "help" {
		return args
	}
	return append(args[1:len(args):len(args)], "--help")
}
