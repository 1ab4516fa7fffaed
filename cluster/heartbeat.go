package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/worldmesh/worldmesh/internal/base/waiting"
)

const (
	memberKeyPrefix = "member."
	// refusalPatience is how long NATS must keep refusing a new node for it to give up. A server that is starting or
	// stopping refuses for a moment too.
	refusalPatience = 3 * time.Second
)

// keepBeating writes this node's key until it stops. It does nothing else, so that no slow work can cost the lease.
func (m *Membership) keepBeating() {
	ticker := time.NewTicker(beatInterval)
	defer ticker.Stop()
	var revision uint64
	failures, unrefused := 0, time.Now()
	for m.ctx.Err() == nil {
		err := m.beat(m.ctx, &revision, false)
		if refusal := m.refusal(err); refusal == nil {
			unrefused = time.Now()
		} else if time.Since(unrefused) > refusalPatience {
			m.expel(refusal)
		}
		switch {
		case errors.Is(err, errNameTaken):
			m.expel(err)
		case err == nil || m.ctx.Err() != nil:
			failures = 0
		default:
			if failures++; failures%40 == 3 {
				m.log.Warn("waiting for NATS, with JetStream enabled; regions stay where they are", "cause", err)
			}
		}
		select {
		case <-ticker.C:
		case <-m.beatNow:
		case <-m.ctx.Done():
		}
	}
	if !errors.Is(m.Err(), errNameTaken) {
		ctx, cancel := context.WithTimeout(context.Background(), natsTimeout)
		defer cancel()
		_ = m.beat(ctx, &revision, true) // if this fails, the lease says the same a little later
	}
}

// refusal returns what keeps a new node out until NATS is set up otherwise, given how a heartbeat went. A node that has
// joined is never refused: its regions can run without NATS.
func (m *Membership) refusal(beat error) error {
	if m.wasAdmitted() {
		return nil
	}
	name := m.bucket.config.Bucket
	if err := deniedSubject(m.nc, name, m.subjects, "$JS.API.INFO", nats.InboxPrefix); err != nil {
		return fmt.Errorf("NATS denies this user what a node needs: %w", err)
	}
	if refusesBucket(m.nc, beat) {
		return fmt.Errorf("NATS refuses the bucket %s, which needs JetStream enabled and room in the account: %w",
			name, beat)
	}
	return nil
}

// beat writes one heartbeat. Each is conditional on the one before, which is how a second user of the name shows.
func (m *Membership) beat(ctx context.Context, revision *uint64, left bool) error {
	h := heartbeat{byline: m.byline(), Member: m.config.Self, Sent: time.Since(m.started), Left: left}
	h.Member.Draining = m.drains.Load() > 0
	value, err := json.Marshal(h)
	if err != nil {
		return err
	}
	key := memberKeyPrefix + natsToken(h.Name)
	next, err := m.bucket.swap(ctx, key, value, *revision)
	if errors.Is(err, jetstream.ErrKeyRevisionMismatch) {
		if next, err = m.claimName(ctx, key); err == nil {
			next, err = m.bucket.swap(ctx, key, value, next)
		}
	}
	if err == nil {
		*revision = next
	}
	return err
}

// claimName returns the revision of this node's key, unless the process that wrote it is another and still answers.
// NATS knows at once that a killed process has no subscription, so a restart does not wait.
func (m *Membership) claimName(ctx context.Context, key string) (uint64, error) {
	value, revision, err := m.bucket.latest(ctx, key)
	if err != nil {
		return 0, err
	}
	var holder heartbeat
	by, unreadable := readAnnouncement(value, m.config.wire, &holder)
	if unreadable != nil || by.ID == m.id() || holder.Left {
		return revision, nil
	}
	wait, cancel := context.WithTimeout(ctx, natsTimeout)
	defer cancel()
	reply, err := m.nc.RequestWithContext(wait, m.challengeSubject(by.ID), []byte(m.config.Self.Address))
	switch {
	case err == nil:
		return 0, fmt.Errorf("node %q: %w, at %.80q; give each node a name of its own",
			by.Name, errNameTaken, reply.Data)
	case errors.Is(err, nats.ErrNoResponders), errors.Is(err, context.DeadlineExceeded):
		return revision, ctx.Err()
	}
	return 0, err
}

func (m *Membership) challengeSubject(id string) string {
	return m.subjects + "challenge." + natsToken(id)
}

func (m *Membership) defendName(challenge *nats.Msg) {
	if m.ctx.Err() == nil {
		m.log.Warn("refused another process that has this node's name", "address", fmt.Sprintf("%.80s", challenge.Data))
		_ = challenge.Respond([]byte(m.config.Self.Address))
	}
}

// expel ends the membership for good.
func (m *Membership) expel(cause error) {
	if m.wasAdmitted() { // Otherwise Join reports it.
		m.log.Error("this node is no longer a member", "cause", cause)
	}
	m.stop(cause)
	waiting.Nudge(m.changed)
}
