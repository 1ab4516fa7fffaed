package codec

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

func deriveStruct(t reflect.Type, around []reflect.Type) (*shape, error) {
	rec := new(record)
	if err := rec.addFields(t, 0, around); err != nil {
		return nil, err
	}
	if err := rec.compile(); err != nil {
		return nil, err
	}
	return newShape(t, rec), nil
}

// addFields adds the fields of a struct that lies at offset.
func (rec *record) addFields(t reflect.Type, offset uintptr, around []reflect.Type) error {
	for i := range t.NumField() {
		sf := t.Field(i)
		tag, tagged := sf.Tag.Lookup("codec")
		if !tagged {
			tag, _, _ = strings.Cut(sf.Tag.Get("json"), ",")
		}
		var err error
		switch {
		case tag == "-" || sf.Name == "_":
		case sf.Anonymous && tag == "" && sf.Type.Kind() == reflect.Struct && builtInShape(sf.Type) == nil:
			err = rec.addFields(sf.Type, offset+sf.Offset, around)
		default:
			err = rec.addField(sf, tag, offset, around)
		}
		if err != nil {
			return underKey(err, sf.Name)
		}
	}
	return nil
}

func (rec *record) addField(sf reflect.StructField, tag string, offset uintptr, around []reflect.Type) error {
	s, err := shapeFor(sf.Type, around)
	if err != nil {
		return err
	}
	words := strings.Split(tag, ",")
	f := newField(cmp.Or(words[0], sf.Name), s, offset+sf.Offset)
	for _, option := range words[1:] {
		if err := f.apply(strings.TrimSpace(option)); err != nil {
			return err
		}
	}
	rec.fields = append(rec.fields, *f)
	return nil
}

var tagOptions = []string{"required", "nonnull", "nonempty", "formerly", "min", "max", "above", "below"}

// apply acts on one option of a tag.
func (f *field) apply(option string) (err error) {
	var r rule
	switch name, value, _ := strings.Cut(option, "="); name {
	case "required":
		f.required = true
		return nil
	case "formerly":
		f.former = append(f.former, value)
		return nil
	case "nonnull":
		r = nonNullRule(f.typ)
	case "nonempty":
		r, err = nonEmptyRule(f.typ)
	case "min":
		r, err = f.boundRule(value, "at least", "minimum", 0, 1)
	case "max":
		r, err = f.boundRule(value, "at most", "maximum", 0, -1)
	case "above":
		r, err = f.boundRule(value, "above", "exclusiveMinimum", 1)
	case "below":
		r, err = f.boundRule(value, "below", "exclusiveMaximum", -1)
	default:
		err = unknownName(0, "tag option", name, tagOptions)
	}
	f.shape = f.withRule(r)
	return err
}

// boundRule accepts values whose comparison with the limit in text has one of the outcomes.
func (s *shape) boundRule(text, phrase, keyword string, outcomes ...int) (rule, error) {
	limit := reflect.New(s.typ).Elem()
	if !limit.CanInt() && !limit.CanUint() && !limit.CanFloat() {
		return rule{}, fmt.Errorf("only a number can have a bound, not %v", s.typ)
	}
	if err := jsonKeys(s).parse(text, limit.Addr().UnsafePointer()); err != nil {
		return rule{}, errorAt(0, "the bound in its tag is not a %v: %s", s.typ, text)
	}
	return rule{keywords: Schema{keyword: limit.Interface()}, check: func(p addr) error {
		if v := valueAt(s.typ, p); !slices.Contains(outcomes, compareValues(v, limit)) {
			return fmt.Errorf("must be %s %v, got %v", phrase, limit, v)
		}
		return nil
	}}, nil
}
