package main

import (
	"math"
	"math/rand/v2"
	"time"
)

// The loops here are the yardstick for whole runs: the stock rules on one thread, with no regions, ids or codecs.

const (
	step      = 1.0 / 30
	pace      = 4.0
	cellWidth = 8.0 // which is as far as a boid sees
)

type point struct{ X, Y, Z float64 }

// crowd is some entities on a square torus.
type crowd struct {
	width       float64
	at, heading []point
}

func newCrowd(count, width int) *crowd {
	c, random := &crowd{width: float64(width)}, rand.New(rand.NewPCG(1, 2))
	for range count {
		angle := random.Float64() * 2 * math.Pi
		c.at = append(c.at, point{X: random.Float64() * c.width, Z: random.Float64() * c.width})
		c.heading = append(c.heading, point{X: pace * math.Cos(angle), Z: pace * math.Sin(angle)})
	}
	return c
}

func (c *crowd) drift() {
	at, heading, width := c.at, c.heading[:len(c.at)], c.width
	for i := range at {
		x, z := at[i].X+heading[i].X*step, at[i].Z+heading[i].Z*step
		if x < 0 || x >= width || z < 0 || z >= width {
			x, z = math.Mod(x+width, width), math.Mod(z+width, width)
		}
		at[i].X, at[i].Y, at[i].Z = x, at[i].Y+heading[i].Y*step, z
	}
}

// flock is a crowd that is sorted by cell into a second one at each tick, and steered back into the first.
type flock struct {
	*crowd
	sorted crowd
	side   int
	// ends holds where each cell ends in sorted, after a zero.
	ends []int32
}

func newFlock(count, width int) *flock {
	side := width / cellWidth
	sorted := crowd{at: make([]point, count), heading: make([]point, count)}
	return &flock{newCrowd(count, width), sorted, side, make([]int32, side*side+2)}
}

func (f *flock) tick() {
	f.sort()
	for i := range f.at {
		f.at[i], f.heading[i] = f.sorted.at[i], f.steer(i)
	}
	f.drift()
}

func (f *flock) sort() {
	cellOf := func(p *point) int { return int(p.Z/cellWidth)*f.side + int(p.X/cellWidth) }
	clear(f.ends)
	for i := range f.at {
		f.ends[cellOf(&f.at[i])+2]++
	}
	for cell := 2; cell < len(f.ends); cell++ {
		f.ends[cell] += f.ends[cell-1]
	}
	for i := range f.at {
		end := &f.ends[cellOf(&f.at[i])+1]
		f.sorted.at[*end], f.sorted.heading[*end] = f.at[i], f.heading[i]
		*end++
	}
}

// beside returns a row or column of cells, and where a coordinate lies as seen from there.
func (f *flock) beside(x float64, by int) (int, float64) {
	n := int(x/cellWidth) + by
	if n == -1 {
		return f.side - 1, x + f.width
	}
	if n == f.side {
		return 0, x - f.width
	}
	return n, x
}

func (f *flock) steer(self int) point {
	at, heading := f.sorted.at, f.sorted.heading
	var pullX, pullZ, seen float64
	for down := -1; down <= 1; down++ {
		row, z := f.beside(at[self].Z, down)
		for across := -1; across <= 1; across++ {
			column, x := f.beside(at[self].X, across)
			cell := row*f.side + column
			for i, end := int(f.ends[cell]), int(f.ends[cell+1]); i < end; i++ {
				dx, dz := at[i].X-x, at[i].Z-z
				if square := dx*dx + dz*dz; square < cellWidth*cellWidth && i != self {
					weight := 0.03
					if square < 4 {
						weight = 0.015
					}
					pullX, pullZ, seen = pullX+weight*dx+0.05*heading[i].X, pullZ+weight*dz+0.05*heading[i].Z, seen+1
				}
			}
		}
	}
	x, z := heading[self].X+pullX/max(seen, 1), heading[self].Z+pullZ/max(seen, 1)
	scale := pace / max(math.Sqrt(x*x+z*z), 1e-300)
	return point{X: x * scale, Z: z * scale}
}

// timeLoop returns the seconds that a tick takes.
func timeLoop(tick func(), ticks int) float64 {
	start := time.Now()
	for range ticks {
		tick()
	}
	return time.Since(start).Seconds() / float64(ticks)
}
