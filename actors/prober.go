package actors

import "github.com/worldmesh/worldmesh/shard"

const (
	// maxProbes bounds the envelopes that wait for a probe. Any more are dropped, and their senders repeat them.
	maxProbes = 1 << 14
	// probers is how many probes are made at once, so that they share round trips to storage.
	probers = 16
)

// prober deals with the optional envelopes for regions that are not running. It asks storage whether each region
// exists, since such an envelope wakes one that sleeps but makes none.
type prober struct {
	store  *store
	router *router
	queue  chan shard.Envelope
}

func (p *prober) start(life *lifetime) {
	for range probers {
		life.work.Go(func() {
			for {
				select {
				case e := <-p.queue:
					p.probe(e)
				case <-life.Done():
					return
				}
			}
		})
	}
}

func (p *prober) add(e shard.Envelope) {
	if _, hasGhosts := e.Bounce(0); hasGhosts { // An acknowledgement alone is given again when it is needed.
		select {
		case p.queue <- e:
		default:
		}
	}
}

func (p *prober) probe(e shard.Envelope) {
	switch stored, err := p.store.Read(p.store.life, e.To); {
	case err != nil: // Nor could the region be woken.
	case stored.State == 0 || stored.State == shard.Retired:
		if stamp, err := p.store.catalog.Stamp(p.store.life); err == nil {
			bounce, _ := e.Bounce(max(stamp, stored.Stamp))
			p.router.send(bounce)
		}
	default:
		e.Optional = false
		p.router.send(e)
	}
}
