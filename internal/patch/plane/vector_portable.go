//go:build !amd64 || purego

package plane

import "github.com/worldmesh/worldmesh/ecs"

// firstOutside returns the index of the first transform that the box does not hold, or their number.
func (b *Box) firstOutside(transforms []ecs.Transform) int { return b.scan(transforms) }

// Pick puts the indexes of the places in range in hits, and returns their number.
func (s *SweptCells) Pick(hits []int32, xs, zs []float64) int { return s.scan(hits, xs, zs) }
