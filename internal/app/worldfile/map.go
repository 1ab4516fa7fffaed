package worldfile

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/app/hytale"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/internal/wire/jsonfile"
	"github.com/worldmesh/worldmesh/world"
)

// openMap opens the folder that a world file's Map names.
func openMap(worldFile string, v jsonfile.Value) (*hytale.World, error) {
	var name string
	if err := jsonfile.Decode(v, mapCodec, &name); err != nil {
		return nil, err
	}
	path := resolve(worldFile, name)
	var folder *hytale.World
	kind, err := Detect(path)
	switch {
	case kind == UniverseFolder:
		return nil, v.RefuseAt("", "%s is a whole universe; name one of the folders in its worlds", path)
	case kind == WorldFolder:
		folder, err = hytale.OpenWorld(path)
	case err == nil:
		return nil, v.RefuseAt("", "%s is not the folder of a Hytale world, with config.json and chunks", path)
	}
	if err != nil {
		return nil, v.RefuseAt("", "%v", err)
	}
	return folder, nil
}

var mapCodec = codec.Path.With(codec.NonEmpty[string]())

// within returns a test for the chunks that lie wholly inside some bounds, which may be nil.
func within(b *world.Bounds) func(ecs.ChunkPos) bool {
	return func(at ecs.ChunkPos) bool {
		x, z := int64(at.Origin().X), int64(at.Origin().Z)
		return b == nil || x >= b.MinX && z >= b.MinZ && x+ecs.ChunkSize <= b.MaxX && z+ecs.ChunkSize <= b.MaxZ
	}
}

// MapSettings returns what the stock plugins need to know of a map, as a world file's Settings: which blocks are not
// solid, where the warps are, and that players walk on the ground.
func MapSettings(folder *hytale.World, bounds *world.Bounds) []byte {
	anywhere := func(parts []string) (patterns []string) {
		for _, part := range parts {
			patterns = append(patterns, "*"+part+"*")
		}
		return patterns
	}
	settings := map[string]map[string]any{
		"player":  {"Gravity": true},
		"physics": {"Passable": anywhere(hytale.Passable), "Except": anywhere(hytale.Solid)},
	}
	outside := func(warp hytale.Warp) bool { return !within(bounds)(world.BlockAt(warp.Position).Chunk()) }
	if warps := slices.DeleteFunc(slices.Clone(folder.Warps), outside); len(warps) > 0 {
		settings["warp"] = map[string]any{"Places": warps}
	}
	text, _ := json.Marshal(settings) // Its numbers have been checked to be finite.
	return text
}

// AddSettings gives a spec those of some settings that it lacks and that the game has, and names the plugins of the
// others. The settings are a JSON object, as in a world file.
func AddSettings(spec *world.Spec, game *world.Game, settings []byte) (unused []string) {
	if w, err := game.World(world.Spec{Name: "settings", Plugins: spec.Plugins}); err == nil {
		game = w.Game()
	}
	if spec.Settings == nil {
		spec.Settings = map[string][]byte{}
	}
	schemas := engine.SettingsSchemas(game)
	_ = codec.Members(settings, func(plugin string, object []byte, _ int64) error {
		known, isStruct := schemas[plugin]["properties"].(codec.Schema)
		if schemas[plugin] != nil && !isStruct {
			spec.Settings[plugin] = object
			return nil
		}
		_ = codec.Members(object, func(key string, value []byte, _ int64) error {
			if known[key] == nil {
				unused = append(unused, plugin)
			} else if !hasSetting(spec.Settings, plugin, key) {
				_ = assign(spec.Settings, []string{plugin, key}, value) // What is no object is refused with the spec.
			}
			return nil
		})
		return nil
	})
	return slices.Compact(unused)
}

func hasSetting(settings map[string][]byte, plugin, key string) (has bool) {
	for name, object := range settings {
		if strings.EqualFold(name, plugin) {
			_ = codec.Members(object, func(given string, _ []byte, _ int64) error {
				has = has || strings.EqualFold(given, key)
				return nil
			})
		}
	}
	return has
}

// takeFromMap fills in what the file leaves to its Map.
func (s *specReader) takeFromMap(game *world.Game) {
	if _, given := s.given["Seed"]; !given {
		s.spec.Seed = s.folder.Seed
	}
	if _, given := s.given["Terrain"]; !given {
		s.spec.NoTerrain = true
	}
	if _, given := s.given["SpawnPoint"]; !given {
		if at, _ := s.folder.SpawnPoint(within(s.spec.Bounds)); within(s.spec.Bounds)(world.BlockAt(at).Chunk()) {
			s.spec.SpawnPoint = at
		}
	}
	AddSettings(&s.spec, game, MapSettings(s.folder, s.spec.Bounds))
}

// addMap notes the folder among the file's contents. Its columns are read only when the world is populated.
func (c *contentReader) addMap(folder *hytale.World) error {
	c.folder = folder
	c.entity.warnings.texts = append(c.entity.warnings.texts, folder.Warnings...)
	if folder.Count(within(c.World.Spec().Bounds)) == 0 {
		c.entity.warnings.texts = append(c.entity.warnings.texts, folder.Path+": no column of it lies in the world")
	}
	for _, path := range folder.Files() {
		c.Inputs = append(c.Inputs, inputAt(path))
	}
	c.digest.folder.addValues("Map")
	return folder.Digest(&c.digest.folder.state)
}

func (f *File) placeMap(emit func(wire.Parcel)) error {
	r := MapReader{Folder: f.folder, World: f.World, Taken: f.Refs}
	if f.World.Template() != "" {
		if err := r.renameAll(); err != nil {
			return err
		}
	}
	return r.Read(func(line []byte) error {
		parcels, err := engine.ImportLine(f.World, line)
		for _, parcel := range parcels {
			emit(parcel)
		}
		return err
	})
}
