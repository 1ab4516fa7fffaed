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

	"github.com/worldmesh/worldmesh/internal/app/figures"
	"github.com/worldmesh/worldmesh/internal/app/results"
	"github.com/worldmesh/worldmesh/internal/base/tabular"
	"github.com/worldmesh/worldmesh/internal/engine/sample"
	"github.com/worldmesh/worldmesh/internal/export"
	"github.com/worldmesh/worldmesh/internal/node/runner"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

type outputFlags struct {
	Out             string   `placeholder:"FILE" help:"Write an export of the final state."`
	Stats           string   `placeholder:"FILE" help:"Write the game's figures at each tick, as CSV or .parquet."`
	Record          string   `placeholder:"FILE" help:"Write entities over time, as .csv, .parquet or JSON Lines."`
	Every           int64    `default:"1" placeholder:"N" help:"Record every N ticks (default: 1), and where --until ends."`
	Components      []string `default:"Transform" placeholder:"NAME" help:"What to record (default: Transform)."`
	Fields          []string `placeholder:"PATH" help:"The columns of a recorded table, such as Wallet.Coins."`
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
	case f.Fields != nil && f.Record == "":
		return errors.New("--fields needs --record")
	case f.Fields != nil && !f.recordsTable():
		return errors.New("--fields needs a --record that ends in .csv or .parquet; JSON Lines take --components")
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
	return cmp.Or(checkDistinct(files, notExports), results.Check(f.Stats), results.Check(f.Record))
}

// checkDistinct takes pairs of a flag and its file, and refuses any of the first few whose file another has too.
func checkDistinct(files [][2]string, first int) error {
	for i, a := range files[:first] {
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

// recordsTable reports whether the record is a table, rather than JSON Lines.
func (f *outputFlags) recordsTable() bool {
	return results.FormatOf(f.Record) != results.Unnamed || f.Record == standardOutput && f.Fields != nil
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
	app   *app
	world *world.World
	// last is the tick at which the run ends, which is to unless --until holds before.
	from, to, last int64
	// recordsLast is set with --until, since nobody can then choose an --every that includes the last tick.
	recordsLast bool
	progress    *progress
	// files are those that are written as the run goes.
	files  []io.Closer
	stats  func(tick int64, merged []byte) error
	record *recordFile
	// checkpointed is the tick of the last checkpoint, or 0.
	checkpointed int64
}

// open makes sure that every output can be written before the run spends any time, and has the run feed them.
func (f *outputFlags) open(a *app, run *runner.Run, origin results.Origin) (o *runOutput, err error) {
	o = &runOutput{outputFlags: *f, app: a, world: run.World, from: run.From, to: run.To, last: run.To}
	o.progress = newProgress(a, o.to-o.from, "ticks")
	run.Settled, run.Export, run.Exports.Last = o.settled, o.export, o.Out != ""
	o.recordsLast = run.Until != nil
	run.Unobserved = o.Stats == ""
	run.Ending = func(tick int64) { o.last = tick }
	if o.CheckpointEvery > 0 {
		stem := o.Out
		if stem == "" || stem == standardOutput {
			stem = run.World.Spec().Name
		}
		o.Checkpoint = cmp.Or(o.Checkpoint, stem+".checkpoint")
		run.Exports.Every = append(run.Exports.Every, o.CheckpointEvery)
	}
	if results.FormatOf(o.Out) != results.Unnamed {
		a.log.Warn("--out writes an export, in JSON Lines, whatever its name; for a table, use --stats or --record")
	}
	for _, path := range []string{o.Out, o.Checkpoint} {
		if path != "" && err == nil {
			err = checkOutput(path)
		}
	}
	if o.Record != "" && err == nil {
		err = o.openRecord(run, results.EncodeOrigin(origin))
	}
	if o.Stats != "" && err == nil {
		err = o.openStats(results.EncodeOrigin(origin))
	}
	if err != nil {
		o.close()
		return nil, usageError{err}
	}
	return o, nil
}

func (o *runOutput) openStats(origin []byte) error {
	rows := tabular.Table{Columns: slices.Insert(figures.Columns(o.world), 0, results.TickColumn)}
	table, err := o.app.createTable(o.Stats, rows.Columns, origin)
	if err != nil {
		return err
	}
	o.files = append(o.files, table)
	o.stats = func(tick int64, merged []byte) error {
		rows.Reset()
		row := rows.AddRow()
		row.Int(tick)
		figures.Fill(row, o.world, merged)
		return table.Write(&rows)
	}
	return nil
}

func (o *runOutput) openRecord(run *runner.Run, origin []byte) (err error) {
	if !o.recordsTable() {
		if o.record, err = createRecord(o.app, o.Record, o.Components); err == nil {
			o.app.noteOrigin(o.Record, origin)
			o.files, run.Exports.Every = append(o.files, o.record), append(run.Exports.Every, o.Every)
			run.Exports.Last = run.Exports.Last || o.recordsLast
		}
		return err
	}
	flag, paths := "--fields", o.Fields
	if paths == nil {
		flag, paths = "--components", o.Components
	}
	fields, err := sample.Choose(o.world.Game().Components(), paths)
	if err != nil {
		return fmt.Errorf("%s: %w", flag, err)
	}
	record := results.NewRecord(fields)
	table, err := o.app.createTable(o.Record, record.Columns(), origin)
	if err == nil {
		o.files, run.Samples = append(o.files, table), runner.Sampling{Every: o.Every, Fields: paths}
		run.Sample = func(tick int64, taken *tabular.Table) error { return record.Write(table, tick, taken) }
	}
	return err
}

func (o *runOutput) settled(tick int64, merged []byte) error {
	o.progress.reach(tick - o.from)
	if o.stats == nil {
		return nil
	}
	return o.stats(tick, merged)
}

func (o *runOutput) export(tick int64, lines iter.Seq[wire.Line]) error {
	header := export.HeaderOf(o.world, tick)
	if o.record != nil && (tick%o.Every == 0 || o.recordsLast && tick == o.last) {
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
	if o.Out != "" && tick == o.last {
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
	for _, file := range o.files {
		err = errors.Join(err, file.Close())
	}
	o.files = nil
	return err
}
