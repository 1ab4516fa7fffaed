package codec

import "slices"

// A span is a stretch of a record's binary form: a template, then one field whose length varies. The template holds
// the fields of fixed layout up to there, and that field's key. The last span ends the object instead.
type span struct {
	*template
	then *field // nil in the last

	// What a reader has met by the end of the span, should the next one not match.
	seen, filled keySet
}

func (rec *record) planSpans() {
	s := span{template: new(template)}
	s.constant(rec.encodeVersion([]byte{tagObject}, binaryForm, nil))
	for i := range rec.fields {
		f := &rec.fields[i]
		if !f.existsIn(rec.version) {
			continue
		}
		s.constant(f.label[binaryForm])
		s.filled.add(i)
		s.seen.add(slices.IndexFunc(rec.names, func(n name) bool { return n.field == i && n.text == f.oldestKey() }))
		if f.template != nil {
			s.embed(f.template, f.offset)
			continue
		}
		s.then = f
		rec.spans = append(rec.spans, s)
		s.template, s.then = new(template), nil
	}
	s.constant([]byte{tagEnd})
	rec.spans = append(rec.spans, s)
}

func (rec *record) layout() *template {
	if len(rec.spans) > 1 || slices.ContainsFunc(rec.steps, func(s step) bool { return s.below == always }) {
		return nil
	}
	return rec.spans[0].template
}

func (rec *record) writeSpans(dst []byte, p addr) []byte {
	for i := range rec.spans {
		s := &rec.spans[i]
		if dst = s.write(dst, p); s.then != nil {
			dst = s.then.encode(dst, binaryForm, plus(p, s.then.offset), nil)
		}
	}
	return dst
}

// readSpans decodes an object whose first span matches. Where the input parts from this build's layout, the general
// decoder carries on from that point, so nothing is read twice.
func (rec *record) readSpans(r *reader, p addr) (Unknown, error) {
	start := r.pos
	if err := r.descend(); err != nil {
		return nil, err
	}
	var unknown entries
	for i := 0; ; i++ {
		s := &rec.spans[i]
		s.load(r.src[r.pos:], p)
		r.pos += len(s.bytes)
		if s.then == nil {
			r.depth--
			rec.runSteps(p, rec.version)
			return unknown.pack()
		}
		kept, err := s.then.read(r, plus(p, s.then.offset))
		if err != nil {
			return nil, underKey(err, s.then.key)
		}
		unknown.inner(s.then.key, kept)
		if !rec.spans[i+1].matches(r.src[r.pos:]) {
			d := recordRead{
				record: rec, p: p, from: rec.version, sawVersion: true,
				seen: s.seen, filled: s.filled, unknown: unknown,
			}
			return d.readRest(r, start)
		}
	}
}
