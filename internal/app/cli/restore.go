package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/worldmesh/worldmesh/actors"
	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/app/fleet"
	"github.com/worldmesh/worldmesh/internal/node/archive"
)

type restoreCommand struct {
	Archive string       `required:"" placeholder:"URL" help:"file:///PATH or s3://BUCKET/PREFIX."`
	To      instant      `placeholder:"WHEN" help:"An RFC 3339 time, or how long ago (default: the newest instant)."`
	Storage storageFlags `embed:""`
}

func (*restoreCommand) Help() string {
	return `The storage may be of the other kind than the one that was archived. The archive is not changed. If a ` +
		`restore is interrupted, run it again.

Examples:

	worldmesh restore --archive s3://backups/meadow --redis redis://127.0.0.1:6379
	worldmesh restore --archive file:///var/lib/meadow/archive --to 10m --data ./staging`
}

func (c *restoreCommand) Run(ctx context.Context, a *app) error {
	kept, err := openArchive(c.Archive)
	if err != nil {
		return err
	}
	config := fleet.Config{Node: actors.Config{Cluster: c.Storage.Cluster, Game: a.game, Log: a.log}}
	if config.Data, config.Redis, err = c.Storage.resolve(); err != nil {
		return err
	}
	at := uint64(archive.Latest)
	if c.To.given {
		at = archive.Stamp(c.To.at(time.Now()))
	}
	at, summary, err := fleet.Restore(ctx, config, kept, at)
	if errors.Is(err, fleet.ErrNotEmpty) || errors.Is(err, cluster.ErrRedisURL) {
		return usageError{err}
	} else if err != nil {
		return blameArchive(err)
	}
	fmt.Fprintf(a.stdout, "Restored the cluster as it was at %s:\n\n", archive.Format(at))
	writeSummary(a.stdout, summary)
	return nil
}
