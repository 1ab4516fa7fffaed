package cli

import (
	"log/slog"
	"net"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/worldmesh/worldmesh/internal/app/api"
	"github.com/worldmesh/worldmesh/internal/app/worldfile"
)

// modal is a command that has no use for some of its flags, given the others.
type modal interface {
	// ignores completes the sentence "the flag has no effect", or returns nothing if the flag has one.
	ignores(flag string) string
}

// warnOfIgnoredFlags warns once of each flag that was given, on the command line or as a variable, to no effect.
func warnOfIgnoredFlags(parsed *kong.Context, log *slog.Logger) {
	command, ok := parsed.Selected().Target.Addr().Interface().(modal)
	if !ok {
		return
	}
	for _, flag := range parsed.Selected().Flags {
		given := typed(parsed, flag.Name) ||
			slices.ContainsFunc(flag.Envs, func(name string) bool { return os.Getenv(name) != "" })
		if !given {
			continue
		}
		if when := command.ignores(flag.Name); when != "" {
			log.Warn("--" + flag.Name + " has no effect " + when)
		}
	}
}

// typed reports whether any of some flags is on the command line.
func typed(parsed *kong.Context, flags ...string) bool {
	return slices.ContainsFunc(parsed.Path, func(p *kong.Path) bool {
		return p.Flag != nil && slices.Contains(flags, p.Flag.Name)
	})
}

func isMeshFlag(flag string) bool { return strings.HasPrefix(flag, "mesh-") }

func (c *runCommand) ignores(flag string) string {
	switch {
	case c.NATS == "" && (isMeshFlag(flag) || flag == "run-id" || flag == "join-timeout"):
		return "without --nats"
	case c.Nodes == 1 && isMeshFlag(flag) && c.Mesh.check() == nil:
		return "on one node alone, which opens no port"
	case c.Output.Record == "" && (flag == "components" || flag == "every"):
		return "without --record"
	case c.Output.Fields != nil && flag == "components":
		return "with --fields"
	}
	return c.Mesh.ignores(flag)
}

func (c *sweepCommand) ignores(flag string) string {
	if c.NATS == "" && flag == "join-timeout" {
		return "without --nats"
	}
	return ""
}

func (c *serveCommand) ignores(flag string) string {
	switch {
	case c.NATS == "" && c.NATSFile == "" && (isMeshFlag(flag) || flag == "cluster"):
		return "without --nats and --redis"
	case (strings.HasPrefix(flag, "keep-") || flag == "archive-size") && c.History.none(c.NATS+c.NATSFile == ""):
		return "without an archive"
	case flag == "max-per-address":
		if host, _, _ := net.SplitHostPort(c.Listen); api.IsLoopback(host) {
			return "on loopback, since it counts only public addresses"
		}
	}
	return c.Mesh.ignores(flag)
}

func (f *meshFlags) ignores(flag string) string {
	if flag == "mesh-trusted" && f.MeshCert != "" {
		return "with --mesh-cert, since nodes then always use TLS"
	}
	return ""
}

func (c *verifyCommand) ignores(flag string) string {
	if flag == "cluster" && c.Storage.Redis == "" && c.Storage.RedisFile == "" {
		return "without --redis"
	}
	if flag == "archive" && c.Archive != "" && !c.checksArchive() {
		return "beside a variable that names storage"
	}
	return ""
}

func (c *statusCommand) ignores(flag string) string {
	if flag == "regions" && c.JSON {
		return "with --json, which always lists every region"
	}
	return ""
}

func (c *importCommand) ignores(flag string) string {
	// A file that cannot be read gets an error of its own, and may be the one that the flag was meant for.
	mayHave := func(kinds ...worldfile.Kind) bool {
		return slices.ContainsFunc(c.Files, func(path string) bool {
			kind, err := worldfile.Detect(path)
			return err != nil || slices.Contains(kinds, kind)
		})
	}
	switch {
	case flag == "at" && !mayHave(worldfile.PrefabFile):
		return "without a prefab"
	case flag == "skip-damaged" && !mayHave(worldfile.UniverseFolder, worldfile.WorldFolder):
		return "without a Hytale world"
	case flag == "world" && !mayHave(worldfile.PrefabFile, worldfile.ExportFile, worldfile.UniverseFolder, worldfile.WorldFolder):
		return "without a prefab or an export, or a Hytale world"
	case flag == "replace" && !mayHave(worldfile.PlayerFile, worldfile.PlayerFolder, worldfile.ExportFile, worldfile.UniverseFolder):
		return "without players or an export"
	case flag == "clear" && !mayHave(worldfile.ExportFile):
		return "without an export"
	}
	return ""
}
