package codec

import (
	"bytes"
	"slices"
	"strings"
)

type keySet [maxKeys / 64]uint64

func (s *keySet) has(i int) bool { return s[i/64]&(1<<(i%64)) != 0 }
func (s *keySet) add(i int)      { s[i/64] |= 1 << (i % 64) }

// A recordRead is the decoding of one object into one struct.
type recordRead struct {
	*record
	p       addr
	from    int    // the data's version, or the record's own if that is above its newest
	next    int    // the name after the last one met, which is the likeliest to come next
	seen    keySet // by name
	filled  keySet // by field
	unknown entries

	variantKey             string // the CodecMap's key, if the object is a variant
	sawVariant, sawVersion bool
}

func (rec *record) decode(r *reader, p addr) (Unknown, error) {
	if r.form == binaryForm && rec.spans[0].matches(r.src[r.pos:]) {
		return rec.readSpans(r, p)
	}
	return rec.decodeObject(r, p, "")
}

func (rec *record) decodeObject(r *reader, p addr, variantKey string) (Unknown, error) {
	d := recordRead{record: rec, p: p, variantKey: variantKey}
	start := r.pos
	if err := d.readVersion(r); err != nil {
		return nil, underKey(err, versionKey)
	}
	if err := r.open(kindObject); err != nil {
		return nil, err
	}
	return d.readRest(r, start)
}

// readRest reads to the end of the object that was opened at start.
func (d *recordRead) readRest(r *reader, start int) (Unknown, error) {
	validating := r.validating
	r.validating = validating && d.from == d.version // old data need only be valid once it is upgraded
	err := r.restOfMembers(func(key string, offset int) error { return d.readMember(r, key, offset) })
	r.validating = validating
	if err != nil {
		return nil, err
	}
	d.runSteps(d.p, d.from)
	if validating {
		if err := d.checkRest(); err != nil {
			return nil, placed(err, start)
		}
	}
	return d.unknown.pack()
}

func (rec *record) runSteps(p addr, from int) {
	for _, s := range rec.downgrades {
		if s.from <= from {
			s.run(p)
		}
	}
	for _, s := range rec.steps {
		if from < s.below {
			s.run(p)
		}
	}
}

func (d *recordRead) readVersion(r *reader) error {
	// A struct that has no Version yet knows a newer build's by the place and the type that the binary form gives it.
	if d.newest() == 0 && (!r.current || !bytes.HasPrefix(r.src[r.pos:], versionStart) || d.knows(versionKey)) {
		return nil
	}
	ahead, ok := r.find(versionKey)
	if !ok || ahead.peek() == kindNull {
		if r.form == jsonForm {
			d.from = d.guessVersion(r)
		}
		return nil
	}
	start := ahead.pos
	n, err := ahead.number("a whole number")
	if err != nil {
		return err
	}
	if n.tag != tagInt32 && n.finite() {
		s := scale(n.decimal(), 0)
		if v, ok := s.within(0, 1<<31-1); ok && !s.fraction {
			n = number{tag: tagInt32, bits: v}
		}
	}
	if n.tag != tagInt32 || n.signed() < 0 {
		return errorAt(start, "must be a whole number that is not negative, got %v", n)
	}
	switch d.from = int(n.bits); {
	case d.from <= d.newest():
	case r.current:
		return d.errNewer(start, d.from)
	default:
		d.from = d.version
		d.unknown = append(d.unknown, entry{role: roleVersion, body: binaryForm.number(nil, n)})
	}
	return nil
}

// guessVersion returns the latest version that the keys of JSON with no version allow.
func (d *recordRead) guessVersion(r *reader) int {
	version := d.version
	for i := range d.fields {
		if f := &d.fields[i]; f.until < version && d.lookup(f.key, d.version) < 0 {
			if _, ok := r.find(f.key); ok {
				version = f.until
			}
		}
	}
	return version
}

// lookup returns the index of key among the names of a version, or -1.
func (d *recordRead) lookup(key string, version int) int {
	if i := d.next; i < len(d.names) && d.names[i].text == key && d.fields[d.names[i].field].existsIn(version) {
		return i
	}
	for i, n := range d.names {
		if strings.EqualFold(n.text, key) && d.fields[n.field].existsIn(version) {
			return i
		}
	}
	return -1
}

func (d *recordRead) readMember(r *reader, key string, offset int) error {
	i := d.lookup(key, d.from)
	if i < 0 && d.from < d.version {
		i = d.lookup(key, d.version) // an older build writes its own version beside the newer keys that it kept
	}
	if i < 0 {
		return d.readOther(r, key, offset)
	}
	if d.seen.has(i) {
		return duplicateKey(offset, key)
	}
	n := d.names[i]
	f := &d.fields[n.field]
	d.seen.add(i)
	d.next = i + 1
	// A build from before a rename writes the old key beside the new one that it kept. The new one wins.
	if d.filled.has(n.field) {
		if n.former {
			return r.skip()
		}
		d.unknown = slices.DeleteFunc(d.unknown, func(e entry) bool { return e.role == roleInner && e.key == f.key })
	}
	d.filled.add(n.field)
	if f.required && r.validating && r.peek() == kindNull {
		return underKey(placed(errNull, r.pos), f.key)
	}
	kept, err := f.read(r, plus(d.p, f.offset))
	if err != nil {
		return underKey(err, f.key)
	}
	d.unknown.inner(f.key, kept)
	return nil
}

// readOther consumes a member that is not a field in the data's version.
func (d *recordRead) readOther(r *reader, key string, offset int) error {
	once := func(seen *bool) error {
		if *seen {
			return duplicateKey(offset, key)
		}
		*seen = true
		return r.skip()
	}
	switch {
	case d.isVersion(key):
		return once(&d.sawVersion)
	case d.variantKey != "" && strings.EqualFold(key, d.variantKey):
		return once(&d.sawVariant)
	case d.knows(key):
		if r.strict {
			return errorAt(offset, "the key %s does not exist in version %d", quoted(key), d.from)
		}
		return r.skip() // a retired field, which an older build has gone on writing
	case r.strict:
		keys := make([]string, len(d.written))
		for i, f := range d.written {
			keys[i] = f.key
		}
		return unknownName(offset, "key", key, keys)
	}
	if err := d.unknown.keep(r, roleMember, key, offset); err != nil {
		return underKey(err, key)
	}
	return nil
}

// checkRest validates what was not validated as it was read: defaults, and whatever a step may have changed.
func (d *recordRead) checkRest() error {
	changed := d.from != d.version || len(d.steps) > 0
	for i := range d.fields {
		f := &d.fields[i]
		if f.required && !d.filled.has(i) && f.existsIn(d.from) {
			return errorAt(0, "the key %q is required", f.key)
		}
		if f.existsIn(d.version) && (changed || !d.filled.has(i)) {
			if err := f.check(plus(d.p, f.offset)); err != nil {
				return underKey(err, f.key)
			}
		}
	}
	return nil
}
