package ecs

import (
	"strings"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/internal/base/only"
	"github.com/worldmesh/worldmesh/internal/base/tabular"
)

// Columns is for the engine alone. It returns a component's fields as the columns of a table, under paths such as
// "Transform.Position.X". Each reads batches that have the component.
func Columns(_ only.Engine, t *Type) []tabular.Source[Batch] { return t.values.columns(t) }

func (v *valuesOf[T]) columns(t *Type) (sources []tabular.Source[Batch]) {
	component := ComponentType[T]{t, int(t.id)}
	for _, s := range codec.Columns(only.Engine{}, v.codec) {
		sources = append(sources, tabular.Source[Batch]{
			Path: strings.TrimSuffix(t.name+"."+s.Path, "."), Kind: s.Kind, Optional: s.Optional,
			Append: func(to *tabular.Column, rows Batch) { s.Append(to, component.PeekColumn(rows)) },
		})
	}
	return sources
}
