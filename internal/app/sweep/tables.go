package sweep

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/worldmesh/worldmesh/internal/app/figures"
	"github.com/worldmesh/worldmesh/internal/app/results"
	"github.com/worldmesh/worldmesh/internal/base/tabular"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/internal/wire/jsonfile"
)

// Tables says where a sweep's tables go. Either may be empty, for nowhere, or "-", for Stdout.
type Tables struct {
	// Out has a row for each run, and Stats one for each tick of each run whose figures are kept.
	Out, Stats string
	Stdout     io.Writer
}

// isFile reports whether a table's name is that of a regular file, or will be.
func isFile(path string) bool {
	info, err := os.Stat(path)
	return path != "" && path != "-" && (err != nil || info.Mode().IsRegular())
}

// journal returns the name of the file in which outcomes wait, or "" if there is no place for one that lasts.
func (t Tables) journal() string {
	if !isFile(t.Out) {
		return ""
	}
	return t.Out + ".partial"
}

// written reports whether this sweep's tables are all there already. It refuses any name that it must not, or cannot,
// write to.
func (s *Sweep) written(to Tables) (all bool, err error) {
	all, failed := to.Out != "", int64(0)
	for _, path := range slices.DeleteFunc([]string{to.Out, to.Stats}, func(path string) bool { return path == "" }) {
		if path != "-" {
			if err := jsonfile.CheckWritable(path); err != nil {
				return false, err
			}
		}
		if info, err := os.Stat(path); err != nil || !isFile(path) || info.Size() == 0 {
			all = false
			continue
		}
		encoded, _ := results.ReadOrigin(path)
		theirs, err := s.origin.claim(path, encoded)
		if err != nil {
			return false, err
		}
		failed = theirs.Failed
	}
	if all {
		s.summary.Failed = failed
	}
	return all, nil
}

// write writes each table, all at once or not at all.
func (s *Sweep) write(ctx context.Context, outcomes store, to Tables) error {
	if _, err := s.written(to); err != nil { // The runs may have taken days.
		return err
	}
	s.origin.Failed = s.summary.Failed
	w := tableWriter{Sweep: s, outcomes: outcomes, stdout: to.Stdout}
	identity, measures := append(s.grid.columns(), results.TickColumn), figures.Columns(s.first)
	if err := w.write(ctx, to.Stats, slices.Concat(identity, measures), w.addTicks); err != nil {
		return err
	}
	text := func(name string) []tabular.Column { return []tabular.Column{{Name: name, Kind: tabular.Text}} }
	return w.write(ctx, to.Out, slices.Concat(identity, text("Hash"), measures, text("Error")), w.addOutcome)
}

// tableWriter turns what a store holds into rows.
type tableWriter struct {
	*Sweep
	outcomes store
	stdout   io.Writer
	rows     tabular.Table
	table    tabular.Writer
}

// write writes the table whose rows add gives for each run.
func (w *tableWriter) write(
	ctx context.Context, path string, columns []tabular.Column, add func(context.Context, int, outcome) error,
) error {
	origin := results.EncodeOrigin(w.origin)
	content := func(to io.Writer) error {
		w.rows = tabular.Table{Columns: columns}
		w.table = results.NewWriter(to, results.FormatOf(path), columns, origin)
		for run := range w.grid.runs() {
			value, err := w.get(ctx, key{run, 0})
			if err != nil {
				return err
			}
			o, err := decodeOutcome(value)
			if err != nil {
				return err
			}
			if err := add(ctx, run, o); err != nil {
				return err
			}
		}
		return w.table.Close()
	}
	switch path {
	case "":
		return nil
	case "-":
		return content(w.stdout)
	}
	// The origin goes first, since a table without one would be taken for a stranger's.
	if err := results.WriteOrigin(path, origin); err != nil {
		return err
	}
	return jsonfile.WriteFile(path, content)
}

func (w *tableWriter) get(ctx context.Context, at key) ([]byte, error) {
	value, err := w.outcomes.get(ctx, at)
	if err == nil && value == nil {
		err = fmt.Errorf("what run %d gave has been removed from where it was kept", at.run+1)
	}
	return value, cmp.Or(context.Cause(ctx), err)
}

func (w *tableWriter) addOutcome(_ context.Context, run int, o outcome) error {
	row := w.addRow(run, o.tick)
	if o.failure == "" {
		row.Text(o.hash)
		figures.Fill(row, w.first, o.figures)
	} else {
		row.Skip(1 + len(figures.Columns(w.first)))
		row.Text(o.failure)
	}
	return w.flush()
}

func (w *tableWriter) addTicks(ctx context.Context, run int, o outcome) error {
	for page := range o.pages {
		value, err := w.get(ctx, key{run, 1 + page})
		r := wire.Reader{Rest: value}
		for len(r.Rest) > 0 {
			figures.Fill(w.addRow(run, r.Int()), w.first, r.Bytes())
		}
		if err := cmp.Or(err, r.Err, w.flush()); err != nil {
			return err
		}
	}
	return nil
}

func (w *tableWriter) addRow(run int, tick int64) *tabular.Row {
	row := w.rows.AddRow()
	w.grid.fill(row, run)
	row.Int(tick)
	return row
}

func (w *tableWriter) flush() error {
	defer w.rows.Reset()
	return w.table.Write(&w.rows)
}
