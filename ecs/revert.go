package ecs

import "github.com/worldmesh/worldmesh/internal/base/only"

// Revert is for the engine alone. It gives an entity back the values and the meta of a [Store.Copy] of it, which it
// takes over. It moves no row, so it may be called within a loop. The entity must have the same components as when it
// was copied.
func (s *Store) Revert(_ only.Engine, e Entity, copied *Holder) {
	for _, p := range copied.parts {
		s.putPart(e, p)
	}
	*s.Meta(e), *copied = copied.meta, Holder{}
}
