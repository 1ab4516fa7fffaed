package worldfile

import (
	"maps"
	"strings"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/meta"
	"github.com/worldmesh/worldmesh/world"
)

// Schema returns the JSON Schema of a game's world files, ready for encoding/json. It is for editors, so it has each
// key in its usual letter case alone, and leaves rules that span several keys to [Load].
func Schema(game *world.Game) codec.Schema {
	defaults := world.Spec{Name: "defaults"}
	if w, err := game.World(defaults); err == nil {
		defaults = w.Spec()
	}
	settings := codec.Schema{}
	for plugin, schema := range engine.SettingsSchemas(game) {
		settings[plugin] = closed(embedded(schema))
	}
	schema := closed(object(codec.Schema{
		"$schema":      part(codec.String, "Where editors find this schema."),
		"Name":         nameSchema(),
		"Seed":         part(codec.Long, "Decides every random number, and every UUID that is not given."),
		"TickRate":     part(tickRateCodec.WithDefault(defaults.TickRate), "Ticks a second."),
		"RegionChunks": part(regionChunksCodec.WithDefault(defaults.RegionChunks), "A region's width, in chunks."),
		"Reach": part(reachCodec.WithDefault(defaults.Reach),
			"How far an entity sees: at most a region's width."),
		"Bounds":     closed(part(boundsCodec, "The world's edges. Min is inside, and Max is not.")),
		"Wrap":       part(codec.Boolean, "Joins opposite edges of Bounds."),
		"SpawnPoint": closed(part(ecs.Vec3Codec, "Where players first appear.")),
		"Template":   part(codec.Boolean, "Makes the file a template for instances, which is not itself a world."),
		"Plugins":    pluginsSchema(game),
		"Settings":   closed(object(settings)),
		"Map":        part(mapCodec, "The folder of a Hytale world to start from."),
		"Terrain":    part(codec.Boolean, "Whether the game generates terrain. It does, unless there is a Map."),
		"Entities":   list(entitySchema()),
		"Spawns":     list(spawnSchema()),
		"Blocks":     list(blockSchema()),
		"Tables":     list(tableSchema()),
		"Prefabs":    list(embedded(placementCodec.Schema())),
	}, "Name"))
	maps.Copy(schema, codec.Schema{
		"$schema": codec.String.Schema()["$schema"],
		"title":   "worldmesh world file",
		"$defs":   codec.Schema{"Components": componentsSchema(game.Components())},
	})
	return schema
}

var componentsRef = codec.Schema{"$ref": "#/$defs/Components"}

func nameSchema() codec.Schema {
	schema := part(codec.String, "Names the world in routes and storage: letters and digits, with _, -, . or spaces.")
	// Validators disagree on Unicode's classes, so whatever is beyond ASCII passes.
	schema["pattern"] = `^(\w|[^\x00-\x7f])([\w. -]|[^\x00-\x7f])*$`
	schema["maxLength"] = 64
	return schema
}

func pluginsSchema(game *world.Game) codec.Schema {
	schema := list(codec.Schema{"enum": append([]string{}, game.Plugins()...)})
	schema["description"] = "The plugins that run in this world, with those that they need. The default is all."
	return schema
}

func entitySchema() codec.Schema {
	return object(codec.Schema{
		"UUID":       part(codec.UUIDString, "Derived from Seed if it is left out."),
		"Components": componentsRef,
		"Meta":       metaSchema(ecs.EntityMeta),
	})
}

func spawnSchema() codec.Schema {
	return object(codec.Schema{
		"Count":      part(countCodec, "How many entities to scatter."),
		"Speed":      part(speedCodec, "Blocks a second, on a random level heading."),
		"Area":       part(areaCodec, "Where to scatter them, if not over all of Bounds."),
		"Components": componentsRef,
		"Meta":       metaSchema(ecs.EntityMeta),
	}, "Count")
}

func tableSchema() codec.Schema {
	return object(codec.Schema{
		"File":       part(codec.String, "A CSV or Parquet file."),
		"Decimal":    codec.Schema{"enum": []string{".", ","}, "description": "For numbers such as 1,234."},
		"Id":         part(codec.String, "The column that names each entity."),
		"Columns":    part(codec.Map(codec.String), "Where each column goes, such as Person.Age, or a link's Value."),
		"Components": componentsRef,
		"Links":      part(codec.String, "The kind of link that each row makes."),
		"From":       part(codec.String, "The column that names where a link starts."),
		"To":         part(codec.String, "The column that names where it leads."),
		"Field":      part(codec.String, "The field that a grid of numbers fills."),
		"At":         closed(part(gridStartCodec, "The cell of the grid's first number.")),
	}, "File")
}

func blockSchema() codec.Schema {
	coordinate, number := embedded(coordinateCodec.Schema()), embedded(codec.Integer.Schema())
	name := part(codec.String, `"Empty" is none.`)
	return object(codec.Schema{
		"X": coordinate, "Y": coordinate, "Z": coordinate, "Name": name,
		"Rotation": number, "Filler": number, "Support": number,
		"Fluid":      closed(object(codec.Schema{"Name": name, "Level": number}, "Name")),
		"Components": componentsRef,
		"Meta":       metaSchema(ecs.BlockMeta),
	}, "Name")
}

// componentsSchema is open, since unknown components are kept. It leaves out those that are the engine's own.
func componentsSchema(registry *ecs.Registry) codec.Schema {
	components := codec.Schema{}
	for _, name := range registry.Names() {
		t := registry.Lookup(name)
		if t == world.NameType.Type || !t.Is(ecs.Local) && !strings.HasPrefix(name, "world.") {
			components[name] = embedded(t.Schema())
		}
	}
	return object(components)
}

func metaSchema[P any](registry *meta.Registry[P]) codec.Schema {
	keys := codec.Schema{}
	for _, name := range registry.Names() {
		if info, _ := registry.Lookup(name); info.Schema() != nil {
			keys[name] = embedded(info.Schema())
		}
	}
	return object(keys)
}

func part[T any](c codec.Codec[T], description string) codec.Schema {
	schema := embedded(c.Schema())
	schema["description"] = description
	return schema
}

func embedded(schema codec.Schema) codec.Schema {
	delete(schema, "$schema")
	return schema
}

func object(properties codec.Schema, required ...string) codec.Schema {
	schema := codec.Schema{"type": "object", "properties": properties}
	if len(required) > 0 {
		schema["required"] = required
	}
	return schema
}

// closed forbids keys that an object with properties does not list.
func closed(schema codec.Schema) codec.Schema {
	if schema["properties"] != nil {
		schema["additionalProperties"] = false
	}
	return schema
}

func list(element codec.Schema) codec.Schema {
	return codec.Schema{"type": "array", "items": closed(element)}
}
