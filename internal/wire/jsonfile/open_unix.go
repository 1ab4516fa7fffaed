//go:build unix

package jsonfile

import (
	"os"
	"syscall"
)

// openAtOnce opens a file for reading, and does not wait for ever if it is a pipe that nobody writes to.
func openAtOnce(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	// Reads must wait, though. On macOS, Go does not poll a named pipe, and would fail as soon as it ran dry.
	if err := syscall.SetNonblock(int(file.Fd()), false); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}
