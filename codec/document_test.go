package codec_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/codec"
)

func nested(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

func TestNestingIsLimitedInBothForms(t *testing.T) {
	equal(t, rewrite(t, codec.RawJSON, nested(codec.MaxDepth)), nested(codec.MaxDepth))
	mentions(t, refusal(t, codec.RawJSON, nested(codec.MaxDepth+1)), "nested too deep")
	err := refusal(t, poisonCodec, `{"New":`+nested(1_000_000)+`}`)
	if mentions(t, err, "nested too deep"); len(err.Error()) > 200 {
		t.Errorf("the message is %d bytes long", len(err.Error()))
	}
	empty, _ := codec.JSONToBinary(nil, []byte(`[]`))
	_, binaryErr := codec.BinaryToJSON(nil, bytes.Repeat(empty[:1], 1_000_000))
	mentions(t, binaryErr, "nested too deep")
}

func TestDeclaredLengthIsCheckedBeforeAnythingIsAllocated(t *testing.T) {
	tag := codec.String.AppendBinary(nil, new(string), nil)[:1]
	_, err := codec.String.DecodeBinary(binary.AppendUvarint(tag, 1<<60), new(string))
	mentions(t, err, "1152921504606846976 bytes are declared and 0 are left")
}

func TestEveryTruncationIsRefused(t *testing.T) {
	c := codec.Derive(everything{})
	v, kept := fromJSON(t, c, sample)
	asBinary, asJSON := c.AppendBinary(nil, &v, kept), c.AppendJSON(nil, &v, kept)
	for n := range asBinary {
		if _, err := c.DecodeBinary(asBinary[:n], &v); err == nil {
			t.Errorf("the first %d bytes were accepted", n)
		}
	}
	for n := range asJSON {
		_ = refusal(t, c, string(asJSON[:n]))
	}
}

func TestDecodingKeepsNoPartOfItsInput(t *testing.T) {
	c := codec.Derive(everything{})
	v, kept := fromJSON(t, c, sample)
	want, src := string(c.AppendJSON(nil, &v, kept)), c.AppendBinary(nil, &v, kept)
	v, kept = fromBinary(t, c, src)
	clear(src)
	equal(t, string(c.AppendJSON(nil, &v, kept)), want)
}

func TestMembersGivesValuesWithTheirOffsets(t *testing.T) {
	src := []byte(` {"a": [1, 2] , "\u0062":null}`)
	var got []string
	err := codec.Members(src, func(key string, value []byte, offset int64) error {
		got = append(got, fmt.Sprintf("%s=%s@%d", key, value, offset))
		return nil
	})
	equal(t, err, nil)
	equal(t, got, []string{"a=[1, 2]@7", "b=null@25"})

	err = codec.Members(src, func(string, []byte, int64) error {
		return &codec.Error{Offset: 4, Path: "[1]", Cause: "odd"}
	})
	equal[error](t, err, &codec.Error{Offset: 11, Path: "a[1]", Cause: "odd"})
	err = codec.Members([]byte(`null`), func(string, []byte, int64) error { return errors.New("visited") })
	equal(t, err, nil)

	ignore := func(string, []byte, int64) error { return nil }
	mentions(t, codec.Members([]byte(`{"a": 1, "a": 2}`), ignore), `duplicate key "a"`)
	equal(t, codec.Members([]byte(`{"a": {"b": `+nested(codec.MaxDepth)+`}}`), ignore), nil)
}
