package actors

import (
	"context"
	"encoding/json"
	"time"

	"github.com/worldmesh/worldmesh/internal/base/steady"
	"github.com/worldmesh/worldmesh/internal/base/waiting"
	"github.com/worldmesh/worldmesh/internal/region"
)

const (
	// A node looks at its wall clock every watchEvery, and compares its time with the leader's every compareEvery.
	watchEvery   = 100 * time.Millisecond
	compareEvery = 500 * time.Millisecond
	// A node that starts asks the others for the time up to maxTimeAsks times, and waits timeLimit for each answer.
	maxTimeAsks = 4
	timeLimit   = 250 * time.Millisecond
)

// timeSync keeps a node's [timekeeper] in step with the other nodes', and with the time that storage remembers.
type timeSync struct {
	time  *timekeeper
	store *store
	peers *peers
}

// start starts its goroutines. They are apart so that none waits for another's peer.
func (s *timeSync) start() {
	life := s.store.life
	life.every(watchEvery, func() { s.observe(time.Time{}) })
	life.work.Go(s.compare)
	life.every(compareEvery, s.compare)
	life.work.Go(s.storeMarks)
}

// observe is [timekeeper.observe], with a line in the log for whatever is out of the ordinary.
func (s *timeSync) observe(other time.Time) steady.Mark {
	mark, jump, step := s.time.observe(other)
	if jump != 0 {
		s.store.log.Warn("the wall clock has jumped, and the worlds' ticks do not follow it",
			"by", jump.Round(time.Millisecond).String())
	}
	if step >= steady.MinJump {
		s.store.log.Warn("this node's clock was behind the cluster's, and has caught up",
			"by", step.Round(time.Millisecond).String())
	}
	return mark
}

// resume goes on from the time at which the cluster last ran. A node that is running will know better.
func (s *timeSync) resume() error {
	return s.store.insist("reading the cluster's time", func() error {
		stored, err := s.store.Get(s.store.life, steady.MarkRecord)
		var mark steady.Mark
		if err == nil && json.Unmarshal(stored, &mark) == nil { // With no mark, the wall clock is all there is.
			s.time.set(mark.Resume(s.time.wall()))
			if passed := s.time.now().Sub(mark.Time); passed > time.Minute {
				s.store.log.Info("by the wall clock the cluster has been stopped, and running worlds skip those ticks",
					"for", passed.Round(time.Second).String())
			}
		}
		return err
	})
}

// agree takes the time from any node that is running, however far that is from this one's wall clock.
func (s *timeSync) agree() {
	if now, ok := s.ask(); ok && now.Sub(s.time.now()).Abs() >= timeLimit { // Any less may be the answer's delay.
		s.time.set(now)
	}
	if lead := s.observe(time.Time{}).Lead; lead.Abs() >= steady.MinJump {
		s.store.log.Warn("the wall clock disagrees with the cluster's time, which the worlds' ticks follow",
			"ahead", (-lead).Round(time.Millisecond).String())
	}
	s.time.agree()
}

func (s *timeSync) ask() (time.Time, bool) {
	for range maxTimeAsks {
		silent := false
		for _, answer := range poll[time.Time](s.store.life, s.peers, timeLimit, methodTime, time.Time{}) {
			if silent = silent || answer == nil; answer != nil && !answer.IsZero() {
				return *answer, true
			}
		}
		if !silent {
			break
		}
	}
	return time.Time{}, false
}

// answer takes another node's time and returns this one's. Either is zero from a node that is starting.
func (s *timeSync) answer(theirs time.Time) time.Time {
	if !s.time.isAgreed() {
		return time.Time{}
	}
	return s.observe(theirs).Time
}

// compare leaves this node and the leader with the later of their two times.
func (s *timeSync) compare() {
	view := s.peers.members.View()
	for _, member := range view.Members {
		if member.Name != view.Leader || member.ID == s.peers.id {
			continue
		}
		ctx, cancel := context.WithTimeout(s.store.life, compareEvery)
		question, _ := json.Marshal(s.time.now().UTC()) // It fails only past the year 9999.
		outcome := s.peers.call(ctx, member, methodTime, region.Key{}, question)
		cancel()
		var theirs time.Time
		if outcome.Cause == 0 && json.Unmarshal(outcome.Body, &theirs) == nil {
			s.observe(theirs)
		}
	}
}

// storeMarks keeps the stored mark current while this node leads, and replaces it at once after a jump.
func (s *timeSync) storeMarks() {
	var stored steady.Mark
	for wait := time.Duration(0); waiting.Sleep(s.store.life, wait); wait = watchEvery {
		mark := s.observe(time.Time{})
		stale := mark.Time.Sub(stored.Time) >= steady.MarkEvery-2*watchEvery ||
			(mark.Lead-stored.Lead).Abs() >= steady.MinJump
		if !stale || !s.peers.leading() {
			continue
		}
		old, err := s.store.Get(s.store.life, steady.MarkRecord)
		if next, _ := json.Marshal(mark); err == nil {
			_, _ = s.store.Swap(s.store.life, steady.MarkRecord, old, next) // Regions report a failure of storage.
		}
		stored = mark
	}
}
