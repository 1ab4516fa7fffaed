package lockstep

import (
	"fmt"

	"github.com/worldmesh/worldmesh/internal/wire"
)

// work has those of the regions that are awake which need a job do it.
func (n *Node) work(needs func(*Region) bool, job func(*Region)) error {
	n.chosen = n.chosen[:0]
	for _, r := range n.awake {
		if needs(r) {
			n.chosen = append(n.chosen, r)
		}
	}
	return n.assign(job)
}

// workAll is work for a job that only reads, which leaves resting regions at rest.
func (n *Node) workAll(needs func(*Region) bool, job func(*Region)) error {
	n.chosen = n.chosen[:0]
	for _, r := range n.byID {
		if needs(r) {
			n.chosen = append(n.chosen, r)
		}
	}
	return n.assign(job)
}

// assign has the chosen regions do a job, and routes what they send.
func (n *Node) assign(job func(*Region)) error {
	if n.job = job; n.config.Each == nil {
		for _, r := range n.chosen {
			r.Work()
		}
	} else if err := n.config.Each(n.chosen); err != nil {
		return err
	}
	for _, r := range n.chosen {
		if err := n.collect(r); err != nil {
			return err
		}
	}
	return nil
}

func (n *Node) collect(r *Region) error {
	if r.fault != nil {
		return r.fault
	}
	for i := range r.sent {
		if err := n.route(r, &r.sent[i]); err != nil {
			return err
		}
	}
	for _, ghosts := range r.ghosts {
		to := &n.out[n.config.Plan.owner(ghosts.To)]
		to.ghosts = append(to.ghosts, shown{from: r.id, Ghosts: ghosts})
	}
	for _, p := range r.missed {
		n.missed = append(n.missed, unrouted{p, r})
	}
	if r.awaitsMounts && !n.gathered {
		n.raised |= flagRiders
	}
	n.index.note(r)
	if n.migrations += r.leavers; r.patch != nil {
		n.undelivered += r.patch.Undelivered()
	}
	if r.sent != nil {
		r.routed = r.sent
	}
	r.sent, r.ghosts, r.missed, r.leavers = nil, nil, emptied(r.missed), 0
	r.quiet, r.awaitsMounts = false, false
	return nil
}

// route starts a parcel on its way from the region that holds it.
func (n *Node) route(from *Region, p *wire.Parcel) error {
	switch {
	case p.To.ID != 0 && p.To.World != n.name:
		return fmt.Errorf("tick %d: something was sent to the world %q, and a run has only %q",
			n.tick, p.To.World, n.name)
	case p.Kind == wire.Arrival && !p.Target.IsZero():
		n.raised |= flagRiders
		n.riders = append(n.riders, unrouted{*p, from})
		return nil
	case p.Kind == wire.Message:
		n.raised |= flagMail
	case !from.quiet:
		n.raised |= flagLanding
	}
	if p.To.ID == 0 {
		from.post(p)
	} else {
		n.send(p)
	}
	return nil
}

func (n *Node) send(p *wire.Parcel) {
	to := &n.out[n.config.Plan.owner(p.To.ID)]
	to.parcels = append(to.parcels, *p)
}

// emptied returns a slice for reuse, having let go of all that it pointed to.
func emptied[T any](s []T) []T {
	clear(s)
	return s[:0]
}
