package verbatim

import (
	"cmp"
	"fmt"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/base/only"
)

// Block returns a block's document, with a seal if [ReadBlockData] would not give its data back without one, as it
// would not if that is invalid. bare gives the document without the data.
func Block(document []byte, data *ecs.BlockHolder, invalid bool, bare func() []byte) []byte {
	if !invalid && !Doubtful(document) {
		return document
	}
	exact := data.AppendBinary(nil, true)
	switch {
	case !readable(document):
		return seal(bare(), exact)
	case invalid || lostText(document, exact):
		return seal(document, exact)
	}
	return document
}

// ReadBlockData is [ReadEntity] for the components and meta in a block's document. It returns the other members too, as
// an object. The offsets in its errors mean nothing.
func ReadBlockData(r *ecs.Registry, document []byte) (data *ecs.BlockHolder, rest []byte, err error) {
	m, err := split(document)
	if err != nil {
		return nil, nil, err
	}
	if m.seal != nil {
		data, err = unseal(&m, r.DecodeBlockBinary)
		return data, m.rest, err
	}
	h, err := r.DecodeTrustedDocument(fmt.Appendf(nil, `{"Components":%s}`, cmp.Or(string(m.components), "null")))
	if err != nil {
		return nil, nil, err
	}
	data = &ecs.BlockHolder{Components: *h}
	if err := ecs.BlockMeta.DecodeTrustedJSON(only.Engine{}, m.meta, &data.Meta); err != nil {
		return nil, nil, err
	}
	return data, m.rest, data.Validate()
}
