package main

type plain struct {
	positions  []position
	velocities []velocity
	order      []int
}

func newSlices(order []int) store {
	p := &plain{order: order}
	for i := range order {
		p.positions, p.velocities = append(p.positions, position{X: float64(i)}), append(p.velocities, velocity{1, 2})
	}
	return store{iterate: p.iterate, get: p.get}
}

func (p *plain) iterate() {
	positions, velocities := p.positions, p.velocities
	for i := range positions {
		positions[i].X += velocities[i].X
		positions[i].Y += velocities[i].Y
	}
}

func (p *plain) get() (sum float64) {
	for _, i := range p.order {
		sum += p.positions[i].X
	}
	return sum
}
