package ecs

import "github.com/worldmesh/worldmesh/meta"

// EntityMeta is the registry of meta keys for entities. A key's default is made from the entity's Ref.
var EntityMeta = meta.NewRegistry[Ref]()

var noMeta meta.Store[Ref]

// Meta returns the entity's meta for reading or writing. Ask for it afresh each time, since that is how
// [Store.Changes] learns that it may have changed.
func (s *Store) Meta(e Entity) *meta.Store[Ref] {
	s.locate(e)
	x := s.ensureExtra(e.slot)
	if s.tracker != nil {
		s.tracker.mark(e.slot, suspectMeta)
	}
	return &x.meta
}

// PeekMeta is Meta for a caller that only reads. It may return nil, which reads as empty, if the entity has none.
func (s *Store) PeekMeta(e Entity) *meta.Store[Ref] {
	s.locate(e)
	if x := s.extraOf(e.slot); x != nil {
		return &x.meta
	}
	return nil
}

// Meta returns the holder's meta.
func (h *Holder) Meta() *meta.Store[Ref] { return &h.meta }

// AppendMeta appends the entity's meta as a JSON object, with or without its transient values. If there are none it
// appends nothing, and returns false.
func (s *Store) AppendMeta(dst []byte, e Entity, transient bool) ([]byte, bool) {
	return appendMetaJSON(dst, s.PeekMeta(e), transient)
}

func appendMetaJSON(dst []byte, m *meta.Store[Ref], transient bool) ([]byte, bool) {
	if m.Len() == 0 {
		return dst, false
	}
	out := EntityMeta.AppendJSON(dst, m, transient)
	if len(out) == len(dst)+len("{}") {
		return dst, false
	}
	return out, true
}
