package jsonfile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf16"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"

	"github.com/worldmesh/worldmesh/codec"
)

// readAll streams a document with a list under "List", and returns its values in compact form.
func readAll(src io.Reader) (string, error) {
	var all []string
	r := NewReader("f.json", src)
	note := func(v Value) error {
		compact, err := jsontext.AppendFormat(nil, v.JSON)
		all = append(all, string(compact))
		return err
	}
	err := r.Document([]string{"Name", "List"}, func(key string) error {
		all = append(all, key)
		if key == "List" {
			return r.List(note)
		}
		v, err := r.Value()
		if err != nil {
			return err
		}
		return note(v)
	})
	return strings.Join(all, " "), err
}

func encoded(text string, size int, order binary.ByteOrder) string {
	var units any = []rune(text)
	if size == 2 {
		units = utf16.Encode([]rune(text))
	}
	b, _ := binary.Append(nil, order, units)
	return string(b)
}

func encodings(text string) map[string]string {
	forms := map[string]string{}
	for _, mark := range []string{"", "\ufeff"} {
		forms[fmt.Sprintf("UTF-8 %q", mark)] = mark + text
		for _, size := range []int{2, 4} {
			for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
				forms[fmt.Sprintf("UTF-%d %v %q", 8*size, order, mark)] = encoded(mark+text, size, order)
			}
		}
	}
	return forms
}

func TestSavedFormsReadAlike(t *testing.T) {
	const want = `Name "ñ 🦊 // \" ,] /*" List 1.50 {"a":[2]}`
	for _, text := range []string{
		`{"Name": "ñ 🦊 // \" ,] /*", "List": [1.50, {"a": [2]}]}`,
		"{\r\n\t\"name\": \"ñ 🦊 // \\\" ,] /*\",\r\n\t\"LIST\": [1.50, {\"a\": [2,],},\r\n],\r\n}\r\n",
		"// top\r{\"Name\"/**/: \"\\u00f1 🦊 // \\\" ,] /*\", /* ** \" */ \"List\": [1.50, {\"a\": [2, // ]\n]}]} // end",
	} {
		for name, form := range encodings(text) {
			for _, src := range []io.Reader{strings.NewReader(form), iotest.OneByteReader(strings.NewReader(form))} {
				if got, err := readAll(src); err != nil || got != want {
					t.Errorf("%q in %s: got %s, %v", text, name, got, err)
				}
			}
		}
	}
}

func TestRefusalsNameThePlaceAndTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                             "f.json: the file is empty",
		"\ufeff \n// nothing\n":        "f.json: the file is empty",
		"[1]":                          "f.json:1:1: must be an object, got a list",
		"{\n\"List\": 3}":              "f.json:2:9: List: must be a list, got a number",
		"{\"List\": [1,\n {\"a\": \"b": "f.json:2:10: List[1].a: the file ends too soon",
		`{"Name": 1,`:                  "f.json:1:12: the file ends too soon",
		`{"Name": 1} /* `:              "f.json:1:16: the file ends inside a comment",
		`{"Name": 1} {}`:               "f.json:1:13: more follows",
		`{"Name": 1} x`:                "f.json:1:13: invalid character 'x'",
		`{"Name": 1},`:                 "f.json:1:12: invalid character ','",
		`{"Name": 1} /`:                "f.json:1:13: invalid character '/'",
		`{"List": [,]}`:                "f.json:1:11: List",
		`{"List": [1,,]}`:              "f.json:1:13: List",
		`{"Name": 1, "Name": 2}`:       `f.json:1:13: Name: duplicate key "Name"`,
		`{"Name": 1, "name": 2}`:       `f.json:1:13: name: duplicate key "Name"`,
		"{\"List\": [{\"é\": 1,\r\n \"é\": 2}]}":   `f.json:2:2: List[0].é: duplicate key "é"`,
		"{/* é\ré */ \"Name\": NaN}":               "f.json:2:14: Name: invalid character 'N' at start of value: numbers must",
		"{\"Name\": \"Se\xf1or\"}":                 "f.json:1:13: Name: byte 0xF1 is not UTF-8",
		"{\"Name\": \"caf\xe9\"}":                  "f.json:1:14: Name: byte 0xE9 is not UTF-8",
		`{"Name": "C:\huts"}`:                      `use / in a path`,
		`{"a\nb": x}`:                              "f.json:1:10: a\ufffdb: ",
		"{\x00\"\x00\x00\xd8\"\x00:\x001\x00}\x00": "f.json:1:3: byte 0xFF is not UTF-8: the file is damaged",

		`{"Name": ` + strings.Repeat("[", 1_000_000): fmt.Sprintf("f.json:1:%d: Name: nested too deeply", 9+MaxDepth),
	} {
		_, err := readAll(strings.NewReader(text))
		if !IsBadInput(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %s", text, err, want)
		}
	}
}

func TestErrorHasOnePlaceInEveryEncoding(t *testing.T) {
	for name, form := range encodings("{\"Name\": \"é\",\r\n \"List\": [\"🦊\", ?]}") {
		if _, err := readAll(strings.NewReader(form)); err == nil ||
			!strings.HasPrefix(err.Error(), "f.json:2:16: List[1]") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestOldEncodingInACommentIsHarmless(t *testing.T) {
	if got, err := readAll(strings.NewReader("// Se\xf1or\n{\"Name\": 1}")); err != nil || got != "Name 1" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestKeptValuePlacesErrorsWithinItself(t *testing.T) {
	var kept []Value
	r := NewReader("f.json", strings.NewReader("[0, {\"a\": /* é\n */ [1, {\"B\": 7}]}, 2]"))
	if err := r.List(func(v Value) error { kept = append(kept, v.Keep()); return nil }); err != nil {
		t.Fatal(err)
	}
	v := kept[1]
	const want = "f.json:2:15: [1].a[1].b: too odd"
	byOffset := &codec.Error{Offset: int64(bytes.IndexByte(v.JSON, '7')), Path: "a[1].b", Cause: "too odd"}
	for _, err := range []error{v.Refuse(byOffset), v.RefuseAt("a[1].b", "too odd")} {
		if err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// endless repeats its text for ever.
type endless struct {
	text string
	at   int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.at:])
	e.at = (e.at + n) % len(e.text)
	return n, nil
}

func TestEndlessInputIsRefused(t *testing.T) {
	src := io.MultiReader(strings.NewReader(`{"Name": "`), &endless{text: strings.Repeat("a", pieceSize)})
	if _, err := readAll(src); err == nil || !strings.Contains(err.Error(), "Name: a single value is too large") {
		t.Errorf("got %v", err)
	}
}

func TestLongListIsNotHeld(t *testing.T) {
	element := `{"text": "` + strings.Repeat("a", 1000) + "\"},\n"
	const count = 30_000
	elements := io.LimitReader(&endless{text: element}, int64(count*len(element)))
	r := NewReader("f.json", io.MultiReader(strings.NewReader("["), elements, strings.NewReader("]")))
	var before, during runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	err := r.List(func(v Value) error {
		if v.Place.Line == count {
			runtime.GC()
			runtime.ReadMemStats(&during)
		}
		return nil
	})
	if err != nil || during.HeapAlloc == 0 || during.HeapAlloc > before.HeapAlloc+1<<20 {
		t.Errorf("the heap went from %d to %d bytes over a list of 30 MB: %v", before.HeapAlloc, during.HeapAlloc, err)
	}
}

// FuzzReader holds the reader to hujson, which reads the same dialect from a syntax tree.
func FuzzReader(f *testing.F) {
	for _, seed := range []string{
		`{"List": [1, /* c */ {"a": "\"",},], "Name": null} // x`, `{"a":[,]}`, "\xff\xfe{\x00}",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		got, err := readAll(bytes.NewReader(text))
		if err != nil && !IsBadInput(err) {
			t.Fatalf("not reported as bad input: %v", err)
		}
		if slices.ContainsFunc(text, func(c byte) bool { return c == 0 || c == '\r' || c > 0x7f }) {
			return // hujson knows no other encodings or line ends
		}
		standard, peerErr := hujson.Standardize(append(bytes.Clone(text), '\n'))
		if peerErr != nil {
			if err == nil {
				t.Fatalf("read %s, where hujson says %v", got, peerErr)
			}
			return
		}
		if want, wantErr := readAll(bytes.NewReader(standard)); got != want || (err == nil) != (wantErr == nil) {
			t.Fatalf("got %s, %v; want %s, %v", got, err, want, wantErr)
		}
	})
}
