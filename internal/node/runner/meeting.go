package runner

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
)

// grace is how long a node that has found a disagreement stays, so that those started after it find it too.
const grace = 8 * time.Second

// Meeting is how the processes of a run find each other: each repeats its greeting on a NATS subject until it
// has heard all the others. Nothing is stored, so a run that crashed leaves nothing to confuse the next.
type Meeting struct {
	NATS  *nats.Conn
	RunID string
	Nodes int
	// Address is this node's in the mesh.
	Address string
	// Terms are what every node must have alike, by a name that reads well after "another".
	Terms map[string]string
	Log   *slog.Logger
}

type greeting struct {
	Address string
	Terms   map[string]string
	// Peers is set once the node has heard everyone. Those not among them are too late, or belong to a later run.
	Peers []string
}

// Meet returns the address of every node of the run, in the order that they all use. This node goes on greeting until
// ctx ends, which should be once the run has begun, since the others may not have heard it yet.
func (m Meeting) Meet(ctx context.Context) ([]string, error) {
	heard := make(chan *nats.Msg, 1024)
	subscription, err := m.NATS.ChanSubscribe(m.subject(), heard)
	if err != nil {
		return nil, err
	}
	defer func() { _ = subscription.Unsubscribe() }()
	ticker := time.NewTicker(pulseInterval)
	defer ticker.Stop()
	room := room{meeting: &m, silence: map[string]time.Duration{}}
	for m.greet(nil); len(room.silence) < m.Nodes-1 && room.disagreeing < grace; {
		select {
		case message := <-heard:
			room.hear(message.Data)
		case <-ticker.C:
			m.greet(nil)
			if err := room.wait(); err != nil {
				return nil, err
			}
		case <-ctx.Done():
			return nil, fmt.Errorf("only %d of %d nodes joined run %q: %w",
				len(room.silence)+1, m.Nodes, m.RunID, context.Cause(ctx))
		}
	}
	if room.disagreement != nil {
		m.greet(nil)
		_ = m.NATS.FlushTimeout(farewell)
		return nil, room.disagreement
	}
	peers := append(slices.Collect(maps.Keys(room.silence)), m.Address)
	slices.Sort(peers)
	go func() {
		for ; ctx.Err() == nil; time.Sleep(pulseInterval) {
			m.greet(peers)
		}
	}()
	return peers, nil
}

func (m *Meeting) subject() string {
	return fmt.Sprintf("worldmesh.run.%x", sha256.Sum256([]byte(m.RunID)))
}

// greet ignores failure, because a greeting is repeated.
func (m *Meeting) greet(peers []string) {
	data, _ := json.Marshal(greeting{m.Address, m.Terms, peers})
	_ = m.NATS.Publish(m.subject(), data)
}

// room is who a node has met so far.
type room struct {
	meeting      *Meeting
	silence      map[string]time.Duration // by address
	waited       time.Duration
	disagreement error
	disagreeing  time.Duration
}

func (r *room) hear(data []byte) {
	m := r.meeting
	var g greeting
	err := json.Unmarshal(data, &g)
	if err != nil || g.Address == m.Address || g.Peers != nil && !slices.Contains(g.Peers, m.Address) {
		return
	}
	if _, known := r.silence[g.Address]; !known {
		m.greet(nil)
	}
	r.silence[g.Address] = 0
	for _, name := range slices.Sorted(maps.Keys(m.Terms)) {
		if g.Terms[name] != m.Terms[name] && r.disagreement == nil {
			r.disagreement = fmt.Errorf("the node at %.80s has another %s: %.200q, where this one has %q "+
				"(if it belongs to another run, give each run its own --run-id)",
				g.Address, name, g.Terms[name], m.Terms[name])
		}
	}
}

// wait lets one pulse pass.
func (r *room) wait() error {
	const reminder = 15 * time.Second
	m := r.meeting
	if r.waited += pulseInterval; r.waited%reminder == time.Second {
		m.Log.Info("waiting for the other nodes", "run", m.RunID, "joined", len(r.silence)+1, "nodes", m.Nodes)
	}
	if r.disagreement != nil {
		r.disagreeing += pulseInterval
		return nil
	}
	// NATS drops what a user may not send or hear, which would look like peers who never come.
	if err := m.NATS.LastError(); errors.Is(err, nats.ErrPermissionViolation) &&
		strings.Contains(err.Error(), m.subject()) {
		return fmt.Errorf("NATS denies this user the subject on which the nodes meet: %w", err)
	}
	if !m.NATS.IsConnected() {
		return nil
	}
	for address := range r.silence {
		if r.silence[address] += pulseInterval; r.silence[address] >= maxSilence {
			return fmt.Errorf("the node at %s has died: it joined, and then nothing came from it for %v",
				address, maxSilence)
		}
	}
	return nil
}
