// Package worldfile reads the files that users bring: world files, prefabs and players. Whatever is wrong with one is
// found while it is read, and reported as a [jsonfile.Error].
package worldfile

import (
	"fmt"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/app/hytale"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/internal/wire/jsonfile"
	"github.com/worldmesh/worldmesh/world"
)

// Limits on a world file, with its spawns and prefabs counted in.
const (
	maxEntities = 50_000_000
	maxBlocks   = 200_000_000
	maxSpawns   = 100_000
	maxPrefabs  = 100_000
)

// File is a world file that has been read and checked. It never changes, so goroutines may share it.
type File struct {
	World *world.World
	// Digest tells one content from another. It depends on neither RegionChunks nor how the files were saved.
	Digest   string
	Warnings []string
	// Template is set if the file says that it is one. A cluster then makes instances of it, and does not host World.
	Template *Template
	// Refs are the UUIDs that the file gives, in its order.
	Refs []ecs.Ref
	// Inputs are the prefabs, tables and region files that it names, each as it was just before it was read.
	Inputs []Input

	// Listed entities and blocks are held as parcels, which are far smaller than their text. Spawns and prefabs,
	// which can stand for any amount, are expanded only by Populate.
	entities   []wire.Parcel
	blocks     []wire.Parcel
	spawns     []*spawn
	placements []placement
	// folder is the Map, or nil.
	folder *hytale.World
	stated []statedRef
	// links go by the places of their ends in named.
	links []linkTable
	named []ecs.Ref
}

// Load reads the world file at path, and the prefabs that it names.
func Load(path string, game *world.Game, overrides Overrides) (*File, error) {
	source, err := jsonfile.OpenFile(path)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	return read(source, game, overrides)
}

// Parse is [Load] for a file in memory. Prefabs are looked for beside name.
func Parse(name string, content []byte, game *world.Game, overrides Overrides) (*File, error) {
	source, err := jsonfile.NewFile(name, content)
	if err != nil {
		return nil, err
	}
	return read(source, game, overrides)
}

// read makes two passes, because the lists are checked against the world, whose keys may come after them.
func read(source *jsonfile.File, game *world.Game, overrides Overrides) (*File, error) {
	w, keys, err := readWorld(source, game, overrides)
	if err != nil {
		return nil, err
	}
	file, err := readContents(source, w, keys.folder)
	if err == nil && keys.template {
		file.Template, err = newTemplate(source, file)
	}
	return file, err
}

// Populate passes the world's first contents to emit: its map, entities, spawns, blocks, prefabs, and then what plugins
// add. It gives the same parcels on every call and every node. Their slices are shared between calls, and not to be
// changed.
func (f *File) Populate(emit func(wire.Parcel)) error {
	filling := engine.NewFilling(f.World, emit)
	if emit = filling.Add; f.folder != nil {
		if err := f.placeMap(emit); err != nil {
			return err
		}
	}
	for _, parcel := range f.entities {
		emit(parcel)
	}
	for _, s := range f.spawns {
		if err := s.scatter(f.World, emit); err != nil {
			return fmt.Errorf("spawning in world %q: %w", f.World.Spec().Name, err)
		}
	}
	for _, parcel := range f.blocks {
		emit(parcel)
	}
	for _, p := range f.placements {
		if err := p.prefab.Place(p.at, p.refs.sequence(f.World), emit); err != nil {
			return err
		}
	}
	for _, links := range f.links {
		if err := filling.Link(links.kind, f.named, links.pairs, links.values); err != nil {
			return err
		}
	}
	return filling.Finish()
}
