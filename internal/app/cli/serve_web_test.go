//go:build unix

package cli

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"
)

func TestWebFollowsABuildThatReplacesItsFolderButNoLinkOutOfIt(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "dist")
	build := func(page string) {
		err := errors.Join(os.RemoveAll(folder), os.CopyFS(folder, fstest.MapFS{"index.html": {Data: []byte(page)}}),
			os.WriteFile(folder+".txt", nil, 0o600), os.Symlink("../dist.txt", filepath.Join(folder, "out")))
		if err != nil {
			t.Fatal(err)
		}
	}
	build("old")
	web, err := openWeb(folder)
	if err != nil {
		t.Fatal(err)
	}
	build("new")
	if page, err := fs.ReadFile(web, "index.html"); string(page) != "new" {
		t.Errorf("got %q and %v", page, err)
	}
	if _, err := fs.ReadFile(web, "out"); err == nil {
		t.Error("a link leads out of the folder")
	}
}
