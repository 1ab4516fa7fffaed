package jsonfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// explain turns an error of the decoder into one for people.
func (r *Reader) explain(err error) *Error {
	w := &r.window
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case errors.Is(err, io.EOF):
		return Place{File: w.place.File}.Refuse("", "the file is empty")
	case errors.Is(err, errValueTooLarge):
		return w.place.Refuse(currentPath(r.decoder), "%v", w.tooLarge())
	case errors.Is(err, errTooDeep), errors.Is(err, errOpenComment):
		w.advance(w.fed)
		return w.place.Refuse(currentPath(r.decoder), "%v", w.err)
	case !ok:
		return Unreadable(w.place.File, w.err)
	}
	pointer := r.locate(syntax)
	path := pointerPath(pointer)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		w.advance(w.fed)
		return w.place.Refuse(path, "the file ends too soon: it is truncated, or a bracket or quote is not closed")
	}
	w.advance(syntax.ByteOffset)
	if errors.Is(err, jsontext.ErrDuplicateName) {
		return w.place.Refuse(path, "duplicate key %.80q", pointer.LastToken())
	}
	return w.place.Refuse(path, "%s", diagnose(w.written, syntax.Err))
}

// locate returns the pointer to a syntax error. The decoder's own is good only as far as the value that it was reading:
// it takes the keys within from a buffer whose contents it may have moved since. So that value is read again, from a
// buffer that stays still.
func (r *Reader) locate(syntax *jsontext.SyntacticError) jsontext.Pointer {
	tokens, depth := slices.Collect(syntax.JSONPointer.Tokens()), r.decoder.StackDepth()
	if len(tokens) <= depth {
		return syntax.JSONPointer
	}
	var pointer jsontext.Pointer
	for _, token := range tokens[:depth] {
		pointer = pointer.AppendToken(token)
	}
	value := bytes.TrimLeft(r.decoder.UnreadBuffer(), " \t\r\n:,")
	_, err := jsontext.NewDecoder(bytes.NewBuffer(value)).ReadValue()
	if within, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		pointer += within.JSONPointer
	}
	return pointer
}

// mistakes are recognized by the text at which the decoder stopped.
var mistakes = []struct {
	starts []string
	advice string
}{
	{[]string{"NaN", "Infinity", "nan", "inf"}, "numbers must be finite"},
	{[]string{"'", "“", "”", "‘", "’"}, `text goes between straight double quotes (")`},
	{[]string{"True", "False", "None", "TRUE", "FALSE", "NULL"}, "write true, false or null, in lower case"},
	{[]string{"```"}, "remove the Markdown code fence"},
	{[]string{"#"}, "a comment starts with //"},
	{[]string{`\`}, `write a backslash as \\, or use / in a path`},
	{[]string{"\u00a0"}, "replace this non-breaking space with a plain one"},
	{[]string{"\x1f\x8b", "PK\x03\x04"}, "the file is compressed: unpack it first"},
}

func diagnose(text []byte, err error) string {
	if r, size := utf8.DecodeRune(text); r == utf8.RuneError && size == 1 {
		return fmt.Sprintf("byte 0x%02X is not UTF-8: the file is damaged, or in an encoding such as Windows-1252; "+
			"save it as UTF-8", text[0])
	}
	for _, mistake := range mistakes {
		for _, start := range mistake.starts {
			if bytes.HasPrefix(text, []byte(start)) {
				return fmt.Sprintf("%v: %s", err, mistake.advice)
			}
		}
	}
	return err.Error()
}

// currentPath returns the path of the key or value that the decoder read last.
func currentPath(d *jsontext.Decoder) string { return pointerPath(d.StackPointer()) }

// pointerPath writes /Entities/2/UUID as Entities[2].UUID.
func pointerPath(pointer jsontext.Pointer) (path string) {
	for token := range pointer.Tokens() {
		if _, err := strconv.ParseUint(token, 10, 64); err == nil {
			token = "[" + token + "]"
		}
		path = joinPath(path, token)
	}
	return path
}
