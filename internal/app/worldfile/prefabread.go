package worldfile

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/base/suggest"
	"github.com/worldmesh/worldmesh/internal/wire/jsonfile"
	"github.com/worldmesh/worldmesh/world"
)

// prefabVersion is the one version of prefab files that is read.
const prefabVersion = 8

var (
	prefabKeys = []string{"version", "blockIdVersion", "anchorX", "anchorY", "anchorZ", "blocks", "fluids", "entities"}

	cellX = codec.Field("x", coordinateCodec, func(b *world.Block) *int32 { return &b.At.X }).Required()
	cellY = codec.Field("y", coordinateCodec, func(b *world.Block) *int32 { return &b.At.Y }).Required()
	cellZ = codec.Field("z", coordinateCodec, func(b *world.Block) *int32 { return &b.At.Z }).Required()

	cellNameCodec = codec.String.With(codec.NonEmpty[string]())
)

// cellList is one of a prefab's two lists of cells.
type cellList struct {
	codec codec.Codec[world.Block]
	keys  []string
}

var (
	prefabBlocks = cellList{
		codec.Builder(world.Block{Only: world.SolidPart}, cellX, cellY, cellZ,
			codec.Field("name", cellNameCodec, func(b *world.Block) *string { return &b.Name }).Required(),
			codec.Field("rotation", codec.Integer, func(b *world.Block) *int32 { return &b.Rotation }),
			codec.Field("filler", codec.Integer, func(b *world.Block) *int32 { return &b.Filler }),
			codec.Field("support", codec.Integer, func(b *world.Block) *int32 { return &b.Support }),
		),
		[]string{"x", "y", "z", "name", "rotation", "filler", "support", "components"},
	}
	prefabFluids = cellList{
		codec.Builder(world.Block{Only: world.FluidPart}, cellX, cellY, cellZ,
			codec.Field("name", cellNameCodec, func(b *world.Block) *string { return &b.Fluid.Name }).Required(),
			codec.Field("level", codec.Integer, func(b *world.Block) *int32 { return &b.Fluid.Level }),
		),
		[]string{"x", "y", "z", "name", "level"},
	}
)

// ReadPrefab reads a prefab to be placed in w, from a stream that errors call name. The caller bounds its length.
func ReadPrefab(name string, src io.Reader, w *world.World) (*Prefab, error) {
	p := prefabReader{entity: &entityReader{game: w.Game()}, undigested: true}
	return p.read(jsonfile.NewReader(name, src), w)
}

// maxSpellings bounds those that a reader remembers, and maxSpelling the bytes in each.
const maxSpellings, maxSpelling = 1 << 14, 512

// spelling is the text of a cell after its position, in one of the two lists.
type spelling struct {
	list *cellList
	text string
}

type prefabReader struct {
	*Prefab
	entity *entityReader
	kinds  map[world.Block]uint32
	// spelled has the kinds of the cells that have been read in full.
	spelled map[spelling]uint32
	version *int64
	// flaw is the first fault in an element. It waits until the version is known, which may come last and explain it.
	flaw error

	// undigested is set if the prefab is not a part of a world file, and its cells need no hashing.
	undigested                       bool
	blockHash, fluidHash, entityHash hasher
}

func readPrefab(r *jsonfile.Reader, w *world.World, entity *entityReader) (*Prefab, error) {
	return (&prefabReader{entity: entity}).read(r, w)
}

func (p *prefabReader) read(r *jsonfile.Reader, w *world.World) (*Prefab, error) {
	p.Prefab = &Prefab{world: w, name: r.Place().File}
	p.kinds, p.spelled = map[world.Block]uint32{}, map[spelling]uint32{}
	if err := r.Document(prefabKeys, func(key string) error { return p.member(r, key) }); err != nil {
		return nil, err
	}
	if p.version == nil {
		return nil, jsonfile.Place{File: p.name, Line: 1, Column: 1}.Refuse("",
			`the key "version" is required: this build reads prefabs of version %d`, prefabVersion)
	}
	if p.flaw != nil {
		return nil, p.flaw
	}
	p.link()
	p.digest = fmt.Sprint(p.anchor, p.blockHash.sum(), p.fluidHash.sum(), p.entityHash.sum())
	p.Warnings = p.entity.warnings.texts
	return p.Prefab, nil
}

func (p *prefabReader) member(r *jsonfile.Reader, key string) error {
	switch key {
	case "blocks":
		return p.list(r, func(v jsonfile.Value) error { return p.addCell(v, &prefabBlocks, &p.blockHash) })
	case "fluids":
		return p.list(r, func(v jsonfile.Value) error { return p.addCell(v, &prefabFluids, &p.fluidHash) })
	case "entities":
		return p.list(r, p.addEntity)
	case "version":
		return p.readVersion(r)
	}
	anchor := map[string]*int32{"anchorX": &p.anchor.X, "anchorY": &p.anchor.Y, "anchorZ": &p.anchor.Z}[key]
	if anchor == nil {
		if near, ok := suggest.Nearest(key, prefabKeys); ok && near != key {
			p.entity.warnings.addIgnoredKey(jsonfile.Value{Place: r.Place()}, key, prefabKeys)
		}
		return r.Skip()
	}
	v, err := r.Value()
	if err != nil {
		return err
	}
	return jsonfile.Decode(v, coordinateCodec, anchor)
}

func (p *prefabReader) readVersion(r *jsonfile.Reader) error {
	v, err := r.Value()
	if err != nil {
		return err
	}
	p.version = new(int64)
	if err := jsonfile.Decode(v, codec.Long, p.version); err != nil {
		return err
	}
	if *p.version != prefabVersion {
		return v.RefuseAt("", "prefab version %.40s is not supported: this build reads version %d",
			v.JSON, prefabVersion)
	}
	return nil
}

func (p *prefabReader) list(r *jsonfile.Reader, add func(jsonfile.Value) error) error {
	return r.List(func(v jsonfile.Value) error {
		if p.flaw == nil {
			p.flaw = add(v)
		}
		if p.version == nil {
			return nil
		}
		return p.flaw
	})
}

func (p *prefabReader) addCell(v jsonfile.Value, list *cellList, hash *hasher) (err error) {
	at, rest, plain := cutPosition(v.JSON)
	kind, known := p.spelled[spelling{list, string(rest)}]
	if !known {
		if at, kind, err = p.readCell(v, list); err != nil {
			return err
		}
		if plain && p.palette[kind].Data == nil && len(p.spelled) < maxSpellings && len(rest) <= maxSpelling {
			p.spelled[spelling{list, string(rest)}] = kind
		}
	}
	if !p.undigested {
		block := p.palette[kind]
		block.At = at
		hash.addBlock(&block)
	}
	p.cells.add(cell{at, kind})
	p.cellSpan.include(corner(at))
	return nil
}

func (p *prefabReader) readCell(v jsonfile.Value, list *cellList) (at ecs.BlockPos, kind uint32, _ error) {
	if v.IsNull() {
		return at, 0, v.RefuseAt("", "must be an object, got null")
	}
	var block world.Block
	others, err := list.codec.DecodeJSON(v.JSON, &block)
	if err != nil {
		return at, 0, v.Refuse(err)
	}
	if others != nil {
		if err := p.readOthers(v, list, &block); err != nil {
			return at, 0, err
		}
	}
	p.entity.warnings.checkNames(v, block.Cell)
	if kind, err = p.kindOf(block); err != nil {
		return at, 0, v.RefuseAt("", "%v", err)
	}
	return block.At, kind, nil
}

// readOthers reads the keys of a cell that its codec leaves: components, and any that have no meaning here.
func (p *prefabReader) readOthers(v jsonfile.Value, list *cellList, block *world.Block) error {
	return v.Members(func(key string, value jsonfile.Value) error {
		switch {
		case !slices.ContainsFunc(list.keys, func(known string) bool { return strings.EqualFold(known, key) }):
			p.entity.warnings.addIgnoredKey(value, key, list.keys)
		case !strings.EqualFold(key, "components") || value.IsNull():
		case block.Data != nil:
			return value.RefuseAt("", `duplicate key "components"`)
		default:
			data, warnings, err := p.world.Game().Components().DecodeBlockDocument(value.JSON)
			if err != nil {
				return value.Refuse(err)
			}
			if block.Data = data; data != nil && block.Name == emptyName {
				block.Data, warnings = nil, []*codec.Error{{Cause: "the components of an Empty block are ignored"}}
			}
			p.entity.warnings.addAll(value, warnings)
		}
		return nil
	})
}

// kindOf returns a block's index in the palette, checking and adding it if it is new.
func (p *prefabReader) kindOf(block world.Block) (uint32, error) {
	// Where the block will stand is not known yet, so it is checked at a place that is inside the world.
	block.At = ecs.BlockPos{}
	if b := p.world.Spec().Bounds; b != nil {
		block.At.X, block.At.Z = int32(b.MinX), int32(b.MinZ)
	}
	if kind, ok := p.kinds[block]; ok {
		return kind, nil
	}
	kind := uint32(len(p.palette))
	if p.palette = append(p.palette, block); block.Data == nil {
		p.kinds[block] = kind
	}
	return kind, p.world.CheckBlock(&block)
}

func (p *prefabReader) addEntity(v jsonfile.Value) error {
	h, err := p.entity.readIn(p.world, v)
	if err != nil {
		return err
	}
	if h.Has(world.NameType) {
		return v.RefuseAt("Components", "cannot give a name, since a prefab may be placed many times; leave it out")
	}
	if t := ecs.TransformType.In(h).Get(); t != nil {
		p.entitySpan.include(t.Position)
	}
	p.entityHash.addHolder(h)
	if err := holdFrozen(p.world.Game().Components(), h); err != nil {
		return v.RefuseAt("Components."+velocityComponent, "%v", err)
	}
	p.entities = append(p.entities, prefabEntity{binary: h.AppendBinary(nil, true), saved: savedRefs(h)})
	return nil
}

// frozenComponent marks an NPC that stood still where it was saved, whatever velocity it had been left with.
const frozenComponent = "Frozen"

// holdFrozen takes a frozen entity's velocity away, unless the game has its own meaning for the mark.
func holdFrozen(registry *ecs.Registry, h *ecs.Holder) error {
	velocity := registry.Lookup(velocityComponent)
	_, frozen := h.AppendComponent(nil, frozenComponent)
	if !frozen || registry.Lookup(frozenComponent) != nil || velocity == nil || !h.Has(velocity) {
		return nil
	}
	json, _ := h.AppendComponent(nil, velocityComponent)
	var was ecs.Vec3
	otherFields, err := velocityCodec.DecodeJSON(json, &was)
	if err != nil || was == (ecs.Vec3{}) {
		return nil // It is still already, or the game's Velocity has another shape.
	}
	return velocity.PutBinaryIn(h, velocityCodec.AppendBinary(nil, new(ecs.Vec3), otherFields))
}
