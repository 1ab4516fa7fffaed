package gateway

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// churn changes every mover in every way.
func (s *stage) churn(t *testing.T, most float64, componentBytes int) {
	for i := range s.movers {
		u := &s.movers[i]
		u.Rotation.Yaw++
		u.Visible = fmt.Appendf(nil, "%*v", componentBytes, u.Rotation.Yaw)
		s.move(u, most)
	}
	s.deliver(t, 1)
}

func TestNobodyInViewIsStaleForLongerThanATurnEvenWithNoBudget(t *testing.T) {
	const slowestFeed, slowestFrame = 250 * time.Millisecond, maxSlowdown * frameTime
	if worst := slowestFeed + turnEvery + slowestFrame; worst > 2*time.Second {
		t.Errorf("a change may take %v to be sent", worst)
	}
	for _, every := range []time.Duration{frameTime, slowestFrame} {
		s := newStage(t, 1, 1500, 224)
		v := s.spectate(1, 2)
		s.deliver(t, 1)
		v.show(t)
		var history []mirror
		behind, turn := 0, int((turnEvery+every-1)/every)
		for frame := range 50 {
			s.now += every - frameTime
			s.churn(t, 4, 0)
			v.show(t)
			truth := s.truth(v)
			if history = append(history, truth); len(history) < turn {
				continue
			}
			recent := history[len(history)-turn:]
			for _, u := range s.movers {
				got, has := v.mirror[u.ID]
				right := func(then mirror) bool { want, was := then[u.ID]; return got == want && has == was }
				if _, inView := truth[u.ID]; has && !inView || !slices.ContainsFunc(recent, right) {
					t.Fatalf("frame %d, of one every %v: entity %d is shown (%t) as %v", frame, every, u.ID, has, got)
				} else if !right(truth) {
					behind++
				}
			}
		}
		if behind == 0 {
			t.Error("no change was ever held back")
		}
	}
}

func TestPlayerAndNeighboursAreInEveryFrameEvenWithNoBudget(t *testing.T) {
	s := newStage(t, 1, 1000, 160)
	v := s.spectate(1, 2)
	for frame := range 30 {
		s.churn(t, 20, 0)
		v.show(t)
		eye, truth := s.movers[0].Position, s.truth(v)
		distance := func(u wire.Update) float64 { d := s.world.Offset(eye, u.Position); return d.X*d.X + d.Z*d.Z }
		byDistance := slices.SortedFunc(slices.Values(s.movers), func(a, b wire.Update) int {
			return int(distance(a) - distance(b))
		})
		for _, u := range byDistance {
			if distance(u) < distance(byDistance[neighbours+1]) && v.mirror[u.ID] != truth[u.ID] {
				t.Fatalf("frame %d: the neighbour at %v of a player at %v is stale", frame, u.Position, eye)
			}
		}
	}
}

func TestPlayerIsInEveryFrameAmongAnyNumberOnOneSpot(t *testing.T) {
	s := newStage(t, 1, 200, 160)
	v := s.spectate(100, 2)
	for frame := range 5 {
		for i := range s.movers {
			s.put(&s.movers[i], ecs.Vec3{X: float64(frame)})
		}
		s.deliver(t, 1)
		if v.show(t); v.mirror[100].Position.X != float64(frame) || len(v.mirror) == 0 {
			t.Fatalf("in frame %d the player is at %v", frame, v.mirror[100].Position)
		}
	}
}

func TestSceneWithinTheBudgetIsWholeInEveryFrame(t *testing.T) {
	for _, c := range []struct{ entities, connections int }{{500, 1}, {500, manyViewers}, {90, 1000}} {
		s := newStage(t, 1, c.entities, 160)
		v := s.spectate(1, 2)
		v.budget.earn(time.Second, 1)
		for frame := range 60 {
			for i := range s.movers {
				s.move(&s.movers[i], 3)
			}
			s.deliver(t, 1)
			v.budget.earn(frameTime, c.connections)
			if v.show(t); !maps.Equal(v.mirror, s.truth(v)) {
				t.Fatalf("%+v: frame %d leaves something out", c, frame)
			}
		}
	}
}

func TestFramesUseTheBudgetAndKeepWithinIt(t *testing.T) {
	const seconds = 3
	spent := func(connections, componentBytes int) (bytes, records int) {
		s := newStage(t, 1, 300, 160)
		v := s.spectate(1, 2)
		for range seconds * time.Second / frameTime {
			s.churn(t, 3, componentBytes)
			v.budget.earn(frameTime, connections)
			b, r := v.show(t)
			bytes, records = bytes+b, records+r
		}
		return bytes / seconds, records / seconds
	}
	if bytes, _ := spent(1, 400); bytes > bytesPerSecond || bytes < bytesPerSecond*3/4 {
		t.Errorf("%d bytes a second were sent, of %d", bytes, bytesPerSecond)
	}
	if _, records := spent(500, 0); records > crowdedWork/500 || records < crowdedWork/500*2/3 {
		t.Errorf("%d records a second were sent, of %d", records, crowdedWork/500)
	}
}

func TestBudgetSavesOneSecondAtMostAndOwesNothing(t *testing.T) {
	var b budget
	if b.earn(time.Hour, 100); b != (budget{bytesPerSecond, workPerSecond / 100}) {
		t.Errorf("an hour earned %+v", b)
	}
	b.spend(budget{1 << 30, 1 << 30})
	if b.earn(time.Second/2, 100); b != (budget{bytesPerSecond / 2, workPerSecond / 200}) {
		t.Errorf("half a second after overspending there is %+v", b)
	}
}

func TestNearestAndLongestWaitingGoFirst(t *testing.T) {
	const now, ms = time.Minute, time.Millisecond
	moved := func(distance float32, waited time.Duration) candidate {
		e := shown{entity: new(entity), asOf: now - waited}
		return candidate{shown: e, stale: wire.FieldPosition, distance: distance * distance}
	}
	wanted := []candidate{
		moved(10, 1000*ms), moved(5, 200*ms), moved(60, now), moved(60, 1000*ms), moved(10, 100*ms), moved(60, 100*ms),
	}
	for room := range len(wanted) + 1 {
		candidates := slices.Concat(wanted, slices.Repeat([]candidate{moved(1, 100*ms)}, neighbours+1))
		slices.Reverse(candidates)
		b := budget{bytesPerSecond, len(candidates)/looksPerRecord + neighbours + 1 + room}
		new(chooser).choose(candidates, &b, now, now) // No time has passed, so it is nobody's turn.
		slices.Reverse(candidates)
		for i, c := range candidates[:len(wanted)] {
			if c.chosen != (i < room) {
				t.Errorf("with room for %d, number %d is chosen: %t", room, i+1, c.chosen)
			}
		}
	}
}

func TestEntityLargerThanTheWholeBudgetStillGetsItsTurn(t *testing.T) {
	s := newStage(t, 1, 100, 160)
	v, large := s.spectate(1, 2), &s.movers[99]
	large.Visible = bytes.Repeat([]byte{' '}, 2*bytesPerSecond)
	s.put(&s.movers[0], ecs.Vec3{})
	s.put(large, ecs.Vec3{X: 80, Z: 80})
	for range turnEvery / frameTime {
		for i := 1; i < 99; i++ {
			s.put(&s.movers[i], ecs.Vec3{X: float64(s.now / frameTime % 8)})
		}
		s.deliver(t, 1)
		v.budget.earn(frameTime, 1)
		v.show(t)
	}
	if len(v.mirror[large.ID].visible) != len(large.Visible) {
		t.Error("it was not sent")
	}
}
