package codec

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/worldmesh/worldmesh/internal/base/suggest"
)

// An Error says where a value is wrong, and why.
type Error struct {
	Offset int64  // in bytes, into the input; 0 when there is no input
	Path   string // such as "Position.X" or "Partners[2]"; empty for the value as a whole
	Cause  string // such as "must be above 0, got -5"

	newer bool
}

// Is reports whether target is [ErrNewer], and that is the cause.
func (e *Error) Is(target error) bool { return e.newer && target == ErrNewer }

func (e *Error) Error() string {
	if e.Path == "" {
		return e.Cause
	}
	return e.Path + ": " + e.Cause
}

// Within returns the error as seen from an enclosing document, in which the value starts at offset and has path.
func (e *Error) Within(offset int64, path string) *Error {
	if path != "" && e.Path != "" && e.Path[0] != '[' {
		path += "."
	}
	return &Error{Offset: e.Offset + offset, Path: path + e.Path, Cause: e.Cause, newer: e.newer}
}

// AsError returns the *Error in err, or makes one whose cause is err's text. err must not be nil.
func AsError(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	return &Error{Cause: err.Error()}
}

func errorAt(offset int, format string, args ...any) error {
	return &Error{Offset: int64(offset), Cause: fmt.Sprintf(format, args...)}
}

// placed gives an offset to an error that was found in a value rather than in the input.
func placed(err error, offset int) error {
	if err == nil {
		return nil
	}
	e := AsError(err)
	return &Error{Offset: int64(offset), Path: e.Path, Cause: e.Cause, newer: e.newer}
}

func underIndex(err error, i int) error { return AsError(err).Within(0, "["+strconv.Itoa(i)+"]") }

func underKey(err error, key string) error {
	odd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-$:", r)
	}
	if key == "" || len(key) > maxQuoted || strings.ContainsFunc(key, odd) {
		key = "[" + quoted(key) + "]"
	}
	return AsError(err).Within(0, strings.Clone(key))
}

// maxQuoted is how many bytes of the input an error repeats.
const maxQuoted = 64

func clipped(s string) string {
	if len(s) <= maxQuoted {
		return s
	}
	n := maxQuoted
	for n > 0 && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:n] + "..."
}

func quoted(s string) string { return strconv.Quote(clipped(s)) }

func duplicateKey(offset int, key string) error {
	return errorAt(offset, "duplicate key %s", quoted(key))
}

// unknownName refuses a name that is not among known, and says what would do.
func unknownName(offset int, what, name string, known []string) error {
	const maxListed = 12
	hint := suggest.Hint(name, known)
	if hint == "" && 0 < len(known) && len(known) <= maxListed {
		hint = " (known: " + strings.Join(known, ", ") + ")"
	}
	return errorAt(offset, "unknown %s %s%s", what, quoted(name), hint)
}
