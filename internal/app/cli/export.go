package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/worldmesh/worldmesh/internal/app/api"
	"github.com/worldmesh/worldmesh/internal/app/worldfile"
	"github.com/worldmesh/worldmesh/internal/wire/verbatim"
)

// fileWriters is how many player files are written at once. Each waits for the disk.
const fileWriters = 32

type exportCommand struct {
	World   string      `placeholder:"NAME" help:"The world, if the cluster has several."`
	Out     string      `placeholder:"FILE" help:"Where to write it (default: standard output)."`
	Players string      `placeholder:"DIR" help:"Write a file for each offline player into this folder."`
	At      instant     `placeholder:"WHEN" help:"As it was at a time such as 2026-03-01T14:05:00Z, or 10m ago."`
	Server  serverFlags `embed:"" group:"Server"`
}

func (*exportCommand) Help() string {
	return `The export of a world is a consistent backup of it and of the offline players. A large world is not ` +
		`paused, so pause it first if you need one exact tick. Give the file to import, or to run --resume.

Examples:

	worldmesh export --world meadow --out meadow.jsonl
	worldmesh export --at 10m --out before.jsonl
	worldmesh export --players universe/players`
}

func (c *exportCommand) Run(ctx context.Context, a *app) error {
	client, err := c.Server.client()
	if err != nil {
		return err
	}
	defer client.Close()
	var when url.Values
	if c.At.given { // The world and the players are of one instant.
		when = url.Values{"at": {c.At.at(time.Now()).Format(time.RFC3339Nano)}}
	}
	if c.Players == "" || c.World != "" || c.Out != "" {
		err = c.exportWorld(ctx, a, client, when)
	}
	if c.Players != "" && err == nil {
		err = c.exportPlayers(ctx, a, client, when)
	}
	return blame(err)
}

func (c *exportCommand) exportWorld(ctx context.Context, a *app, client *api.Client, when url.Values) error {
	out := cmp.Or(c.Out, standardOutput)
	if err := checkOutput(out); err != nil {
		return err
	}
	path := "/v1/worlds/" + url.PathEscape(c.World)
	if c.World == "" || !c.At.given { // A world of the past may have closed since.
		var err error
		if path, err = worldPath(ctx, client, c.World, ""); err != nil {
			return err
		}
	}
	body, err := client.Open(ctx, api.Call{Method: http.MethodGet, Path: path + "/export", Query: when, Bulk: true})
	if err != nil {
		return err
	}
	defer body.Close()
	return a.writeOutput(out, func(to io.Writer) error {
		_, err := io.Copy(to, body)
		return err
	})
}

func (c *exportCommand) exportPlayers(ctx context.Context, a *app, client *api.Client, when url.Values) error {
	body, err := client.Open(ctx, api.Call{Method: http.MethodGet, Path: "/v1/players", Query: when, Bulk: true})
	if err != nil {
		return err
	}
	defer body.Close()
	if err := os.MkdirAll(c.Players, 0o777); err != nil {
		return badUsage("--players: %w", err)
	}
	writing, ctx := errgroup.WithContext(ctx)
	writing.SetLimit(fileWriters)
	lines, count := bufio.NewReader(body), int64(0)
	for ; ctx.Err() == nil; count++ {
		var document []byte
		if document, err = lines.ReadBytes('\n'); err != nil {
			break
		}
		writing.Go(func() error {
			player, err := verbatim.ReadTrusted(a.game.Components(), document)
			if err == nil {
				_, err = worldfile.WritePlayer(c.Players, a.game, player)
			}
			return err
		})
	}
	if failed := writing.Wait(); failed != nil {
		return failed
	} else if !errors.Is(err, io.EOF) {
		return fmt.Errorf("the list of players broke off after %d: %w", count, cmp.Or(err, ctx.Err()))
	}
	a.log.Info("wrote the players", "count", count, "folder", c.Players)
	return nil
}
