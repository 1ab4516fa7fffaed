package cli

import (
	"errors"
	"io"
	"os"

	"github.com/worldmesh/worldmesh/internal/app/results"
	"github.com/worldmesh/worldmesh/internal/base/tabular"
	"github.com/worldmesh/worldmesh/internal/wire/jsonfile"
)

// standardOutput is the name that a flag gives it.
const standardOutput = "-"

// checkOutput refuses a path that writeOutput could not write.
func checkOutput(path string) error {
	if path == standardOutput {
		return nil
	}
	return jsonfile.CheckWritable(path)
}

// writeOutput writes a file that never holds a part of its content, or else standard output.
func (a *app) writeOutput(path string, write func(io.Writer) error) error {
	if path == standardOutput {
		return write(a.stdout)
	}
	return jsonfile.WriteFile(path, write)
}

// createOutput opens an output that is written bit by bit.
func (a *app) createOutput(path string) (io.WriteCloser, error) {
	if path == standardOutput {
		return leftOpen{a.stdout}, nil
	}
	return os.Create(path)
}

type leftOpen struct{ io.Writer }

func (leftOpen) Close() error { return nil }

// createTable is createOutput for a table, in the format that its name asks for.
func (a *app) createTable(path string, columns []tabular.Column, origin []byte) (tabular.Writer, error) {
	file, err := a.createOutput(path)
	if err != nil {
		return nil, err
	}
	a.noteOrigin(path, origin)
	return tableFile{results.NewWriter(file, results.FormatOf(path), columns, origin), file}, nil
}

type tableFile struct {
	tabular.Writer
	file io.Closer
}

func (t tableFile) Close() error { return errors.Join(t.Writer.Close(), t.file.Close()) }

// noteOrigin only warns of a failure, since a user who may write a file need not be allowed to make one beside it.
func (a *app) noteOrigin(path string, origin []byte) {
	if path == standardOutput {
		return
	}
	if err := results.WriteOrigin(path, origin); err != nil {
		a.log.Warn("the build, seed and settings of "+path+" are not recorded", "cause", err)
	}
}
