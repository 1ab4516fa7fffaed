package worldfile

import (
	"io"

	"github.com/worldmesh/worldmesh/internal/wire/jsonfile"
	"github.com/worldmesh/worldmesh/world"
)

// Source is a world file in memory, to be read with many different overrides. Goroutines may share it.
type Source struct{ file *jsonfile.File }

// ReadSource takes in the file at path, which may then change or go.
func ReadSource(path string) (Source, error) {
	file, err := jsonfile.Open(path)
	if err != nil {
		return Source{}, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, jsonfile.MaxFileSize+1))
	if err != nil {
		return Source{}, jsonfile.Unreadable(path, err)
	}
	held, err := jsonfile.NewFile(path, content)
	return Source{held}, err
}

// Load is the package's [Load]. It reads again the files that this one names.
func (s Source) Load(game *world.Game, overrides Overrides) (*File, error) {
	return read(s.file, game, overrides)
}

// World checks the world's own keys and its settings, and passes over its contents.
func (s Source) World(game *world.Game, overrides Overrides) (*world.World, error) {
	w, _, err := readWorld(s.file, game, overrides)
	return w, err
}
