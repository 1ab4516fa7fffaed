package world

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
)

// dataSchemas describes all that a game stores and sends between nodes, each under its kind and name.
func (g *Game) dataSchemas() map[string]codec.Schema {
	schemas := map[string]codec.Schema{}
	for _, name := range g.components.Names() {
		schemas["component "+name] = g.components.Lookup(name).Schema()
	}
	for _, name := range ecs.EntityMeta.Names() {
		key, _ := ecs.EntityMeta.Lookup(name)
		schemas["meta "+name] = key.Schema()
	}
	for _, name := range ecs.BlockMeta.Names() {
		key, _ := ecs.BlockMeta.Lookup(name)
		schemas["block meta "+name] = key.Schema()
	}
	for name, route := range g.messages {
		schemas["message "+name] = route.kind.schema()
	}
	for name, kind := range g.shared {
		schemas["shared "+name] = kind.schema()
	}
	for _, f := range g.fields.all {
		schemas["field "+f.kind.Name] = codec.Schema{"type": f.kind.Type.String(), "default": f.kind.Default}
	}
	return schemas
}

// fingerprint digests the schemas of a game's data. Nodes with one fingerprint read the same data, so a region that one
// of them cannot read need not be offered to the others.
func (g *Game) fingerprint() string {
	schemas, digest := g.dataSchemas(), xxh3.New()
	for _, name := range slices.Sorted(maps.Keys(schemas)) {
		text, _ := json.Marshal(schemas[name]) // One that JSON cannot hold, for an infinite limit, counts by its name.
		fmt.Fprintf(digest, "%s %s\n", name, text)
	}
	return fmt.Sprintf("%016x", digest.Sum64())
}
