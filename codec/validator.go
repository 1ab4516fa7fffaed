package codec

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
)

// A Validator is a condition on values that come from, or go to, the outside. Give it to [Field] or [Codec.With].
type Validator[T any] struct {
	rule rule
	err  error // the mistake in its definition
}

type rule struct {
	check    func(p addr) error
	keywords Schema // the same condition in JSON Schema, as far as that can say it
	nonNull  bool
}

var errNull = errors.New("must not be null")

// With returns a codec like c that also runs the validators.
func (c Codec[T]) With(validators ...Validator[T]) Codec[T] {
	if err := c.Err(); err != nil {
		return refused[T](err)
	}
	s := c.s
	for _, v := range validators {
		if v.rule.check == nil {
			return mistaken[T]("Validator", "%v", cmp.Or(v.err, errors.New("it is the zero value, or checks with nil")))
		}
		s = s.withRule(v.rule)
	}
	return Codec[T]{s}
}

func (s *shape) withRule(r rule) *shape {
	with := *s
	with.rules = append(slices.Clone(s.rules), r)
	return &with
}

func (s *shape) checkRules(p addr) error {
	for _, r := range s.rules {
		if err := r.check(p); err != nil {
			return AsError(err)
		}
	}
	return nil
}

func (s *shape) refusesNull() bool {
	return slices.ContainsFunc(s.rules, func(r rule) bool { return r.nonNull })
}

// Check makes a validator of a function, whose errors should read like "must be even, got 3".
func Check[T any](check func(T) error) Validator[T] {
	if check == nil {
		return Validator[T]{}
	}
	return Validator[T]{rule: rule{check: func(p addr) error { return check(*as[T](p)) }}}
}

// GreaterThan accepts values above limit.
func GreaterThan[T cmp.Ordered](limit T) Validator[T] {
	return bound(func(v T) bool { return v > limit }, fmt.Sprint("above ", limit), Schema{"exclusiveMinimum": limit})
}

// LessThan accepts values below limit.
func LessThan[T cmp.Ordered](limit T) Validator[T] {
	return bound(func(v T) bool { return v < limit }, fmt.Sprint("below ", limit), Schema{"exclusiveMaximum": limit})
}

// AtLeast accepts limit and values above it.
func AtLeast[T cmp.Ordered](limit T) Validator[T] {
	return bound(func(v T) bool { return v >= limit }, fmt.Sprint("at least ", limit), Schema{"minimum": limit})
}

// AtMost accepts limit and values below it.
func AtMost[T cmp.Ordered](limit T) Validator[T] {
	return bound(func(v T) bool { return v <= limit }, fmt.Sprint("at most ", limit), Schema{"maximum": limit})
}

// Range accepts values from low to high, both included.
func Range[T cmp.Ordered](low, high T) Validator[T] {
	return bound(func(v T) bool { return low <= v && v <= high },
		fmt.Sprintf("from %v to %v", low, high), Schema{"minimum": low, "maximum": high})
}

func bound[T any](holds func(T) bool, phrase string, keywords Schema) Validator[T] {
	v := Check(func(v T) error {
		if holds(v) {
			return nil
		}
		return fmt.Errorf("must be %s, got %s", phrase, clipped(fmt.Sprint(v)))
	})
	v.rule.keywords = keywords
	return v
}

// NonNull refuses null in JSON, where it would otherwise stand for the default, and a nil pointer or interface.
func NonNull[T any]() Validator[T] { return Validator[T]{rule: nonNullRule(reflect.TypeFor[T]())} }

func nonNullRule(t reflect.Type) rule {
	canBeNil := t.Kind() == reflect.Pointer || t.Kind() == reflect.Interface
	return rule{nonNull: true, check: func(p addr) error {
		if canBeNil && valueAt(t, p).IsNil() {
			return errNull
		}
		return nil
	}}
}

// NonEmpty refuses a string, slice or map of length 0.
func NonEmpty[T any]() Validator[T] {
	r, err := nonEmptyRule(reflect.TypeFor[T]())
	return Validator[T]{r, err}
}

func nonEmptyRule(t reflect.Type) (rule, error) {
	keywords := Schema{"minLength": 1}
	switch t.Kind() {
	case reflect.String:
	case reflect.Slice:
		keywords = Schema{"minItems": 1}
	case reflect.Map:
		keywords = Schema{"minProperties": 1, "minItems": 1} // a Set is an array
	default:
		return rule{}, fmt.Errorf("only a string, slice or map can be non-empty, not %v", t)
	}
	return rule{keywords: keywords, check: func(p addr) error {
		if valueAt(t, p).Len() == 0 {
			return errors.New("must not be empty")
		}
		return nil
	}}, nil
}
