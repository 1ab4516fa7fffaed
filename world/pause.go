package world

// Rest stops showing the entities that have left. A paused world waits for every crossing, so it has no need of their
// lingering ghosts, and a step must not see them.
func (p *Patch) Rest() { p.ghosts.lingering = nil }
