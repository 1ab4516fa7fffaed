package worldfile

import (
	"cmp"
	"fmt"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/app/hytale"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/wire/jsonfile"
	"github.com/worldmesh/worldmesh/world"
)

// batchSize is how many blocks are turned into parcels at once.
const batchSize = 4096

// contentReader reads a world file's lists.
type contentReader struct {
	*File
	name     string
	entity   entityReader
	digest   digest
	explicit map[ecs.Ref]listed
	// derived are all the UUIDs that the file's entities get from the seed.
	derived []refRange
	unnamed uint64
	prefabs map[string]*Prefab
	batch   []world.Block
	names   names
	// linkTables are read last.
	linkTables []tableEntry

	entityCount, blockCount, tableCount, linkCount int64
}

// listed is where an element of Entities stands.
type listed struct{ index, line, column int }

func readContents(source *jsonfile.File, w *world.World, folder *hytale.World) (*File, error) {
	c := contentReader{
		File: &File{World: w}, name: source.Name, entity: entityReader{game: w.Game()},
		explicit: map[ecs.Ref]listed{}, prefabs: map[string]*Prefab{},
	}
	lists := map[string]func(jsonfile.Value) error{
		"Entities": c.addEntity, "Spawns": c.addSpawn, "Blocks": c.addBlock, "Prefabs": c.addPlacement,
		"Tables": c.addTable,
	}
	r := source.Reader()
	err := r.Document(fileKeys, func(key string) error {
		if add := lists[key]; add != nil {
			return r.List(add)
		}
		return r.Skip()
	})
	if err != nil {
		return nil, err
	}
	if folder != nil {
		if err := c.addMap(folder); err != nil {
			return nil, err
		}
	}
	for _, t := range c.linkTables {
		if err := c.readLinkTable(t); err != nil {
			return nil, err
		}
	}
	if err := c.checkDerived(); err != nil {
		return nil, err
	}
	c.flushBlocks()
	c.Digest, c.Warnings = c.digest.sum(w.Spec()), c.entity.warnings.texts
	return c.File, nil
}

// count adds to the world's totals, and refuses the part of v at path if that takes them past a limit.
func (c *contentReader) count(entities, blocks int64, v jsonfile.Value, path string) error {
	c.entityCount, c.blockCount = c.entityCount+entities, c.blockCount+blocks
	switch {
	case c.entityCount > maxEntities:
		return v.RefuseAt(path, "too many entities: the limit for a world file is %d", maxEntities)
	case c.blockCount > maxBlocks:
		return v.RefuseAt(path, "too many blocks: the limit for a world file is %d", maxBlocks)
	}
	return nil
}

const unnamedPurpose = "Entities"

func (c *contentReader) addEntity(v jsonfile.Value) error {
	h, err := c.entity.readIn(c.World, v)
	if err != nil {
		return err
	}
	if name, given := world.NameType.In(h).Get(), h.Ref; name != nil {
		if err := c.giveName(h, *name, namePlace{&c.name, v.Place.Line}); err != nil {
			return v.RefuseAt("", "the name %v", err)
		} else if !given.IsZero() && given != h.Ref {
			return v.RefuseAt("UUID", "must be left out, or be %v, which the entity's name gives", h.Ref)
		}
	}
	if first, twice := c.explicit[h.Ref]; twice {
		return v.RefuseAt("UUID", "%v is given twice: first in Entities[%d], at %v",
			h.Ref, first.index, c.placeOf(first))
	}
	if h.Ref.IsZero() {
		h.Ref = engine.DeriveRef(c.World, unnamedPurpose, c.unnamed)
		c.unnamed++
	} else {
		c.explicit[h.Ref] = listed{len(c.entities), v.Place.Line, v.Place.Column}
		c.Refs = append(c.Refs, h.Ref)
		c.stated = append(c.stated, statedRef{h.Ref, *cmp.Or(world.NameType.In(h).Get(), new(string))})
	}
	c.digest.entities.addHolder(h)
	c.entities = append(c.entities, engine.Arrival(c.World, h, ecs.Spawn))
	return c.count(1, 0, v, "")
}

func (c *contentReader) placeOf(l listed) jsonfile.Place {
	return jsonfile.Place{File: c.name, Line: l.line, Column: l.column}
}

// checkDerived refuses a listed UUID that the seed gives to another entity, as happens when an entity is copied from
// an export back into the file that spawned it.
func (c *contentReader) checkDerived() error {
	if len(c.explicit) == 0 {
		return nil
	}
	for _, refs := range append(c.derived, refRange{unnamedPurpose, c.unnamed}) {
		for n := range refs.count {
			ref := engine.DeriveRef(c.World, refs.purpose, n)
			if at, ok := c.explicit[ref]; ok {
				return c.placeOf(at).Refuse(fmt.Sprintf("Entities[%d].UUID", at.index),
					"%v is given twice: the seed gives it to one of %s; choose another, or leave it out",
					ref, refs.purpose)
			}
		}
	}
	return nil
}

// refRange is the first so many UUIDs that the seed gives for a purpose.
type refRange struct {
	purpose string
	count   uint64
}

func (r refRange) sequence(w *world.World) func() ecs.Ref {
	var n uint64
	return func() ecs.Ref {
		n++
		return engine.DeriveRef(w, r.purpose, n-1)
	}
}

func (c *contentReader) addBlock(v jsonfile.Value) error {
	block, warnings, err := engine.DecodeBlock(c.World, v.JSON)
	if err != nil {
		return v.Refuse(err)
	}
	c.entity.warnings.addAll(v, warnings)
	c.entity.warnings.checkNames(v, block.Cell)
	c.digest.blocks.addBlock(&block)
	if c.batch = append(c.batch, block); len(c.batch) == batchSize {
		c.flushBlocks()
	}
	return c.count(0, 1, v, "")
}

func (c *contentReader) flushBlocks() {
	c.blocks = append(c.blocks, engine.Placement(c.World, c.batch)...)
	c.batch = c.batch[:0]
}
