//go:build !unix

package jsonfile

import "os"

func openAtOnce(path string) (*os.File, error) { return os.Open(path) }
