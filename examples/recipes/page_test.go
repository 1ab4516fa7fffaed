package recipes

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestEveryListingOnThePageIsFromARecipe(t *testing.T) {
	words := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	read := func(name string) string {
		text, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	var source string
	files, _ := filepath.Glob("*/*.go")
	for _, name := range files {
		source += words(read(name))
	}
	listings := regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(read("../../docs/game/recipes.md"), -1)
	if len(listings) == 0 {
		t.Fatal("the page has no listing")
	}
	for _, listing := range listings {
		if !strings.Contains(source, words(listing[1])) {
			t.Errorf("no recipe has this:\n%s", listing[1])
		}
	}
}
