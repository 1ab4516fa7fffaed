package jsonfile

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Place is a position in a file. Lines and columns start at 1, and columns count characters. A Place with no Line
// stands for the whole file.
type Place struct {
	File         string
	Line, Column int
}

// String returns file:line:column.
func (p Place) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// after returns the place that follows text, which starts at p.
func (p Place) after(text []byte) Place {
	for i, c := range text {
		switch {
		case c == '\n' && i > 0 && text[i-1] == '\r':
		case c == '\n' || c == '\r':
			p.Line, p.Column = p.Line+1, 1
		case utf8.RuneStart(c):
			p.Column++
		}
	}
	return p
}

// Refuse returns an [Error] at p.
func (p Place) Refuse(path, format string, args ...any) *Error {
	return &Error{Place: p, Path: path, Cause: fmt.Sprintf(format, args...)}
}

// Error is bad input: something that the user must mend, as opposed to a failure of the program.
type Error struct {
	Place
	// Path is the chain of keys, such as "Entities[2].Components", or empty.
	Path  string
	Cause string
}

// Error returns "file:line:column: path: cause", always as one line.
func (e *Error) Error() string {
	text := e.String() + ": "
	if e.Path != "" {
		text += fmt.Sprintf("%.300s: ", e.Path)
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return utf8.RuneError
		}
		return r
	}, text+e.Cause)
}

// IsBadInput reports whether err is, or wraps, an [Error]. The command line exits with status 2 for these.
func IsBadInput(err error) bool {
	_, ok := errors.AsType[*Error](err)
	return ok
}

// Unreadable returns the [Error] for a file that the system would not open or read.
func Unreadable(name string, err error) *Error {
	return Place{File: name}.Refuse("", "cannot be read: %v", withoutPath(err))
}

func withoutPath(err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		return inner.Err
	}
	return err
}

// joinPath appends a key or an index, or a chain of them, to a path.
func joinPath(outer, inner string) string {
	if outer == "" || inner == "" || inner[0] == '[' {
		return outer + inner
	}
	return outer + "." + inner
}
