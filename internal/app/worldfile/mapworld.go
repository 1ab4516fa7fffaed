package worldfile

import (
	"encoding/json"
	"fmt"

	"github.com/zeebo/xxh3"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/app/hytale"
	"github.com/worldmesh/worldmesh/internal/export"
	"github.com/worldmesh/worldmesh/world"
)

// MapWorld is the world that an import makes of a Hytale world's folder.
type MapWorld struct {
	World *world.World
	// Header begins the export that carries it. Its Settings are [MapSettings], of which the cluster takes those that its
	// own game has.
	Header export.Header
	// Source tells this folder from another, however much has been played in it.
	Source string
	// ChoseSpawn is set if the folder gives no spawn point.
	ChoseSpawn bool
}

// NewMapWorld returns the world with a name that a folder makes.
func NewMapWorld(folder *hytale.World, name string, game *world.Game) (*MapWorld, error) {
	spawn, given := folder.SpawnPoint(within(nil))
	w, err := game.World(world.Spec{Name: name, Seed: folder.Seed, SpawnPoint: spawn, NoTerrain: true})
	if err != nil {
		return nil, err
	}
	m := &MapWorld{World: w, Header: export.HeaderOf(w, 0), ChoseSpawn: !given}
	file, err := json.Marshal(map[string]any{"Name": name, "Seed": folder.Seed, "SpawnPoint": spawn, "Terrain": false})
	m.Header.File, m.Header.Settings = string(file), string(MapSettings(folder, nil))
	m.Source = fmt.Sprintf("%016x", xxh3.HashString(fmt.Sprint(folder.UUID, folder.Seed)))
	return m, err
}

var playerWorldCodec = codec.Keyed("PlayerData", codec.Keyed("World", codec.String))

// Folder returns the name of the world's folder in which a Hytale server last had the player, or "".
func (p Player) Folder() (name string) {
	if json, ok := p.Holder.AppendComponent(nil, world.PlayerType.Name()); ok {
		_, _ = playerWorldCodec.DecodeJSON(json, &name) // A malformed one is as good as none.
	}
	return name
}

// LogInAt has the player's next login put them where they stood, in the world with a name. It changes nothing of what
// their file says.
func (p Player) LogInAt(name string, registry *ecs.Registry) error {
	const lastWorld = "world.LastWorld"
	if _, playedHere := p.Holder.AppendComponent(nil, lastWorld); playedHere || p.Folder() == name {
		return nil
	}
	value, err := registry.DecodeComponent(lastWorld, append(codec.AppendString([]byte(`{"Name":`), name), '}'))
	if err == nil {
		p.Holder.PutValue(value)
	}
	return err
}
