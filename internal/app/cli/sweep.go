package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"runtime"
	"time"

	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/app/results"
	"github.com/worldmesh/worldmesh/internal/app/sweep"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/world"
)

const maxSweepWorkers = 1024

type sweepCommand struct {
	World string `arg:"" help:"The world file."`
	Ticks int64  `required:"" placeholder:"N" help:"How many ticks each run has."`
	Until string `placeholder:"EXPR" help:"Stop a run once this holds, such as 'I.Count == 0'."`

	Vary         []string `sep:"none" placeholder:"PLUGIN.KEY=VALUES" help:"Try a,b,c or from:to:step. Repeatable."`
	Seeds        string   `placeholder:"A..B" help:"Run each combination with these seeds (default: the file's)."`
	Set          []string `sep:"none" placeholder:"PLUGIN.KEY=VALUE" help:"Override a setting in all runs. Repeatable."`
	RegionChunks *int     `placeholder:"R" help:"Width of a region in chunks, in place of the file's."`

	Out   string `group:"Output" placeholder:"FILE" help:"The table, with a row for each run: CSV, or .parquet."`
	Stats string `group:"Output" placeholder:"FILE" help:"A second table, with the figures at each tick of each run."`
	Every *int64 `group:"Output" placeholder:"N" help:"Keep only every Nth tick in it, and the last."`
	JSON  bool   `group:"Output" name:"json" help:"Print the summary as one JSON object."`

	Workers     int           `group:"Machines" placeholder:"K" help:"Runs at once (default: one for each core)."`
	NATS        string        `group:"Machines" name:"nats" placeholder:"URL" help:"Share the runs with other processes."`
	JoinTimeout time.Duration `group:"Machines" default:"5m" help:"How long to wait for NATS."`
}

func (*sweepCommand) Help() string {
	return `Started again after an interruption, it does only the runs that are missing. Any row can be repeated ` +
		`alone, by run with --seed and --set.

Examples:

	worldmesh sweep meadow.json --ticks 300 --vary flock.Cohesion=0:0.1:0.02 --seeds 1..50 --out flocks.csv
	worldmesh sweep market.json --ticks 9000 --until 'Coins.Max > 50' --seeds 1..1000 --out ends.parquet`
}

// Validate is called by the parser.
func (c *sweepCommand) Validate() error {
	switch {
	case c.Ticks < 0 || c.Ticks > maxTick:
		return fmt.Errorf("--ticks must be from 0 to %d, got %d", int64(maxTick), c.Ticks)
	case c.RegionChunks != nil && (*c.RegionChunks < 1 || *c.RegionChunks > world.MaxRegionChunks):
		return fmt.Errorf("--region-chunks must be from 1 to %d, got %d", world.MaxRegionChunks, *c.RegionChunks)
	case c.Workers < 0 || c.Workers > maxSweepWorkers:
		return fmt.Errorf("--workers must be from 1 to %d, got %d", maxSweepWorkers, c.Workers)
	case c.JoinTimeout <= 0:
		return fmt.Errorf("--join-timeout must be above 0, got %v", c.JoinTimeout)
	case c.Every != nil && *c.Every < 1:
		return fmt.Errorf("--every must be at least 1, got %d", *c.Every)
	case c.Every != nil && c.Stats == "" && c.NATS == "": // With --nats, another process may write them.
		return errors.New("--every needs --stats")
	case c.Out == "" && c.NATS == "":
		return errors.New("missing flags: --out=FILE")
	}
	files := [][2]string{{"the world file", c.World}, {"--out", c.Out}, {"--stats", c.Stats}}
	return cmp.Or(checkDistinct(files, 2), results.Check(c.Out), results.Check(c.Stats))
}

func (c *sweepCommand) Run(ctx context.Context, a *app) error {
	began := time.Now()
	defer tuneCollector()()
	engine.OnWarning(a.game, func(warning string) { a.log.Warn(warning) })
	s, err := sweep.New(c.config(a))
	if err != nil {
		return err
	}
	progress := newProgress(a, s.Runs(), "runs")
	s.Progress = progress.reach
	summary, err := c.carryOut(ctx, a, s)
	if progress.clear(); err != nil && ctx.Err() != nil && c.Out != standardOutput {
		return fmt.Errorf("%w: give the same command again to do the runs that are missing", context.Cause(ctx))
	} else if err != nil {
		return err
	}
	if err := c.summarize(a, summary, time.Since(began)); err != nil || summary.Failed == 0 {
		return err
	}
	return fmt.Errorf("%d of %s failed: the table's Error column says why", summary.Failed,
		counted(summary.Runs, "run", "runs"))
}

func (c *sweepCommand) config(a *app) sweep.Config {
	config := sweep.Config{
		Game: a.game, File: c.World, Set: c.Set, Vary: c.Vary, Seeds: c.Seeds, Until: c.Until, Ticks: c.Ticks,
		Workers: cmp.Or(c.Workers, runtime.GOMAXPROCS(0)), Log: a.log,
	}
	if c.RegionChunks != nil {
		config.RegionChunks = *c.RegionChunks
	}
	if c.Every != nil {
		config.Every = *c.Every
	} else if c.Stats != "" {
		config.Every = 1
	}
	return config
}

func (c *sweepCommand) carryOut(ctx context.Context, a *app, s *sweep.Sweep) (sweep.Summary, error) {
	tables := sweep.Tables{Out: c.Out, Stats: c.Stats, Stdout: a.stdout}
	if c.NATS == "" {
		return s.Run(ctx, tables)
	}
	joining, cancel := context.WithTimeoutCause(ctx, c.JoinTimeout,
		fmt.Errorf("gave up after --join-timeout %v", c.JoinTimeout))
	defer cancel()
	conn, err := cluster.ConnectNATS(joining, c.NATS, a.log)
	if err != nil {
		return sweep.Summary{}, err
	}
	defer conn.Close()
	return s.Share(ctx, conn, tables)
}

func (c *sweepCommand) summarize(a *app, summary sweep.Summary, took time.Duration) error {
	to := a.stdout
	if c.Out == standardOutput || c.Stats == standardOutput {
		to = a.stderr
	}
	if c.JSON {
		return json.NewEncoder(to).Encode(struct {
			sweep.Summary
			Seconds float64
		}{summary, math.Round(took.Seconds()*1000) / 1000})
	}
	_, err := fmt.Fprintf(to, "%s: %d done now by this process, %d failed, %.2f s\n",
		counted(summary.Runs, "run", "runs"), summary.Ran, summary.Failed, took.Seconds())
	return err
}
