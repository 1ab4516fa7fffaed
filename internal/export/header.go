// Package export writes and reads the state of a world as JSON Lines: a header, the lines in the order of their keys,
// and a last line that counts them. Nothing in an export depends on how the world was cut.
package export

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/internal/base/build"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/world"
)

// The format that this build writes. It reads this version and earlier ones.
const (
	Format  = "worldmesh-export"
	Version = 1
)

// Header is an export's first line.
type Header struct {
	Format  string
	Version int
	// Tick is the last tick that ran.
	Tick int64

	World    string
	Seed     int64
	TickRate int
	// Map describes the world's edges, as in "torus 0,0 to 512,512".
	Map string

	// The rest says what made the export, and is empty in those of the first release.
	Build string
	// Plugins is a list with commas, and Settings a JSON object with every setting of each.
	Plugins, Settings string
	// File is, for a lasting world that was made while its cluster ran, a world file that makes it again, empty. No such
	// file exists elsewhere.
	File string
}

// jsonText is the codec of a string that is written as the JSON that it holds.
var jsonText = codec.Convert(codec.RawJSON,
	func(json codec.Raw) (string, error) { return string(json), nil },
	func(text string) codec.Raw { return codec.Raw(text) })

var headerCodec = codec.Builder(Header{},
	codec.Field("Format", codec.String, func(h *Header) *string { return &h.Format }).Required(),
	codec.Field("Version", codec.Int, func(h *Header) *int { return &h.Version }, codec.AtLeast(1)).Required(),
	codec.Field("Tick", codec.Long, func(h *Header) *int64 { return &h.Tick }, codec.Range[int64](0, 1<<53)).Required(),
	codec.Field("World", codec.String, func(h *Header) *string { return &h.World }).Required(),
	codec.Field("Seed", codec.Long, func(h *Header) *int64 { return &h.Seed }),
	codec.Field("TickRate", codec.Int, func(h *Header) *int { return &h.TickRate }),
	codec.Field("Map", codec.String, func(h *Header) *string { return &h.Map }).Required(),
	codec.Field("Build", codec.String, func(h *Header) *string { return &h.Build }),
	codec.Field("Plugins", codec.String, func(h *Header) *string { return &h.Plugins }),
	codec.Field("Settings", jsonText, func(h *Header) *string { return &h.Settings }),
)

// fileKey is written only if there is a File, so the exports of other worlds keep the bytes that they always had.
const fileKey = "File"

// Line returns the header as JSON.
func (h *Header) Line() []byte {
	line := headerCodec.AppendJSON(nil, h, nil)
	if h.File == "" {
		return line
	}
	return fmt.Appendf(line[:len(line)-1], ",%q:%s}", fileKey, h.File)
}

// fileOf returns a world file with no contents.
func fileOf(spec world.Spec) string {
	settings := map[string]json.RawMessage{}
	for plugin, text := range spec.Settings {
		settings[plugin] = text
	}
	text, _ := json.Marshal(map[string]any{ // The spec has been checked.
		"Name": spec.Name, "Seed": spec.Seed, "TickRate": spec.TickRate, "RegionChunks": spec.RegionChunks,
		"Reach": spec.Reach, "Bounds": spec.Bounds, "Wrap": spec.Wrap, "SpawnPoint": spec.SpawnPoint,
		"Terrain": !spec.NoTerrain, "Plugins": spec.Plugins, "Settings": settings,
	})
	return string(text)
}

// footer is an export's last line, without which one cut short at the end of a line would pass for whole.
type footer struct{ Lines int64 }

const footerKey = "End"

var footerCodec = codec.KeyedRequired(footerKey, codec.Builder(footer{},
	codec.Field("Lines", codec.Long, func(f *footer) *int64 { return &f.Lines }).Required(),
))

// HeaderOf returns the header of an export of w after a tick.
func HeaderOf(w *world.World, tick int64) Header {
	spec := w.Spec()
	h := Header{
		Format: Format, Version: Version, Tick: tick,
		World: spec.Name, Seed: spec.Seed, TickRate: spec.TickRate, Map: "unbounded",
		Build: build.Name(), Plugins: strings.Join(w.Game().Plugins(), ","),
	}
	settings, _ := codec.Canonical(nil, engine.Settings(w)) // as they will be once they have been read back
	h.Settings = string(settings)
	if region.IsMade(w.ID()) && w.Template() == "" {
		h.File = fileOf(spec)
	}
	if b := spec.Bounds; b != nil {
		shape := "bounded"
		if spec.Wrap {
			shape = "torus"
		}
		h.Map = fmt.Sprintf("%s %d,%d to %d,%d", shape, b.MinX, b.MinZ, b.MaxX, b.MaxZ)
	}
	return h
}

// Warnings says why resuming in w would not continue the run that was exported. That may be meant, as when
// experiments branch from one state.
func (h Header) Warnings(w *world.World) (warnings []string) {
	differs := func(what string, was, is any) {
		if was != is {
			warnings = append(warnings, fmt.Sprintf("the export was made with %s %.200s and resumes with %.200s, "+
				"so the result will differ from a straight run's", what, fmt.Sprint(was), fmt.Sprint(is)))
		}
	}
	now := HeaderOf(w, 0)
	differs("Seed", h.Seed, now.Seed)
	differs("TickRate", h.TickRate, now.TickRate)
	if h.Build != "" {
		differs("the plugins", h.Plugins, now.Plugins)
	}
	was, is := settingsByPath(h.Settings), settingsByPath(now.Settings)
	for _, path := range slices.Sorted(maps.Keys(was)) {
		if value, ok := is[path]; ok { // Builds may differ in which settings they have.
			differs(path, was[path], value)
		}
	}
	return warnings
}

// settingsByPath returns the JSON of each setting, under a name such as "flock.Cohesion".
func settingsByPath(settings string) map[string]string {
	values := map[string]string{}
	_ = codec.Members([]byte(settings), func(plugin string, object []byte, _ int64) error {
		err := codec.Members(object, func(key string, value []byte, _ int64) error {
			values[plugin+"."+key] = string(value)
			return nil
		})
		if err != nil { // The plugin's settings are not a struct.
			values[plugin] = string(object)
		}
		return nil
	})
	return values
}
