package codec

import (
	"errors"
	"fmt"
	"math"
)

// ErrNewer is matched by the error for data whose [Version] is above what its codec reads.
var ErrNewer = errors.New("the data is from a newer build")

// DecodeCurrent is [Codec.DecodeBinary] for a value that is going to be used or changed. It fails with [ErrNewer] if
// any part of the value has a Version above its codec's, since this build would mistake the meaning of its fields.
func (c Codec[T]) DecodeCurrent(src []byte, v *T) (kept Unknown, err error) {
	return c.decodeBinary(src, v, true)
}

// Downgrade lets a build that rolls a change back read the data of Version from, which is above its own. Declare that
// version's fields with [Part.Since]: they are read for the downgrade to use, and never written. Downgrades run from
// the data's version down, before any [AfterDecode] step and before the validators.
func Downgrade[T any](from int, downgrade func(*T)) Part[T] {
	switch {
	case downgrade == nil:
		return Part[T]{err: errors.New("a Downgrade has a nil function")}
	case from < 1 || from > math.MaxInt32:
		return Part[T]{err: fmt.Errorf("a Downgrade must be from a version from 1 to %d, got %d", math.MaxInt32, from)}
	}
	return Part[T]{downgrade: &downgradeStep{from, func(p addr) { downgrade(as[T](p)) }}}
}

// A downgradeStep runs on values decoded from its version, or a later one.
type downgradeStep struct {
	from int
	run  func(addr)
}

// newest returns the highest version that the record can read.
func (rec *record) newest() int {
	if len(rec.downgrades) > 0 {
		return rec.downgrades[0].from
	}
	return rec.version
}

func (rec *record) errNewer(offset, version int) error {
	cause := fmt.Sprintf("is %d, and this build reads up to %d", version, rec.newest())
	return &Error{Offset: int64(offset), Cause: cause, newer: true}
}

// versionStart is how the binary form of a record with a Version starts.
var versionStart = append(binaryForm.key([]byte{tagObject}, versionKey), tagInt32)
