package worldfile

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/app/hytale"
	"github.com/worldmesh/worldmesh/internal/wire/jsonfile"
	"github.com/worldmesh/worldmesh/world"
)

// groundLevel is the height of spawns and of the spawn point, unless the file gives one.
const groundLevel = 64

var (
	listKeys = []string{"Entities", "Spawns", "Blocks", "Prefabs", "Tables"}
	fileKeys = slices.Concat([]string{
		"Name", "Seed", "TickRate", "RegionChunks", "Reach", "Bounds", "Wrap", "SpawnPoint", "Plugins", "Settings",
		"Map", "Terrain", "Template",
	}, listKeys, []string{"$schema"})

	// A Spec takes 0 for "the default", so these refuse a 0 that is written out.
	tickRateCodec     = codec.Int.With(codec.Range(1, world.MaxTickRate))
	regionChunksCodec = codec.Int.With(codec.Range(1, world.MaxRegionChunks))
	reachCodec        = codec.Double.With(codec.GreaterThan(0.0))

	boundsCodec = codec.Builder(world.Bounds{},
		codec.Field("MinX", codec.Long, func(b *world.Bounds) *int64 { return &b.MinX }),
		codec.Field("MinZ", codec.Long, func(b *world.Bounds) *int64 { return &b.MinZ }),
		codec.Field("MaxX", codec.Long, func(b *world.Bounds) *int64 { return &b.MaxX }),
		codec.Field("MaxZ", codec.Long, func(b *world.Bounds) *int64 { return &b.MaxZ }),
	)
)

// specReader reads what a file says of the world itself.
type specReader struct {
	spec world.Spec
	// given has the values of the file's keys, and each plugin's settings under "Settings." and its name.
	given map[string]jsonfile.Value
	// folder is the Map, or nil.
	folder   *hytale.World
	template bool
}

func readWorld(source *jsonfile.File, game *world.Game, overrides Overrides) (*world.World, *specReader, error) {
	s := &specReader{spec: world.Spec{Settings: map[string][]byte{}}, given: map[string]jsonfile.Value{}}
	r := source.Reader()
	err := r.Document(fileKeys, func(key string) error {
		switch {
		case !slices.Contains(fileKeys, key):
			return unknownFileKey(r, key)
		case slices.Contains(listKeys, key):
			return r.Skip()
		}
		v, err := r.Value()
		if err != nil || v.IsNull() {
			return err
		}
		s.given[key] = v.Keep()
		return s.decode(key, s.given[key])
	})
	if err != nil {
		return nil, nil, err
	}
	s.placeSpawnPoint()
	if v, ok := s.given["Map"]; ok {
		if s.folder, err = openMap(source.Name, v); err != nil {
			return nil, nil, err
		}
		s.takeFromMap(game)
	}
	if err := overrides.apply(&s.spec); err != nil {
		return nil, nil, err
	}
	w, err := game.World(s.spec)
	if err != nil {
		return nil, nil, s.blame(codec.AsError(err), source.Name, overrides)
	}
	return w, s, nil
}

func unknownFileKey(r *jsonfile.Reader, key string) error {
	err := r.UnknownKey(key, fileKeys)
	if kind, ok := kindByKey[key]; ok {
		err.Cause += "; this looks like " + kind.String() + ", not a world file"
	}
	return err
}

func (s *specReader) decode(key string, v jsonfile.Value) error {
	switch key {
	case "Name":
		return jsonfile.Decode(v, codec.String, &s.spec.Name)
	case "Seed":
		return jsonfile.Decode(v, codec.Long, &s.spec.Seed)
	case "TickRate":
		return jsonfile.Decode(v, tickRateCodec, &s.spec.TickRate)
	case "RegionChunks":
		return jsonfile.Decode(v, regionChunksCodec, &s.spec.RegionChunks)
	case "Reach":
		return jsonfile.Decode(v, reachCodec, &s.spec.Reach)
	case "Bounds":
		s.spec.Bounds = new(world.Bounds)
		return jsonfile.Decode(v, boundsCodec, s.spec.Bounds)
	case "Wrap":
		return jsonfile.Decode(v, codec.Boolean, &s.spec.Wrap)
	case "SpawnPoint":
		return jsonfile.Decode(v, ecs.Vec3Codec, &s.spec.SpawnPoint)
	case "Terrain":
		var terrain bool
		err := jsonfile.Decode(v, codec.Boolean, &terrain)
		s.spec.NoTerrain = !terrain
		return err
	case "Template":
		return jsonfile.Decode(v, codec.Boolean, &s.template)
	case "Plugins":
		var names []string
		err := jsonfile.Decode(v, codec.Array(codec.String), &names)
		s.spec.Plugins = append([]string{}, names...) // An empty list chooses none, where nil would choose all.
		return err
	case "Settings":
		return v.Members(func(plugin string, settings jsonfile.Value) error {
			s.spec.Settings[plugin], s.given["Settings."+plugin] = settings.JSON, settings
			return nil
		})
	}
	return nil
}

func (s *specReader) placeSpawnPoint() {
	if _, ok := s.given["SpawnPoint"]; ok {
		return
	}
	s.spec.SpawnPoint.Y = groundLevel
	if b := s.spec.Bounds; b != nil {
		middle := func(low, high int64) float64 {
			return float64(min(max(low/2+high/2, -world.MaxCoordinate), world.MaxCoordinate))
		}
		s.spec.SpawnPoint.X, s.spec.SpawnPoint.Z = middle(b.MinX, b.MaxX), middle(b.MinZ, b.MaxZ)
	}
}

// blame places a refusal of the spec at the flag, or else the part of the file, that it is about.
func (s *specReader) blame(refusal *codec.Error, file string, overrides Overrides) error {
	if flag, ok := overrides.behind(refusal); ok {
		return jsonfile.Place{File: flag}.Refuse(refusal.Path, "%s", refusal.Cause)
	}
	for _, plugin := range slices.Sorted(maps.Keys(s.spec.Settings)) {
		// The refusal's offset holds for the file only where no flag has rewritten the plugin's settings.
		v := s.given["Settings."+plugin]
		rest, ok := strings.CutPrefix(refusal.Path+".", "Settings."+plugin+".")
		if ok && bytes.Equal(v.JSON, s.spec.Settings[plugin]) {
			return v.Refuse(&codec.Error{
				Offset: refusal.Offset, Path: strings.TrimSuffix(rest, "."), Cause: refusal.Cause,
			})
		}
	}
	key, rest, _ := strings.Cut(refusal.Path, ".")
	if v, ok := s.given[key]; ok {
		return v.RefuseAt(rest, "%s", refusal.Cause)
	}
	return jsonfile.Place{File: file, Line: 1, Column: 1}.Refuse(refusal.Path, "%s", refusal.Cause)
}
