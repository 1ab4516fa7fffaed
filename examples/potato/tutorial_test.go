package main

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

// A block of the page that belongs to a file follows a comment with that file's name. A diff edits what came before.
var listing = regexp.MustCompile("(?s)<!-- (\\S+) -->\n```(\\w+)\n(.*?)```\n")

func TestTutorialBuildsThisGame(t *testing.T) {
	files := map[string]string{}
	for _, block := range listing.FindAllStringSubmatch(read(t, "../../docs/game/tutorial.md"), -1) {
		switch name, language, text := block[1], block[2], block[3]; {
		case language == "diff":
			files[name] = patch(t, files[name], text)
		case files[name] == "":
			files[name] = text
		default:
			files[name] += "\n" + text
		}
	}
	for _, name := range []string{"plugin.go", "plugin_test.go", "world.json"} {
		if files[name] != read(t, name) {
			t.Errorf("%s differs from the tutorial's, which is:\n%s", name, files[name])
		}
	}
	_, own, _ := strings.Cut(read(t, "main.go"), "package main")
	if !strings.HasSuffix(read(t, "../../internal/app/starter/game/main.go"), own) {
		t.Error("main.go differs from the one that init writes")
	}
}

func patch(t *testing.T, text, diff string) string {
	t.Helper()
	for hunk := range strings.SplitSeq(diff, "@@\n") {
		var before, after string
		for line := range strings.Lines(hunk) {
			if line[0] != '+' {
				before += line[1:]
			}
			if line[0] != '-' {
				after += line[1:]
			}
		}
		if strings.Count(text, before) != 1 {
			t.Errorf("the tutorial changes what it has not shown exactly once:\n%s", before)
		}
		text = strings.Replace(text, before, after, 1)
	}
	return text
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}
