package codec

import (
	"bytes"
	"fmt"
	"path"
	"reflect"
	"runtime"
	"strings"
)

// Codecs call the game's code: upgrades, validators, and the functions given to Convert and ObjectMap. A panic there
// is a fault of one value, and never leaves this package. Decoding and validating return it as an error. Encoding
// cannot fail, so it writes a note in the value's place.

// recoverAsError is deferred around code that may call the game's.
func recoverAsError(err *error) {
	if cause := recover(); cause != nil {
		*err = &Error{Cause: describePanic(cause)}
	}
}

// describePanic must be called while the panic's stack still stands.
func describePanic(cause any) string {
	var callers [32]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(1, callers[:])])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if pkg, _, _ := strings.Cut(path.Base(frame.Function), "."); pkg != "runtime" && pkg != "codec" {
			return fmt.Sprintf("its codec panicked at %s:%d: %v", path.Base(frame.File), frame.Line, cause)
		}
	}
	return fmt.Sprintf("its codec panicked: %v", cause)
}

// unencodedKey is the one key of the note. Its value is the panic, and then the Go value as text.
const unencodedKey = "$unencoded"

// unencodedStart is how the note starts in each form.
var unencodedStart = [2][]byte{
	binaryForm: binaryForm.key(binaryForm.open(nil, kindObject), unencodedKey),
	jsonForm:   jsonForm.key(jsonForm.open(nil, kindObject), unencodedKey),
}

// recoverAsNote is deferred around the encoding of the value at p, which was to follow dst.
func recoverAsNote(out *[]byte, dst []byte, f form, t reflect.Type, p addr) {
	if cause := recover(); cause != nil {
		note := fmt.Sprintf("%s; the value was %#v", describePanic(cause), valueAt(t, p))
		*out = f.close(f.text(append(dst, unencodedStart[f]...), note), kindObject)
	}
}

// refuseNote fails if the next value is such a note, which would otherwise pass for an object with an unknown key.
func (r *reader) refuseNote() error {
	if !bytes.HasPrefix(r.src[r.pos:], unencodedStart[r.form]) {
		return nil
	}
	ahead, _ := r.find(unencodedKey)
	note, _ := ahead.text()
	return r.errorf("could not be encoded: %.300s", note)
}
