package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/alecthomas/kong"

	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/app/verify"
)

// maxProblemsShown bounds the list that is meant for people. --json has them all.
const maxProblemsShown = 100

type verifyCommand struct {
	Storage storageFlags `embed:""`
	Archive string       `placeholder:"URL" help:"Check an archive, which may be in use, in place of storage."`
	JSON    bool         `name:"json" help:"Print the report as one JSON object."`
}

func (*verifyCommand) Help() string {
	return `Reads every stored region and changes nothing. The exit status is 1 if there is any problem.

Examples:

	worldmesh verify --data ./worldmesh-data
	worldmesh verify --redis redis://127.0.0.1:6379
	worldmesh verify --archive s3://backups/meadow`
}

func (c *verifyCommand) Run(ctx context.Context, a *app) error {
	if c.checksArchive() {
		return c.verifyArchive(ctx, a)
	}
	storage, err := c.open(ctx, a)
	if errors.Is(err, cluster.ErrNoStore) || errors.Is(err, cluster.ErrRedisURL) {
		return usageError{err}
	} else if err != nil {
		return err
	}
	defer storage.Close()
	report, err := verify.Storage(ctx, storage, a.game)
	if err != nil {
		return err
	}
	if err = c.print(a, report); err == nil && len(report.Problems) > 0 {
		err = errors.New("the storage has " + counted(int64(len(report.Problems)), "problem", "problems"))
	}
	return err
}

// AfterApply is called by the parser. Variables may name both an archive and storage, for the sake of serve, so a flag
// decides between them.
func (c *verifyCommand) AfterApply(parsed *kong.Context) error {
	switch archive, storage := typed(parsed, "archive"), typed(parsed, "data", "redis", "redis-file"); {
	case archive && storage:
		return errors.New("give --archive or storage, not both: check one thing at a time")
	case archive:
		c.Storage = storageFlags{Cluster: c.Storage.Cluster}
	case storage:
		c.Archive = ""
	}
	return nil
}

func (c *verifyCommand) checksArchive() bool {
	s := &c.Storage
	return c.Archive != "" && c.Archive != noArchive && s.Data+s.Redis+s.RedisFile == ""
}

func (c *verifyCommand) verifyArchive(ctx context.Context, a *app) error {
	kept, err := openArchive(c.Archive)
	if err != nil {
		return err
	}
	report, err := verify.Archive(ctx, kept)
	if err != nil {
		return blameArchive(err)
	}
	if err = c.print(a, report); err == nil && len(report.Problems) > 0 {
		err = errors.New("the archive has " + counted(int64(len(report.Problems)), "problem", "problems"))
	}
	return err
}

func (c *verifyCommand) open(ctx context.Context, a *app) (cluster.StorageReader, error) {
	data, redis, err := c.Storage.resolve()
	switch {
	case err != nil:
		return nil, err
	case redis == "":
		return cluster.InspectFile(data)
	}
	return cluster.InspectRedis(ctx, redis, cluster.RedisOptions{Cluster: c.Storage.Cluster, Log: a.log})
}

func (c *verifyCommand) print(a *app, r verify.Report) error {
	if c.JSON {
		return json.NewEncoder(a.stdout).Encode(r)
	}
	for i, problem := range r.Problems {
		if i == maxProblemsShown {
			fmt.Fprintf(a.stdout, "and %d more: --json lists them all\n", len(r.Problems)-i)
			break
		}
		fmt.Fprintln(a.stdout, cell(problem))
	}
	if r.Newest != nil {
		fmt.Fprintf(a.stdout, "%s; at %s, ", counted(r.Objects, "object", "objects"), r.Newest.Format(time.RFC3339))
	}
	_, err := fmt.Fprintf(a.stdout, "%s, %s, %s, %s, %s on the way: %s\n",
		counted(r.Worlds, "world", "worlds"), counted(r.Regions, "region", "regions"),
		counted(r.Entities, "entity", "entities"), counted(r.Players, "offline player", "offline players"),
		counted(r.Pending, "parcel", "parcels"), counted(int64(len(r.Problems)), "problem", "problems"))
	return err
}
