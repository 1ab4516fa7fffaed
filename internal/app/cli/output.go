package cli

import (
	"io"
	"os"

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
