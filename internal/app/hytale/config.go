package hytale

import (
	"bytes"
	"math"
	"path/filepath"
	"strings"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/wire/jsonfile"
	"github.com/worldmesh/worldmesh/world"
)

const configVersion = 4

// spawnProvider is a world's way of choosing where players first appear.
type spawnProvider struct {
	// point is nil if the world has none. With grounded set it gives only X and Z.
	point    *ecs.Vec3
	grounded bool
}

// read fills a value from the members of an object that it knows, and passes over the rest.
func read[T any](v jsonfile.Value, c codec.Codec[T]) (value T, err error) {
	if _, err := c.DecodeJSON(v.JSON, &value); err != nil {
		return value, v.Refuse(err)
	}
	return value, nil
}

func (w *World) readConfig() error {
	path := filepath.Join(w.Path, configFile)
	if !exists(path) {
		return refuse(w.Path, "a world's folder must have %s, which gives its seed and its spawn point", configFile)
	}
	config, err := jsonfile.ReadValue(path)
	if err != nil {
		return err
	}
	if !config.Has("Seed") {
		return config.RefuseAt("", `not a world's settings: it has no "Seed"`)
	}
	w.LeftOut = append(w.LeftOut, "the game's rules in "+configFile)
	return config.Members(func(key string, v jsonfile.Value) (err error) {
		switch strings.ToLower(key) {
		case "version":
			var version int
			if version, err = read(v, codec.Int); version > configVersion {
				return v.RefuseAt("", "is %d, and this build reads up to %d", version, configVersion)
			}
		case "uuid":
			w.UUID, _ = read(v, codec.As[ecs.Ref](codec.UUIDBinary)) // A malformed one is as good as none.
		case "seed":
			w.Seed, err = read(v, codec.Long)
		case "chunkstorage":
			var kind string
			if kind, err = read(v, codec.Keyed("Type", codec.String)); strings.Contains(strings.ToLower(kind), "rocks") {
				return v.RefuseAt("Type", "is %q, and only region files can be read", kind)
			}
		case "spawnprovider":
			err = w.readSpawnProvider(v)
		}
		return err
	})
}

var coordinateCodec = codec.Double.With(codec.Range[float64](-world.MaxCoordinate, world.MaxCoordinate))

var pointCodec = codec.Builder(ecs.Vec3{},
	codec.Field("X", coordinateCodec, func(p *ecs.Vec3) *float64 { return &p.X }).Required(),
	codec.Field("Y", coordinateCodec, func(p *ecs.Vec3) *float64 { return &p.Y }).Required(),
	codec.Field("Z", coordinateCodec, func(p *ecs.Vec3) *float64 { return &p.Z }).Required(),
)

// readSpawnProvider goes by a provider's members and not by its Id. Global has SpawnPoint, Individual has SpawnPoints,
// and FitToHeightMap wraps another, whose point it sets on the ground if that is below the world.
func (w *World) readSpawnProvider(provider jsonfile.Value) error {
	var id string
	err := provider.Members(func(key string, v jsonfile.Value) (err error) {
		if v.IsNull() {
			return nil
		}
		switch strings.ToLower(key) {
		case "id":
			id, err = read(v, codec.String)
		case "spawnpoint":
			w.spawn.point = new(ecs.Vec3)
			*w.spawn.point, err = read(v, pointCodec)
		case "spawnpoints":
			var points []ecs.Vec3
			if points, err = read(v, codec.Array(pointCodec)); len(points) > 0 {
				w.spawn.point = &points[0]
			}
			if len(points) > 1 {
				w.LeftOut = append(w.LeftOut, "every spawn point but the first")
			}
		case "spawnprovider":
			err = w.readSpawnProvider(v)
		}
		return err
	})
	switch point := w.spawn.point; {
	case point == nil && !provider.IsNull():
		w.LeftOut = append(w.LeftOut, "a SpawnProvider with no point")
	case point != nil && strings.EqualFold(id, "FitToHeightMap"):
		w.spawn.grounded = point.Y < 0
	}
	return err
}

// Warp is a named place that players can go to.
type Warp struct {
	Name     string
	Position ecs.Vec3
	// Yaw is in radians.
	Yaw   float32
	world string
}

func (w Warp) leadsTo(name string) bool { return strings.EqualFold(strings.TrimSpace(w.world), name) }

const maxWarps = 100_000

var warpsCodec = codec.KeyedRequired("Warps", codec.Array(codec.Builder(Warp{},
	codec.Field("Id", codec.String, func(w *Warp) *string { return &w.Name }, codec.NonEmpty[string]()).Required(),
	codec.Field("World", codec.String, func(w *Warp) *string { return &w.world }).Required(),
	codec.Field("X", coordinateCodec, func(w *Warp) *float64 { return &w.Position.X }).Required(),
	codec.Field("Y", coordinateCodec, func(w *Warp) *float64 { return &w.Position.Y }).Required(),
	codec.Field("Z", coordinateCodec, func(w *Warp) *float64 { return &w.Position.Z }).Required(),
	codec.Field("Yaw", codec.Float, func(w *Warp) *float32 { return &w.Yaw },
		codec.Range[float32](-math.MaxFloat32, math.MaxFloat32)),
)))

// readWarps returns none if there is no such file.
func readWarps(path string) ([]Warp, error) {
	if !exists(path) {
		return nil, nil
	}
	v, err := jsonfile.ReadValue(path)
	if err != nil {
		return nil, err
	}
	if string(bytes.Join(bytes.Fields(v.JSON), nil)) == "{}" {
		return nil, nil
	}
	warps, err := read(v, warpsCodec)
	if len(warps) > maxWarps {
		return nil, v.RefuseAt("Warps", "too many warps: the limit is %d", maxWarps)
	}
	for i := range warps {
		warps[i].Name = strings.TrimSpace(warps[i].Name)
	}
	return warps, err
}
