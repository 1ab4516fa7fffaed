package cli

import (
	"io/fs"
	"os"
)

// openWeb returns the files of --web, or nil with no such flag.
func openWeb(folder string) (fs.FS, error) {
	if folder == "" {
		return nil, nil
	}
	if _, err := webFolder(folder).Stat("index.html"); err != nil {
		return nil, badUsage("--web must be a folder with an index.html: %v", err)
	}
	return webFolder(folder), nil
}

// webFolder is the files under a path. No link leads out of them. The folder is opened for each use, since a build may
// replace it.
type webFolder string

func (f webFolder) Open(name string) (fs.File, error) { return inFolder(f, name, fs.FS.Open) }

// Stat opens no file, so a pipe cannot hold it up.
func (f webFolder) Stat(name string) (fs.FileInfo, error) { return inFolder(f, name, fs.Stat) }

func inFolder[T any](folder webFolder, name string, use func(fs.FS, string) (T, error)) (none T, _ error) {
	root, err := os.OpenRoot(string(folder))
	if err != nil {
		return none, err
	}
	defer root.Close()
	return use(root.FS(), name)
}
