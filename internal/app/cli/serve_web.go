package cli

import (
	"io/fs"
	"os"
)

// openWeb returns the files of --web, or nil with no such flag. No link leads out of them.
func openWeb(folder string) (fs.FS, error) {
	if folder == "" {
		return nil, nil
	}
	root, err := os.OpenRoot(folder) // It stays open for as long as the process serves.
	if err == nil {
		_, err = root.Stat("index.html")
	}
	if err != nil {
		return nil, badUsage("--web must be a folder with an index.html: %v", err)
	}
	return root.FS(), nil
}
