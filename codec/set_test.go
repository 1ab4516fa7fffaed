package codec_test

import (
	"testing"

	"github.com/worldmesh/worldmesh/codec"
)

func TestSetKeepsEveryConstantThatItDoesNotKnow(t *testing.T) {
	older := codec.Set(codec.Enum[int]("Cat", "Dog"))
	for text, want := range map[string]string{
		`["Cat","Fox"]`:              `["Cat","Fox"]`,
		`["Fox","Dog","Cat","Fox"]`:  `["Cat","Dog","Fox"]`,
		`["Fox","Owl"]`:              `["Fox","Owl"]`,
		`["Cat","Dog","Fox","Wolf"]`: `["Cat","Dog","Fox","Wolf"]`,
	} {
		for range 2 {
			stored, _ := codec.JSONToBinary(nil, []byte(text))
			var set map[int]struct{}
			kept, err := older.DecodeBinary(stored, &set)
			back, _ := codec.BinaryToJSON(nil, older.AppendBinary(nil, &set, kept))
			if got := string(older.AppendJSON(nil, &set, kept)); err != nil || got != want || string(back) != want {
				t.Errorf("%s became %s and %s, want %s: %v", text, got, back, want, err)
			}
			text = want
		}
	}
}
