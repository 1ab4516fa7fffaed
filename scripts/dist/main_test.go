package main

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"
)

var (
	code = regexp.MustCompile("(?s)```.*?```|`[^`]*`")
	link = regexp.MustCompile(`\]\(([^)#]+)[^)]*\)`)
)

func TestEveryLinkOfTheManualWorksInAnArchive(t *testing.T) {
	files, err := companions(os.DirFS("../.."), "top")
	if err != nil || files["top/docs/game/tutorial.md"] == nil {
		t.Fatalf("%d files, and no tutorial: %v", len(files), err)
	}
	for name, file := range files {
		if path.Ext(name) != ".md" {
			continue
		}
		for _, match := range link.FindAllStringSubmatch(code.ReplaceAllString(string(file.Data), ""), -1) {
			_, err := fs.Stat(files, path.Join(path.Dir(name), match[1]))
			if err != nil && !strings.Contains(match[1], "://") {
				t.Errorf("%s links to %s, which is not packed", name, match[1])
			}
		}
	}
}

func TestEveryFileThatTheTourNamesExists(t *testing.T) {
	page, err := os.ReadFile("../../docs/engine/tour.md")
	names := regexp.MustCompile("`([a-z/]+/[a-z]+\\.go)`").FindAllSubmatch(page, -1)
	if err != nil || len(names) == 0 {
		t.Fatalf("the tour names no file: %v", err)
	}
	for _, name := range names {
		if _, err := os.Stat(path.Join("../..", string(name[1]))); err != nil {
			t.Error(err)
		}
	}
}
