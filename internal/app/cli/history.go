package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"text/tabwriter"
	"time"

	"github.com/alecthomas/kong"
	"github.com/dustin/go-humanize"

	"github.com/worldmesh/worldmesh/internal/app/api"
	"github.com/worldmesh/worldmesh/internal/node/archive"
)

type historyCommand struct {
	Archive string      `placeholder:"URL" help:"Read this archive, and ask no server."`
	JSON    bool        `name:"json" help:"Print the reply of GET /v1/history."`
	Server  serverFlags `embed:"" group:"Server"`
}

func (*historyCommand) Help() string {
	return `Any instant that it lists can be given to rewind, restore and export --at.

Examples:

	worldmesh history --server http://127.0.0.1:8080
	worldmesh history --archive s3://backups/meadow`
}

// AfterApply is called by the parser. The flag --server wins over the variable that names an archive for serve.
func (c *historyCommand) AfterApply(parsed *kong.Context) error {
	if !typed(parsed, "server") {
		return nil
	} else if typed(parsed, "archive") {
		return errors.New("give --archive or --server, not both")
	}
	c.Archive = ""
	return nil
}

func (c *historyCommand) Run(ctx context.Context, a *app) error {
	history, err := c.read(ctx)
	switch {
	case err != nil:
		return err
	case c.JSON:
		return json.NewEncoder(a.stdout).Encode(history)
	}
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	writeHistory(table, history)
	return table.Flush()
}

func (c *historyCommand) read(ctx context.Context) (history api.History, err error) {
	if c.Archive == "" || c.Archive == noArchive {
		client, err := c.Server.client()
		if err != nil {
			return history, err
		}
		defer client.Close()
		err = client.Do(ctx, api.Call{Method: http.MethodGet, Path: "/v1/history"}, &history)
		return history, blame(err)
	}
	kept, err := openArchive(c.Archive)
	if err != nil {
		return history, err
	}
	h, err := kept.History(ctx)
	if err != nil {
		return history, blameArchive(err)
	}
	var behind time.Duration
	if newest := h.Newest(); newest != 0 {
		behind = max(time.Since(archive.Time(newest)), 0)
	}
	return api.DescribeHistory(h, time.Now(), behind), nil
}

func writeHistory(table io.Writer, h api.History) {
	if len(h.Kept) == 0 {
		fmt.Fprintf(table, "The archive of cluster %q keeps no instant yet.\n", h.Cluster)
		return
	}
	const exactly = "2006-01-02T15:04:05.000000Z" // Each can be given back as it is.
	fmt.Fprintln(table, "FROM\tTHROUGH\tKEPT")
	for i, s := range h.Kept {
		if s.Follows == "rewind" {
			fmt.Fprintln(table, "\t\tnothing: a rewind or a restore")
		} else if s.Follows != "" {
			fmt.Fprintf(table, "\t\tnothing: a gap of up to %v\n", s.From.Sub(h.Kept[i-1].Through).Round(time.Second/10))
		}
		kept := "every instant"
		if s.Snapshot {
			kept = "a snapshot"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", s.From.Format(exactly), s.Through.Format(exactly), kept)
	}
	behind := time.Duration(h.BehindSeconds * float64(time.Second)).Round(time.Second / 10)
	fmt.Fprintf(table, "\nThe archive of cluster %q takes %s, and is %v behind.\n",
		h.Cluster, humanize.IBytes(uint64(max(h.Bytes, 0))), behind)
}
