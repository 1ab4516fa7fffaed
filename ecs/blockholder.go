package ecs

import (
	"fmt"
	"strings"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/internal/base/only"
	"github.com/worldmesh/worldmesh/meta"
)

// BlockMeta is the registry of meta keys for blocks. A key's default is made from the block's position.
var BlockMeta = meta.NewRegistry[BlockPos]()

// BlockHolder is a block's components and meta outside any store, with whatever of them this build does not know. The
// zero BlockHolder is empty and usable.
type BlockHolder struct {
	// Components is used for nothing else: its ids and its entity meta are ignored.
	Components Holder
	Meta       meta.Store[BlockPos]
}

// NewBlockHolder returns a holder of the values.
func NewBlockHolder(values ...Value) *BlockHolder {
	return &BlockHolder{Components: *NewHolder(values...)}
}

// IsEmpty reports whether there are neither components nor meta, as in a nil holder.
func (h *BlockHolder) IsEmpty() bool {
	return h == nil || len(h.Components.parts) == 0 && h.Meta.Len() == 0
}

// Validate is [Holder.Validate] for a block.
func (h *BlockHolder) Validate() error {
	if err := h.Meta.Validate(); err != nil {
		return codec.AsError(err).Within(0, "Meta")
	}
	return h.Components.Validate()
}

// Unreadable is [Holder.Unreadable] for a block. The holder may be nil.
func (h *BlockHolder) Unreadable() error {
	if h == nil {
		return nil
	}
	return unreadable(h.Components.parts, h.Meta.Unreadable(only.Engine{}))
}

// AppendBinary appends the holder's binary form, leaving out transient and local data unless transient is set.
func (h *BlockHolder) AppendBinary(dst []byte, transient bool) []byte {
	start := len(dst)
	dst = BlockMeta.AppendBinary(append(dst, 0), &h.Meta, transient)
	components := Holder{parts: h.Components.parts}
	return components.AppendBinary(setUvarint(dst, start, len(dst)-start-1), transient)
}

// DecodeBlockBinary reads the form of [BlockHolder.AppendBinary], as [Registry.DecodeBinary] reads an entity's.
func (r *Registry) DecodeBlockBinary(src []byte, transient bool) (*BlockHolder, error) {
	values, rest, ok := cutField(src)
	if !ok {
		return nil, errMalformedBlocks
	}
	components, err := r.DecodeBinary(rest, transient)
	if err != nil {
		return nil, err
	}
	h := &BlockHolder{Components: *components}
	if err := BlockMeta.DecodeStored(only.Engine{}, values, &h.Meta, transient); err != nil {
		return nil, err
	}
	return h, nil
}

// AppendMembers appends "Components" and "Meta" to an open JSON object, each after a comma and only if it is not empty.
func (h *BlockHolder) AppendMembers(dst []byte) []byte {
	if len(h.Components.parts) > 0 {
		dst = h.Components.AppendComponents(append(dst, `,"Components":`...))
	}
	const key = `,"Meta":`
	if withMeta := BlockMeta.AppendJSON(append(dst, key...), &h.Meta, true); len(withMeta) > len(dst)+len(key+"{}") {
		return withMeta
	}
	return dst
}

// AppendDocument appends the holder as a JSON object of those members.
func (h *BlockHolder) AppendDocument(dst []byte) []byte {
	start := len(dst)
	if dst = h.AppendMembers(dst); len(dst) == start {
		return append(dst, "{}"...)
	}
	dst[start] = '{'
	return append(dst, '}')
}

// DecodeBlockDocument reads an object with "Components" and "Meta", as [Registry.DecodeDocument] reads an entity's. The
// holder is nil if it would be empty. An error is a [*codec.Error].
func (r *Registry) DecodeBlockDocument(src []byte) (*BlockHolder, []*codec.Error, error) {
	d, h := documentReader{registry: r, holder: new(Holder)}, new(BlockHolder)
	seen := map[string]bool{}
	err := codec.Members(src, func(key string, value []byte, offset int64) error {
		lower := strings.ToLower(key)
		if seen[lower] {
			return fmt.Errorf("duplicate key %q", key)
		}
		switch seen[lower] = true; lower {
		case "components":
			return d.components(value, offset, "Components.")
		case "meta":
			return BlockMeta.DecodeJSON(value, &h.Meta)
		}
		return fmt.Errorf("unknown key %.64q (a block's data has Components and Meta)", key)
	})
	if h.Components = *d.holder; err != nil || h.IsEmpty() {
		return nil, nil, err
	}
	return h, d.warnings, nil
}
