package codec

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

const (
	// maxKeys is how many keys, former ones included, the codec of one struct may have.
	maxKeys = 256

	versionKey = "Version"
	always     = math.MaxInt // the step.below of an AfterDecode
)

// A record is the node of a struct.
type record struct {
	fields  []field
	version int // 0 when it has none
	steps   []step
	names   []name       // the fields' keys in order, then their former keys
	written []*field     // the fields of the present version
	spans   []span       // of the binary form
	floats  *floatFields // nil unless they are all that there is to validate

	downgrades []downgradeStep // from the highest version down
}

type field struct {
	*shape
	key          string
	former       []string
	offset       uintptr
	required     bool
	since, until int
	label        [2][]byte // the key, ready to append in each form
}

type name struct {
	text   string
	field  int
	former bool
}

// A step runs on values decoded from a version below its own.
type step struct {
	below int
	run   func(addr)
}

func (f *field) existsIn(version int) bool { return f.since <= version && version <= f.until }

func (f *field) oldestKey() string {
	if len(f.former) > 0 {
		return f.former[0]
	}
	return f.key
}

// compile checks the definition, and works out what encoding and decoding need.
func (rec *record) compile() error {
	slices.SortStableFunc(rec.downgrades, func(a, b downgradeStep) int { return cmp.Compare(b.from, a.from) })
	for _, s := range rec.downgrades {
		if s.from <= rec.version {
			return fmt.Errorf("there is a Downgrade from version %d, but the Version is %d", s.from, rec.version)
		}
	}
	var former []name
	for i := range rec.fields {
		f := &rec.fields[i]
		if f.since > min(f.until, rec.newest()) {
			return fmt.Errorf("the field %q exists in no version up to the present one, %d", f.key, rec.version)
		}
		rec.names = append(rec.names, name{text: f.key, field: i})
		for _, key := range f.former {
			former = append(former, name{text: key, field: i, former: true})
		}
		f.label = [2][]byte{binaryForm: binaryForm.key(nil, f.oldestKey()), jsonForm: jsonForm.key(nil, f.key)}
		if f.existsIn(rec.version) {
			rec.written = append(rec.written, f)
		}
	}
	rec.names = append(rec.names, former...)
	slices.SortStableFunc(rec.steps, func(a, b step) int { return cmp.Compare(a.below, b.below) })
	for _, s := range rec.steps {
		if s.below != always && (s.below < 1 || s.below > rec.version) {
			return fmt.Errorf("there is an Upgrade to version %d, but the Version is %d", s.below, rec.version)
		}
	}
	if err := rec.checkNames(); err != nil {
		return err
	}
	rec.planSpans()
	rec.floats = findFloats(rec)
	return nil
}

func (rec *record) checkNames() error {
	if len(rec.names) > maxKeys {
		return fmt.Errorf("it has %d keys, and the limit is %d", len(rec.names), maxKeys)
	}
	for i, a := range rec.names {
		if rec.isVersion(a.text) {
			return fmt.Errorf("the key %q is taken by its Version", a.text)
		}
		for _, b := range rec.names[:i] {
			f, g := &rec.fields[a.field], &rec.fields[b.field]
			if strings.EqualFold(a.text, b.text) && max(f.since, g.since) <= min(f.until, g.until) {
				return fmt.Errorf("the keys %q and %q are the same, letter case aside", b.text, a.text)
			}
		}
	}
	return nil
}

func (rec *record) isVersion(key string) bool {
	return rec.newest() > 0 && strings.EqualFold(key, versionKey)
}

// knows reports whether key belongs to the record in any version.
func (rec *record) knows(key string) bool {
	return rec.isVersion(key) ||
		slices.ContainsFunc(rec.names, func(n name) bool { return strings.EqualFold(n.text, key) })
}

func (rec *record) encode(dst []byte, f form, p addr, kept Unknown) []byte {
	if f == binaryForm && len(kept) == 0 {
		return rec.writeSpans(dst, p)
	}
	return f.close(rec.encodeMembers(f.open(dst, kindObject), f, p, kept), kindObject)
}

func (rec *record) encodeMembers(dst []byte, f form, p addr, kept Unknown) []byte {
	var es entries
	if len(kept) > 0 {
		es = kept.unpack()
	}
	dst = rec.encodeVersion(dst, f, es)
	for _, field := range rec.written {
		dst = append(dst, field.label[f]...)
		dst = f.comma(field.encode(dst, f, plus(p, field.offset), es.find(roleInner, field.key)))
	}
	for _, e := range es {
		if e.role == roleMember && !rec.knows(e.key) {
			dst = f.comma(f.kept(f.key(dst, e.key), e.body))
		}
	}
	return dst
}

// encodeVersion writes a newer build's version back, so that it does not upgrade the value a second time.
func (rec *record) encodeVersion(dst []byte, f form, es entries) []byte {
	if newer := es.find(roleVersion, ""); newer != nil {
		return f.comma(f.kept(f.key(dst, versionKey), newer))
	}
	if rec.version == 0 {
		return dst
	}
	return f.comma(f.number(f.key(dst, versionKey), number{tag: tagInt32, bits: uint64(rec.version)}))
}

func (rec *record) validate(p addr) error {
	if rec.floats != nil && rec.floats.finite(p) {
		return nil
	}
	for _, f := range rec.written {
		if err := f.check(plus(p, f.offset)); err != nil {
			return underKey(err, f.key)
		}
	}
	return nil
}

func (rec *record) detach(p addr) {
	for i := range rec.fields {
		if f := &rec.fields[i]; !f.shallow {
			f.detach(plus(p, f.offset))
		}
	}
}

func (rec *record) schema(open []node) Schema {
	properties, required := Schema{}, []string(nil)
	if rec.newest() > 0 {
		version := Schema{"type": "integer", "minimum": 0, "default": rec.version}
		if properties[versionKey] = version; rec.newest() > rec.version {
			version["maximum"] = rec.newest()
		}
	}
	for _, f := range rec.written {
		properties[f.key] = f.describe(open)
		if f.required {
			required = append(required, f.key)
		}
	}
	s := Schema{"type": "object", "properties": properties}
	if required != nil {
		s["required"] = required
	}
	return s
}
