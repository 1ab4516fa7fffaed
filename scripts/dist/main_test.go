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
	if err != nil || files["top/docs/tutorial.md"] == nil {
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
