package actors

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"github.com/worldmesh/worldmesh/internal/base/steady"
	"github.com/worldmesh/worldmesh/internal/region"
)

const (
	// markRecord names the stored [steady.Mark].
	markRecord = "time"
	// A node looks at its wall clock every watchEvery, and compares its time with the leader's every compareEvery.
	watchEvery   = 100 * time.Millisecond
	compareEvery = 500 * time.Millisecond
	// A node that starts asks the others for the time up to maxTimeAsks times, and waits timeLimit for each answer.
	maxTimeAsks = 4
	timeLimit   = 250 * time.Millisecond
)

// timekeeper is a node's copy of the cluster's time. Whatever is stored, or compared between nodes, goes by this and
// never by time.Now, which is only for measuring durations.
type timekeeper struct {
	wall    func() time.Time
	started time.Time

	mu    sync.Mutex
	clock steady.Clock
	// agreed is set once the time is the cluster's, and no longer this node's guess. Until then no region starts.
	agreed bool
}

func newTimekeeper(wall func() time.Time) *timekeeper {
	if wall == nil {
		wall = time.Now
	}
	k := &timekeeper{wall: wall, started: time.Now()}
	k.set(wall())
	return k
}

func (k *timekeeper) read() steady.Reading {
	for {
		// A process that is frozen between the two clocks would otherwise see a jump.
		before := time.Since(k.started)
		if r := (steady.Reading{Wall: k.wall(), Uptime: time.Since(k.started)}); r.Uptime-before < time.Millisecond {
			return r
		}
	}
}

func (k *timekeeper) set(now time.Time) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.clock = steady.New(now, k.read())
}

func (k *timekeeper) now() time.Time {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.clock.At(time.Since(k.started))
}

func (k *timekeeper) isAgreed() bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.agreed
}

func (k *timekeeper) agree() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.agreed = true
}

// observe looks at the wall clock, and catches up with another node's time unless that is zero.
func (k *timekeeper) observe(other time.Time) (mark steady.Mark, jump, step time.Duration) {
	k.mu.Lock()
	defer k.mu.Unlock()
	jump, step = k.clock.Observe(k.read()), k.clock.CatchUp(other)
	return k.clock.Mark(), jump, step
}

// now returns the cluster's time.
func (n *Node) now() time.Time { return n.time.now() }

// observeTime is [timekeeper.observe], with a line in the log for whatever is out of the ordinary.
func (n *Node) observeTime(other time.Time) steady.Mark {
	mark, jump, step := n.time.observe(other)
	if jump != 0 {
		n.log.Warn("the wall clock has jumped, and the worlds' ticks do not follow it",
			"by", jump.Round(time.Millisecond).String())
	}
	if step >= steady.MinJump {
		n.log.Warn("this node's clock was behind the cluster's, and has caught up",
			"by", step.Round(time.Millisecond).String())
	}
	return mark
}

// resumeTime goes on from the time at which the cluster last ran. A node that is running will know better.
func (n *Node) resumeTime() error {
	return n.insist("reading the cluster's time", func() error {
		stored, err := n.config.Storage.Get(n.life, markRecord)
		var mark steady.Mark
		if err == nil && json.Unmarshal(stored, &mark) == nil { // With no mark, the wall clock is all there is.
			n.time.set(mark.Resume(n.time.wall()))
			if passed := n.now().Sub(mark.Time); passed > time.Minute {
				n.log.Info("by the wall clock the cluster has been stopped, and running worlds skip those ticks",
					"for", passed.Round(time.Second).String())
			}
		}
		return err
	})
}

// agreeOnTime takes the time from any node that is running, however far that is from this one's wall clock.
func (n *Node) agreeOnTime() {
	if now, ok := n.askTime(); ok && now.Sub(n.now()).Abs() >= timeLimit { // Any less may be the answer's delay.
		n.time.set(now)
	}
	if lead := n.observeTime(time.Time{}).Lead; lead.Abs() >= steady.MinJump {
		n.log.Warn("the wall clock disagrees with the cluster's time, which the worlds' ticks follow",
			"ahead", (-lead).Round(time.Millisecond).String())
	}
	n.time.agree()
}

func (n *Node) askTime() (time.Time, bool) {
	for range maxTimeAsks {
		silent := false
		for _, answer := range poll[time.Time](n.life, n, timeLimit, methodTime, time.Time{}) {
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

// answerTime takes another node's time and returns this one's. Either is zero from a node that is starting.
func (n *Node) answerTime(theirs time.Time) time.Time {
	if !n.time.isAgreed() {
		return time.Time{}
	}
	return n.observeTime(theirs).Time
}

// keepTime starts the goroutines that keep the cluster's time. They are apart so that none waits for another's peer.
func (n *Node) keepTime() {
	n.work.Go(func() {
		for sleep(n.life, watchEvery) {
			n.observeTime(time.Time{})
		}
	})
	n.work.Go(func() {
		for n.compareTime(); sleep(n.life, compareEvery); {
			n.compareTime()
		}
	})
	n.work.Go(n.storeMarks)
}

// compareTime leaves this node and the leader with the later of their two times.
func (n *Node) compareTime() {
	view := n.members.View()
	for _, member := range view.Members {
		if member.Name != view.Leader || member.ID == n.id {
			continue
		}
		ctx, cancel := context.WithTimeout(n.life, compareEvery)
		question, _ := json.Marshal(n.now().UTC()) // It fails only past the year 9999.
		outcome := n.call(ctx, member, methodTime, region.Key{}, question)
		cancel()
		var theirs time.Time
		if outcome.Cause == 0 && json.Unmarshal(outcome.Body, &theirs) == nil {
			n.observeTime(theirs)
		}
	}
}

// storeMarks keeps the stored mark current while this node leads, and replaces it at once after a jump.
func (n *Node) storeMarks() {
	var stored steady.Mark
	for wait := time.Duration(0); sleep(n.life, wait); wait = watchEvery {
		mark := n.observeTime(time.Time{})
		stale := mark.Time.Sub(stored.Time) >= steady.MarkEvery-2*watchEvery ||
			(mark.Lead-stored.Lead).Abs() >= steady.MinJump
		if !stale || n.members.View().Leader != n.config.Name {
			continue
		}
		old, err := n.config.Storage.Get(n.life, markRecord)
		if next, _ := json.Marshal(mark); err == nil {
			_, _ = n.config.Storage.Swap(n.life, markRecord, old, next) // Regions report a failure of storage.
		}
		stored = mark
	}
}
