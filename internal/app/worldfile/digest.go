package worldfile

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/world"
)

// digest hashes each list apart, so that the order of a file's keys does not matter.
type digest struct{ entities, spawns, blocks, prefabs, tables, folder hasher }

func (d *digest) sum(spec world.Spec) string {
	var all hasher
	all.addValues(spec.Name, spec.Seed, spec.TickRate, spec.Reach, spec.Bounds, spec.Wrap, spec.SpawnPoint)
	if spec.Plugins != nil {
		all.addValues(slices.Sorted(slices.Values(spec.Plugins)))
	}
	settings := map[string][]byte{}
	for plugin, json := range spec.Settings {
		settings[strings.ToLower(plugin)], _ = codec.Canonical(nil, json)
	}
	for _, plugin := range slices.Sorted(maps.Keys(settings)) {
		all.addValues(plugin, settings[plugin])
	}
	all.addValues(d.entities.sum(), d.spawns.sum(), d.blocks.sum(), d.prefabs.sum())
	if d.tables.scratch != nil { // A file with none has the digest that it always had.
		all.addValues(d.tables.sum())
	}
	if d.folder.scratch != nil || spec.NoTerrain {
		all.addValues(d.folder.sum(), spec.NoTerrain)
	}
	return all.sum()
}

// hasher hashes decoded values, which are the same however their file was saved.
type hasher struct {
	state   xxh3.Hasher
	scratch []byte
}

func (h *hasher) add(b []byte) {
	h.scratch = b
	_, _ = h.state.Write(b)
}

func (h *hasher) addBytes(b []byte)            { h.add(append(h.scratch[:0], b...)) }
func (h *hasher) addValues(values ...any)      { h.add(fmt.Appendln(h.scratch[:0], values...)) }
func (h *hasher) addHolder(holder *ecs.Holder) { h.add(holder.AppendBinary(h.scratch[:0], true)) }

func (h *hasher) addBlock(b *world.Block) {
	h.add(append(b.AppendDocument(h.scratch[:0]), byte(b.Only)))
}

func (h *hasher) sum() string { return fmt.Sprintf("%x", h.state.Sum128().Bytes()) }
