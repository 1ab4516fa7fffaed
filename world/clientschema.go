package world

import "github.com/worldmesh/worldmesh/codec"

// clientSchemas describes all that the game and its players' clients send each other, by name.
func (g *Game) clientSchemas() (visible, private, inputs, outputs map[string]codec.Schema) {
	type described interface{ schema() codec.Schema }
	ofKind := func(kind string) map[string]codec.Schema {
		schemas := map[string]codec.Schema{}
		for _, name := range g.namesOf(kind) {
			handle, _ := declared[described](g, kind, name)
			schemas[name] = handle.schema()
		}
		return schemas
	}
	visible, private = map[string]codec.Schema{}, map[string]codec.Schema{}
	for _, c := range g.fedComponents() {
		if c.private {
			private[c.Name()] = c.schema()
		} else {
			visible[c.Name()] = c.schema()
		}
	}
	return visible, private, ofKind("input"), ofKind("output")
}
