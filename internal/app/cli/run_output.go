package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"

	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/export"
	"github.com/worldmesh/worldmesh/internal/node/runner"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

type outputFlags struct {
	Out             string   `placeholder:"FILE" help:"Write an export of the final state."`
	Stats           string   `placeholder:"FILE" help:"Write the game's figures at each tick, as CSV."`
	Record          string   `placeholder:"FILE" help:"Write chosen components over time, as JSON Lines."`
	Every           int64    `default:"1" placeholder:"N" help:"Record every N ticks (default: 1)."`
	Components      []string `default:"Transform" placeholder:"NAME" help:"What to record (default: Transform)."`
	CheckpointEvery int64    `placeholder:"N" help:"Write an export every N ticks, for --resume."`
	Checkpoint      string   `placeholder:"FILE" help:"Their file (default: --out or the world's name, + .checkpoint)."`
}

// check refuses flags that make no sense, and outputs that would overwrite an input or each other.
func (f *outputFlags) check(worldFile, resumed string) error {
	switch {
	case f.Every < 1:
		return fmt.Errorf("--every must be at least 1, got %d", f.Every)
	case f.Every != 1 && f.Record == "":
		return errors.New("--every needs --record")
	case f.CheckpointEvery < 0:
		return fmt.Errorf("--checkpoint-every must be at least 1, got %d", f.CheckpointEvery)
	case f.Checkpoint != "" && f.CheckpointEvery == 0:
		return errors.New("--checkpoint needs --checkpoint-every")
	case f.Checkpoint == standardOutput:
		return errors.New("--checkpoint must be a file")
	}
	files := [][2]string{
		{"the world file", worldFile}, {"--stats", f.Stats}, {"--record", f.Record},
		{"--resume", resumed}, {"--out", f.Out}, {"--checkpoint", f.Checkpoint},
	}
	const notExports = 3 // One export may replace another, since that is atomic.
	for i, a := range files[:notExports] {
		for _, b := range files[i+1:] {
			if a[1] == standardOutput && b[1] == standardOutput {
				return fmt.Errorf("%s and %s cannot both be standard output", a[0], b[0])
			}
			if a[1] != "" && b[1] != "" && sameFile(a[1], b[1]) {
				return fmt.Errorf("%s and %s are the same file, %s", a[0], b[0], a[1])
			}
		}
	}
	return nil
}

// takeStandardOutput reports whether one of the outputs goes there.
func (f *outputFlags) takeStandardOutput() bool {
	return slices.Contains([]string{f.Out, f.Stats, f.Record}, standardOutput)
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA == nil && errB == nil {
		return os.SameFile(infoA, infoB) && infoA.Mode().IsRegular()
	}
	a, _ = filepath.Abs(a)
	b, _ = filepath.Abs(b)
	return a == b
}

// runOutput is everything that watches a run.
type runOutput struct {
	outputFlags
	app      *app
	world    *world.World
	from, to int64
	progress *progress
	stats    *statsFile
	record   *recordFile
	// checkpointed is the tick of the last checkpoint, or 0.
	checkpointed int64
}

// open makes sure that every output can be written before the run spends any time, and has the run feed them.
func (f *outputFlags) open(a *app, run *runner.Run) (o *runOutput, err error) {
	o = &runOutput{outputFlags: *f, app: a, world: run.World, from: run.From, to: run.To}
	o.progress = newProgress(a, o.to-o.from)
	run.Settled, run.Export, run.Exports.Last = o.settled, o.export, o.Out != ""
	if o.CheckpointEvery > 0 {
		stem := o.Out
		if stem == "" || stem == standardOutput {
			stem = run.World.Spec().Name
		}
		o.Checkpoint = cmp.Or(o.Checkpoint, stem+".checkpoint")
		run.Exports.Every = append(run.Exports.Every, o.CheckpointEvery)
	}
	for _, path := range []string{o.Out, o.Checkpoint} {
		if path != "" && err == nil {
			err = checkOutput(path)
		}
	}
	if o.Stats != "" && err == nil {
		o.stats, err = createStats(a, o.Stats)
	}
	if o.Record != "" && err == nil {
		o.record, err = createRecord(a, o.Record, o.Components)
		run.Exports.Every = append(run.Exports.Every, o.Every)
	}
	if err != nil {
		o.close()
		return nil, usageError{err}
	}
	return o, nil
}

func (o *runOutput) settled(tick int64, figures []byte) error {
	o.progress.reach(tick - o.from)
	if o.stats == nil {
		return nil
	}
	return o.stats.write(tick, engine.Summaries(o.world, figures))
}

func (o *runOutput) export(tick int64, lines iter.Seq[wire.Line]) error {
	header := export.HeaderOf(o.world, tick)
	if o.record != nil && tick%o.Every == 0 {
		if err := o.record.write(tick, lines); err != nil {
			return err
		}
	}
	if o.CheckpointEvery > 0 && tick%o.CheckpointEvery == 0 && tick > o.from {
		if err := export.WriteFile(o.Checkpoint, header, lines); err != nil {
			return err
		}
		o.checkpointed = tick
	}
	if o.Out != "" && tick == o.to {
		return o.app.writeOutput(o.Out, func(to io.Writer) error { return export.Write(to, header, lines) })
	}
	return nil
}

// finish closes the files, and adds to a run's failure how to go on from its last checkpoint.
func (o *runOutput) finish(failure error) error {
	if failure != nil && o.checkpointed > 0 {
		failure = fmt.Errorf("%w\ntick %d was saved: go on with --resume %s --ticks %d",
			failure, o.checkpointed, o.Checkpoint, o.to-o.checkpointed)
	}
	return cmp.Or(failure, o.closeFiles())
}

func (o *runOutput) close() { _ = o.closeFiles() }

func (o *runOutput) closeFiles() (err error) {
	o.progress.clear()
	if o.stats != nil {
		err, o.stats = o.stats.close(), nil
	}
	if o.record != nil {
		err, o.record = errors.Join(err, o.record.close()), nil
	}
	return err
}
