package region

import (
	"fmt"
	"regexp"
	"unicode/utf8"

	"github.com/zeebo/xxh3"
)

// MaxName is the most characters in a world's name.
const MaxName = 64

// notInName matches what would mean something in a URL, a storage key or a subject.
var notInName = regexp.MustCompile(`^[^\pL\pN_]|[^\pL\pM\pN_. -]`)

// IsName reports whether a world may have a name.
func IsName(name string) bool {
	return name != "" && utf8.RuneCountInString(name) <= MaxName && !notInName.MatchString(name)
}

// NearestName returns some text that is not empty, or the nearest to it that a world may have as its name.
func NearestName(text string) string {
	name := []rune(notInName.ReplaceAllString(text, "_"))
	if len(name) <= MaxName {
		return string(name)
	}
	ending := fmt.Sprintf("-%08x", uint32(xxh3.HashString(text))) // Long names tend to differ only at their ends.
	return string(name[:MaxName-len(ending)]) + ending
}
