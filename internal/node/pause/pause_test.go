package pause

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/shard"
)

var start = time.Unix(1<<30, 0)

// rig is a stored clock at tick 100, and one region that does at once what the clock says.
type rig struct {
	t      *testing.T
	now    time.Time
	clock  shard.Clock
	status shard.Status
	stored []stage
	polls  int
}

func newRig(t *testing.T) *rig {
	return &rig{
		t: t, now: start, clock: shard.Clock{Version: 1, Rate: 10, Tick: 100, Since: start},
		status: shard.Status{Region: region.Key{World: "w"}, Epoch: 1, Settled: true},
	}
}

func (r *rig) edit(edit Edit) error {
	next := r.clock
	err := edit(&next, r.now)
	if err == nil {
		r.clock = next
	}
	return err
}

// do carries out one action.
func (r *rig) do(h *Hold) (unsettled []region.Key, err error) {
	if h.Next() == Store {
		if err = r.edit(h.Edit); err == nil {
			h.Stored(r.clock)
			r.stored = append(r.stored, stage{r.clock.Tick, r.clock.Hold})
		}
		return nil, err
	}
	r.polls++
	r.status.Clock, r.status.Tick = r.clock.Version, max(r.status.Tick, r.clock.Tick)
	listed := shard.Standing{Fence: shard.Fence{Region: r.status.Region, Epoch: 1}, State: shard.Running}
	return h.Polled(r.clock, []shard.Standing{listed}, []shard.Status{r.status}, r.now)
}

func (r *rig) finish(h *Hold) *Hold {
	r.t.Helper()
	for h.Next() != Done {
		if _, err := r.do(h); err != nil {
			r.t.Fatal(err)
		}
	}
	return h
}

func (r *rig) expect(stages ...stage) {
	r.t.Helper()
	if !slices.Equal(r.stored, stages) {
		r.t.Errorf("stored %v, want %v", r.stored, stages)
	}
}

func TestPauseStopsAtTheNextTickAndOutlastsItsHold(t *testing.T) {
	r := newRig(t)
	h := r.finish(NewHold(shard.HoldOrders, false))
	if r.polls != 2 {
		t.Errorf("it settled after %d polls, and takes two that agree", r.polls)
	}
	h.Release()
	r.finish(h)
	r.expect(stage{101, shard.HoldOrders}, stage{101, shard.HoldNothing})
	if due := r.clock.Due(start.Add(time.Hour)); due != 101 {
		t.Errorf("an hour later the tick is %d", due)
	}
}

func TestPauseMovesUpToARegionThatHeardLate(t *testing.T) {
	r := newRig(t)
	r.status.Tick = 104
	r.finish(NewHold(shard.HoldOrders, false))
	r.expect(stage{101, shard.HoldOrders}, stage{104, shard.HoldOrders})
}

func TestStepSettlesTwiceInEachTick(t *testing.T) {
	r := newRig(t)
	r.clock.Paused = true
	h := r.finish(NewHold(shard.HoldOrders, true))
	h.StepTo(102)
	h.SettleAt(shard.HoldOrders)
	r.finish(h)
	r.expect(stage{100, shard.HoldOrders}, stage{101, shard.HoldWrites}, stage{101, shard.HoldMessages},
		stage{102, shard.HoldWrites}, stage{102, shard.HoldMessages}, stage{102, shard.HoldOrders})
}

func TestRegionOfAFormerOwnerDoesNotSettleTheWorld(t *testing.T) {
	r, h := newRig(t), NewHold(shard.HoldOrders, false)
	r.status.Epoch = 0
	_, _ = r.do(h)
	if unsettled, err := r.do(h); len(unsettled) != 1 || err == nil || !Temporary(err) || h.Next() != Poll {
		t.Errorf("unsettled %v, %v", unsettled, err)
	}
}

func TestHoldExcludesOthersUntilItLapses(t *testing.T) {
	r := newRig(t)
	first, second := r.finish(NewHold(shard.HoldOrders, true)), NewHold(shard.HoldOrders, true)
	r.now = r.now.Add(HoldLife - 1)
	if err := r.edit(first.Renew); err != nil {
		t.Fatal(err)
	}
	r.now = r.now.Add(HoldLife - 1)
	for _, edit := range []Edit{second.Edit, Resume, SkipTo(500)} {
		if err := r.edit(edit); !errors.Is(err, errHeld) || !Temporary(err) {
			t.Errorf("an edit of a held clock: %v", err)
		}
	}
	if r.now = r.now.Add(time.Second + 1); r.clock.Due(r.now) != 111 {
		t.Errorf("a second after a brief hold lapsed, the tick is %d", r.clock.Due(r.now))
	}
	r.finish(second)
	first.Release()
	if _, err := r.do(first); !errors.Is(err, errLapsed) || Temporary(err) {
		t.Errorf("the former holder ended another's hold: %v", err)
	}
}

func TestSlowReadDoesNotReplaceANewerClockButStorageMayGoBack(t *testing.T) {
	var r Replica
	slow := r.BeginRead()
	r.Adopt(shard.Clock{Version: 3})
	r.Adopt(shard.Clock{Version: 2})
	if r.EndRead(slow, shard.Clock{Version: 1}); r.Clock().Version != 3 {
		t.Errorf("after a slow read the version is %d", r.Clock().Version)
	}
	if r.EndRead(r.BeginRead(), shard.Clock{Version: 1}); r.Clock().Version != 1 {
		t.Errorf("after storage went back the version is %d", r.Clock().Version)
	}
}

func TestClockIsRepairedOnlyIfARegionIsFarAhead(t *testing.T) {
	r, replica := newRig(t), Replica{}
	replica.Adopt(r.clock)
	if replica.NoteTick(105, start); replica.Repair(start) != nil {
		t.Error("half a second was not waited for")
	}
	replica.NoteTick(900, start)
	if err := r.edit(replica.Repair(start)); err != nil || r.clock.Due(start) != 900 || r.clock.Version != 2 {
		t.Errorf("the repaired clock is %+v: %v", r.clock, err)
	}
}
