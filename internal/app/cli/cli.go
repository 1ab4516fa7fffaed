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
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/wire/jsonfile"
	"github.com/worldmesh/worldmesh/world"
)

type commands struct {
	Run     runCommand     `cmd:"" help:"Simulate a world for a number of ticks, as fast as possible."`
	Sweep   sweepCommand   `cmd:"" help:"Run a world with many settings and seeds, into one table."`
	Serve   serveCommand   `cmd:"" help:"Host worlds in real time, durably, until stopped."`
	Status  statusCommand  `cmd:"" help:"Show the nodes, regions and entities of a running cluster."`
	Query   queryCommand   `cmd:"" help:"Find entities and offline players in a running cluster."`
	Import  importCommand  `cmd:"" help:"Bring a Hytale server, players, prefabs or an export into a running cluster."`
	Export  exportCommand  `cmd:"" help:"Write out a world or the players of a running cluster."`
	History historyCommand `cmd:"" help:"Show which instants the archive keeps, and any gaps."`
	Rewind  rewindCommand  `cmd:"" help:"Take a running cluster, or one player, back to an earlier instant."`
	Restore restoreCommand `cmd:"" help:"Fill empty storage from an archive."`
	Verify  verifyCommand  `cmd:"" help:"Look for anything doubled or damaged, in a stopped cluster or an archive."`
	Bots    botsCommand    `cmd:"" help:"Connect scripted players, and report what they experienced."`
	Token   tokenCommand   `cmd:"" help:"Sign a token for a player."`
	Init    initCommand    `cmd:"" help:"Write a starter game."`
	Schema  schemaCommand  `cmd:"" help:"Print the JSON Schema of world files for this game."`
	Gen     genCommand     `cmd:"" help:"Print this game's types for the TypeScript or the C# SDK."`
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

	program := strings.TrimSuffix(filepath.Base(args[0]), ".exe")
	err := execute(ctx, program, args[1:], &app{stdout: stdout, stderr: stderr}, plugins)
	if err == nil {
		return exitDone
	}
	fmt.Fprintf(stderr, "%s: %v\n", program, err)
	_, usage := errors.AsType[usageError](err)
	if usage || jsonfile.IsBadInput(err) || errors.Is(err, cluster.ErrNATSURL) {
		return exitUsage
	}
	return exitFailed
}

func execute(ctx context.Context, program string, args []string, a *app, plugins []world.Plugin) error {
	var flags commands
	command, err := parse(&flags, program, args, a)
	if command == nil {
		return err
	}
	options := &slog.HandlerOptions{Level: flags.LogLevel}
	var handler slog.Handler = slog.NewTextHandler(a.stderr, options)
	if flags.LogFormat == "json" {
		handler = slog.NewJSONHandler(a.stderr, options)
	}
	a.log = slog.New(cluster.WithTraceIDs(handler))
	warnOfIgnoredFlags(command, a.log)
	if a.game, err = world.NewGame(plugins...); err != nil {
		return err
	}
	command.BindTo(ctx, (*context.Context)(nil))
	return command.Run(a)
}
