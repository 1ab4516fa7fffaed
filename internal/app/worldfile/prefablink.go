package worldfile

import (
	"bytes"
	"encoding/base64"
	"regexp"
	"slices"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/world"
)

// This file makes the parts of a placed prefab name each other by their new UUIDs. Most components of a prefab have no
// codec here to say which fields are references, so references are found in the JSON, by their value.

// spelledRef matches a UUID as text, and 16 bytes in base64.
var spelledRef = regexp.MustCompile(`[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}|"[[:alnum:]+/]{22}=="`)

// A renaming returns the new UUID of an entity, and false for a UUID from outside the prefab.
type renaming func(old ecs.Ref) (ecs.Ref, bool)

// text renames every UUID in some JSON, key or value, and keeps the form of each.
func (rename renaming) text(json []byte) []byte {
	return spelledRef.ReplaceAllFunc(json, func(match []byte) []byte {
		if match[0] != '"' {
			old, _ := ecs.ParseRef(string(match))
			if ref, ok := rename(old); ok {
				return []byte(ref.String())
			}
		} else if old, err := base64.StdEncoding.AppendDecode(nil, bytes.Trim(match, `"`)); err == nil {
			if ref, ok := rename(ecs.Ref(old)); ok {
				return codec.AppendString(nil, base64.StdEncoding.EncodeToString(ref[:]))
			}
		}
		return match
	})
}

// The messages that wait on an entity are in their binary form, in base64.
const timersComponent = "world.Timers"

var timersCodec = codec.Keyed("Waiting", codec.Array(codec.Keyed("Value", codec.String)))

func (rename renaming) timers(registry *ecs.Registry, h *ecs.Holder) error {
	json, ok := h.AppendComponent(nil, timersComponent)
	if !ok {
		return nil
	}
	var messages []string
	kept, err := timersCodec.DecodeJSON(json, &messages)
	if err != nil {
		return err
	}
	for i, message := range messages {
		binary, _ := base64.StdEncoding.DecodeString(message)
		if old, err := codec.BinaryToJSON(nil, binary); err == nil {
			if renamed := rename.text(old); !bytes.Equal(renamed, old) {
				binary, _ = codec.JSONToBinary(nil, renamed)
				messages[i] = base64.StdEncoding.EncodeToString(binary)
			}
		}
	}
	value, err := registry.DecodeComponent(timersComponent, timersCodec.AppendJSON(nil, &messages, kept))
	if err == nil {
		h.PutValue(value)
	}
	return err
}

func savedRefs(h *ecs.Holder) (refs [2]ecs.Ref) {
	json, _ := h.AppendComponent(nil, uuidComponent)
	if _, err := uuidComponentCodec.DecodeJSON(json, &refs[1]); err != nil {
		refs[1] = ecs.Ref{}
	}
	refs[0] = h.Ref
	return refs
}

var mountCodec = codec.Keyed("Mount", ecs.RefCodec)

// link finds what names an entity, once the whole prefab has been read, so that a placing need search nothing else.
func (p *Prefab) link() {
	p.named = map[ecs.Ref]int{}
	for i, e := range slices.Backward(p.entities) {
		p.named[e.saved[0]], p.named[e.saved[1]] = i, i
	}
	if delete(p.named, ecs.Ref{}); len(p.named) == 0 {
		return
	}
	var found bool
	search := renaming(func(old ecs.Ref) (ecs.Ref, bool) {
		_, named := p.named[old]
		found = found || named
		return old, false
	})
	for kind, block := range p.palette {
		if found = false; block.Data != nil {
			search.text(block.Data.AppendDocument(nil))
		}
		if found {
			p.linkedKinds = append(p.linkedKinds, kind)
		}
	}
	registry, riders := p.world.Game().Components(), map[int][]int{}
	var afoot []int
	for i := range p.entities {
		e := &p.entities[i]
		h, err := registry.DecodeBinary(e.binary, true)
		if err != nil {
			continue // Placing it will say so.
		}
		var mount ecs.Ref
		json, _ := h.AppendComponent(nil, world.Rider.Untyped().Name())
		_, _ = mountCodec.DecodeJSON(json, &mount)
		if on, rides := p.named[mount]; rides {
			riders[on] = append(riders[on], i)
		} else {
			afoot = append(afoot, i)
		}
		found, h.Ref = false, ecs.Ref{}
		h.RemoveNamed(uuidComponent)
		search.text(h.AppendDocument(nil))
		_ = search.timers(registry, h)
		e.linked = found
	}
	p.stack(afoot, riders)
}

// stack gives the riders of some mounts their tiers. A ring of riders has nobody at the bottom, and stays in tier 0.
func (p *Prefab) stack(mounts []int, riders map[int][]int) {
	for i := 0; i < len(mounts); i++ {
		for _, rider := range riders[mounts[i]] {
			p.entities[rider].tier = p.entities[mounts[i]].tier + 1
			mounts = append(mounts, rider)
		}
	}
}

// renamingTo returns the renaming of a placing, in which the nth entity gets refs[n].
func (p *Prefab) renamingTo(refs []ecs.Ref) renaming {
	return func(old ecs.Ref) (ecs.Ref, bool) {
		if i, ok := p.named[old]; ok {
			return refs[i], true
		}
		return old, false
	}
}

func (p *Prefab) renamedPalette(refs []ecs.Ref) (palette []world.Block, err error) {
	if len(p.linkedKinds) == 0 {
		return p.palette, nil
	}
	palette = slices.Clone(p.palette)
	for _, kind := range p.linkedKinds {
		document := p.renamingTo(refs).text(palette[kind].Data.AppendDocument(nil))
		if palette[kind].Data, _, err = p.world.Game().Components().DecodeBlockDocument(document); err != nil {
			return nil, err
		}
	}
	return palette, nil
}

func (p *Prefab) renamedEntity(n int, refs []ecs.Ref) (*ecs.Holder, error) {
	registry, e := p.world.Game().Components(), &p.entities[n]
	h, err := registry.DecodeBinary(e.binary, true)
	if err == nil && e.linked {
		others := p.renamingTo(refs)
		rename := renaming(func(old ecs.Ref) (ecs.Ref, bool) {
			if !old.IsZero() && slices.Contains(e.saved[:], old) { // Another may have been saved with the same.
				return refs[n], true
			}
			return others(old)
		})
		if h, _, err = registry.DecodeDocument(rename.text(h.AppendDocument(nil))); err == nil {
			err = rename.timers(registry, h)
		}
	}
	if err != nil {
		return nil, err
	}
	return h, identify(registry, h, refs[n])
}
