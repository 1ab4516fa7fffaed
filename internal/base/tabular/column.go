// Package tabular holds tables in memory as typed columns: the form in which values pass from a store to a file or a
// picture, with no text in between.
package tabular

import (
	"math"
	"slices"
)

// Kind is the type of a column's values.
type Kind uint8

// The kinds.
const (
	Int Kind = iota
	Uint
	Float
	Float32
	Bool
	Text
	// Decimal is a number that is kept as its user wrote it.
	Decimal
	UUID
)

// Column is one value for each row of a table. A row has none if it lies past the column's end, or is marked missing.
type Column struct {
	Name string
	Kind Kind
	// Required promises that every row has a value.
	Required bool

	// The kind decides which of these holds the values. Both kinds of float are held as the bits of a float64.
	Words []uint64
	Texts []string
	IDs   [][16]byte
	// missing may end before the values do.
	missing []bool
}

// Len returns the number of rows up to the column's end.
func (c *Column) Len() int { return len(c.Words) + len(c.Texts) + len(c.IDs) }

// Has reports whether a row has a value.
func (c *Column) Has(row int) bool {
	return row < c.Len() && (row >= len(c.missing) || !c.missing[row])
}

// Pad adds missing values until the column has so many rows.
func (c *Column) Pad(rows int) {
	have := c.Len()
	if have >= rows {
		return
	}
	c.missing = lengthened(c.missing, rows)
	for row := have; row < rows; row++ {
		c.missing[row] = true
	}
	switch c.Kind {
	case Text, Decimal:
		c.Texts = lengthened(c.Texts, rows)
	case UUID:
		c.IDs = lengthened(c.IDs, rows)
	default:
		c.Words = lengthened(c.Words, rows)
	}
}

func lengthened[T any](s []T, length int) []T { return append(s, make([]T, length-len(s))...) }

// Number returns a row's value, in a column of numbers or booleans.
func (c *Column) Number(row int) float64 {
	switch word := c.Words[row]; c.Kind {
	case Float, Float32:
		return math.Float64frombits(word)
	case Int:
		return float64(int64(word))
	default:
		return float64(word)
	}
}

func (c *Column) reset() {
	c.Words, c.Texts, c.IDs, c.missing = c.Words[:0], c.Texts[:0], c.IDs[:0], c.missing[:0]
}

// Pick replaces the column's values with those that another of its kind has in some rows.
func (c *Column) Pick(from *Column, rows []uint32) {
	c.reset()
	if from.Len() == 0 {
		return
	}
	c.Words, c.Texts = pick(c.Words, from.Words, rows), pick(c.Texts, from.Texts, rows)
	c.IDs = pick(c.IDs, from.IDs, rows)
	if len(from.missing) > 0 || !from.Required && int(slices.Max(rows)) >= from.Len() {
		for _, row := range rows {
			c.missing = append(c.missing, !from.Has(int(row)))
		}
	}
}

func pick[T any](dst, src []T, rows []uint32) []T {
	if len(src) == 0 {
		return dst
	}
	dst = lengthened(dst, len(rows))
	for i, row := range rows {
		if int(row) < len(src) {
			dst[i] = src[row]
		}
	}
	return dst
}

// Source is a column that can be read from some form of rows.
type Source[Rows any] struct {
	// Path is the keys that lead to the value, joined by dots. It is empty if the rows are themselves the values.
	Path string
	Kind Kind
	// Optional is set if a value may be missing.
	Optional bool
	// Append adds a value, or a missing one, for each of the rows.
	Append func(*Column, Rows)
}
