package worldfile

import (
	"errors"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/worldmesh/worldmesh/internal/app/hytale"
	"github.com/worldmesh/worldmesh/internal/wire/jsonfile"
)

// Kind is a kind of thing that can be imported.
type Kind uint8

const (
	// PlayerFile is for [ReadPlayer].
	PlayerFile Kind = iota + 1
	// PlayerFolder is for [ReadPlayers].
	PlayerFolder
	// PrefabFile is for [ReadPrefab].
	PrefabFile
	// ExportFile is for package export.
	ExportFile
	// BackupFile is a .json.bak copy, such as a shell pattern picks up beside player files. It is to be skipped.
	BackupFile
	// UniverseFolder and WorldFolder are for package hytale.
	UniverseFolder
	WorldFolder
)

func (k Kind) String() string {
	return [...]string{
		"nothing", "a player file", "a folder of players", "a prefab", "an export", "a backup copy", "a universe",
		"a world's folder",
	}[k]
}

// kindByKey has the top-level keys that belong to one kind alone.
var kindByKey = map[string]Kind{
	"Components": PlayerFile, "Format": ExportFile, "blockIdVersion": PrefabFile, "anchorX": PrefabFile,
}

// Detect tells by its content what path holds, reading no further than it must.
func Detect(path string) (Kind, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return 0, jsonfile.Unreadable(path, err)
	case hytale.IsUniverse(path):
		return UniverseFolder, nil
	case hytale.IsWorld(path):
		return WorldFolder, nil
	}
	switch name, astray := strings.ToLower(path), hytale.Misdirected(path); {
	case astray != nil:
		return 0, astray
	case info.IsDir():
		return PlayerFolder, nil
	case !info.Mode().IsRegular():
		return 0, jsonfile.Place{File: path}.Refuse("", "is a pipe or a device: save what it gives as a file first")
	case strings.HasSuffix(name, ".json.bak"):
		return BackupFile, nil
	case strings.HasSuffix(name, ".prefab.json"):
		return PrefabFile, nil
	}
	file, err := jsonfile.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	return detectByKeys(jsonfile.NewReader(path, file))
}

func detectByKeys(r *jsonfile.Reader) (kind Kind, err error) {
	whole := jsonfile.Place{File: r.Place().File}
	settled, seen := errors.New("settled"), map[string]bool{}
	err = r.Object(append(slices.Collect(maps.Keys(kindByKey)), "version", "Name"), func(key string) error {
		if kind = kindByKey[key]; kind != 0 {
			return settled
		}
		seen[key] = true
		return r.Skip()
	})
	switch {
	case kind != 0:
		return kind, nil
	case err != nil:
		return 0, err
	case seen["version"]:
		return PrefabFile, nil
	case seen["Name"]:
		return 0, whole.Refuse("", "this looks like a world file, which is for serve or run, and cannot be imported")
	}
	return 0, whole.Refuse("", `not a player file ("Components"), a prefab ("version") or an export ("Format")`)
}
