package shard_test

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/combat"
	"github.com/worldmesh/worldmesh/game/life"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/game/progress"
	"github.com/worldmesh/worldmesh/game/trade"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/export"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/sim/simulator"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
)

var plain = world.Spec{Name: "w", TickRate: 10, RegionChunks: 1}

func everywhere(region.Key) bool { return true }

func still(n int, x float64, more string) string {
	return fmt.Sprintf(`{"UUID": "%s", "Components": {"Transform": {"Position": {"X": %v}}%s}}`, refOf(n), x, more)
}

func (s *stage) run(t *testing.T, d time.Duration) {
	t.Helper()
	if err := s.Run(d); err != nil {
		t.Fatal(err)
	}
}

func (s *stage) try(t *testing.T, order shard.Order) shard.Outcome {
	t.Helper()
	outcome, err := s.Do(order)
	if err != nil {
		t.Fatal(err)
	}
	return outcome
}

func (s *stage) must(t *testing.T, order shard.Order) string {
	t.Helper()
	outcome := s.try(t, order)
	if err := outcome.Err(); err != nil {
		t.Fatal(err)
	}
	return string(outcome.Body)
}

func reading(n int) shard.Order {
	return shard.Order{Edit: wire.Edit{Verb: wire.GetEntity, Ref: refOf(n)}}
}

func (s *stage) message(n int, name, body string) shard.Order {
	return s.order(wire.Edit{Verb: wire.Deliver, Ref: refOf(n), Name: name, Body: []byte(body)})
}

func (s *stage) expect(t *testing.T, n int, part string) {
	t.Helper()
	if document := s.must(t, reading(n)); !strings.Contains(document, part) {
		t.Errorf("entity %d lacks %s: %.400s", n, part, document)
	}
}

func TestEntityThatOutgrowsTheLimitIsStillSaved(t *testing.T) {
	type hoard struct{ Junk string }
	hoardType := ecs.Define("Hoard", codec.Derive(hoard{}))
	// In one tick it gives its coins away, and grows.
	grow := world.Plugin{Name: "grow", Components: []ecs.Component{hoardType}, Parts: []world.Part{
		world.System{Name: "grow", Query: ecs.All(hoardType), Each: func(e world.Entity) {
			if wallet := world.Get(e, trade.WalletType); e.Now() == 5 {
				trade.Pay.Send(e, refOf(1), trade.Payment{Amount: wallet.Coins})
				wallet.Coins, world.Get(e, hoardType).Junk = 0, strings.Repeat("x", 2*world.MaxEntityBytes)
			}
		}},
	}}
	s := newStage(t, 1, plain, []string{still(0, 1, `, "Hoard": {}, "Wallet": {"Coins": 7}`),
		still(1, 500, `, "Wallet": {}`)}, grow)
	var reports []error
	s.Fault = func(err error) { reports = append(reports, err) }
	s.run(t, time.Second)
	s.Crash(everywhere)
	s.expect(t, 0, `"Coins":0`)
	s.expect(t, 0, strings.Repeat("x", 2*world.MaxEntityBytes))
	s.expect(t, 1, `"Coins":7`)
	if len(reports) == 0 {
		t.Error("the oversized entity was not reported")
	}
}

func TestEntityReachesRegionsThatNobodyHasLoaded(t *testing.T) {
	for name, speed := range map[string]float64{"next door": 100, "past its neighbours": 100_000} {
		t.Run(name, func(t *testing.T) {
			s := newStage(t, 1, plain, []string{mover(0, 1, 1, speed, -speed, "")})
			s.Faults = simulator.Faults{Lose: 0.05, Crash: 0.002}
			s.Check = func(audit *shard.Audit) error {
				if len(audit.Entities) != 1 {
					return fmt.Errorf("storage holds %d entities", len(audit.Entities))
				}
				return nil
			}
			s.run(t, 2*time.Second)
			s.Faults = simulator.Faults{}
			if x, z := s.try(t, reading(0)).Region.ID.Cell(); x < 3 || z > -3 {
				t.Errorf("it got only as far as region %d, %d", x, z)
			}
		})
	}
}

func TestHandoverFinishesWhenBothEndsRestartAtAnyMoment(t *testing.T) {
	// The mover crosses in the first tick, with a message on its heels. Each round stops everything a little later.
	for at := 98 * time.Millisecond; at < 150*time.Millisecond; at += time.Millisecond {
		for name, stop := range map[string]func(*stage, func(region.Key) bool){
			"crash": (*stage).Crash, "handover": (*stage).HandOver,
		} {
			s := newStage(t, uint64(at), plain, []string{mover(0, 31.5, 1, 10, 0, "")})
			acknowledged := false
			s.After(97*time.Millisecond, func() {
				s.Submit(s.message(0, "GainXP", `{"Amount": 5}`), func(o shard.Outcome) { acknowledged = o.Cause == 0 })
			})
			s.run(t, at)
			stop(s, everywhere)
			s.run(t, 1500*time.Millisecond)
			outcome := s.try(t, reading(0))
			if !acknowledged || xpIn(string(outcome.Body)) != 5 || outcome.Region.ID != region.Cell(1, 0) {
				t.Fatalf("%s at %v: acknowledged %t, in %s: %s", name, at, acknowledged, outcome.Region, outcome.Body)
			}
		}
	}
}

func TestVelocityThatBecomesNaNSpoilsNothingElse(t *testing.T) {
	spoil := world.Plugin{Name: "spoil", Parts: []world.Part{
		world.System{Name: "spoil", Query: ecs.All(motion.VelocityType), Each: func(e world.Entity) {
			if e.Ref() == refOf(0) && e.Now() == 2 {
				world.Get(e, motion.VelocityType).Velocity.X = math.NaN()
			}
		}},
	}}
	s := newStage(t, 1, plain, []string{mover(0, 1, 1, 1, 0, ""), mover(1, 1, 2, 0, 0.5, "")}, spoil)
	reported := false
	s.Fault = func(err error) { reported = reported || strings.Contains(err.Error(), refOf(0).String()) }
	for range 3 {
		s.run(t, 6*time.Second)
		s.Crash(everywhere)
	}
	s.expect(t, 0, "NaN")
	before := s.must(t, reading(1))
	s.run(t, time.Second)
	if moving := s.must(t, reading(1)) != before; !moving || !reported {
		t.Errorf("its neighbour still moves: %t; it was reported: %t", moving, reported)
	}
}

func TestPanicOnOneEntityLeavesTheOthersRunning(t *testing.T) {
	faulty := world.Plugin{Name: "faulty", Parts: []world.Part{
		world.System{Name: "faulty", Query: ecs.All(ecs.TransformType), Each: func(e world.Entity) {
			if e.Ref() == refOf(1) {
				panic("boom")
			}
			*world.Meta(e, progress.XP) = e.Now()
		}},
	}}
	s := newStage(t, 1, plain, []string{still(0, 1, ""), still(1, 2, ""), still(2, 3, "")}, faulty)
	reports := 0
	s.Fault = func(error) { reports++ }
	s.run(t, 10*time.Second)
	if err := s.Pause(); err != nil {
		t.Fatal(err)
	}
	for _, n := range []int{0, 2} {
		s.expect(t, n, fmt.Sprintf(`"xp":%d`, s.Tick()))
	}
	if reports == 0 || reports > 20 {
		t.Errorf("100 panics made %d reports", reports)
	}
}

func TestTransientMetaSurvivesAHandoverAndSleepButNotACrash(t *testing.T) {
	s := newStage(t, 1, plain, []string{still(0, 1, `, "Health": {}`)}, combat.Plugin)
	s.must(t, s.message(0, "Damage", fmt.Sprintf(`{"Amount": 1, "Source": "%s"}`, refOf(9))))
	s.HandOver(everywhere)
	s.run(t, 15*time.Second)
	if s.Asleep() == 0 {
		t.Fatal("an idle region did not sleep")
	}
	s.expect(t, 0, "last_attacker")
	s.must(t, s.message(0, "Damage", `{"Amount": 1}`))
	s.Crash(everywhere)
	s.expect(t, 0, `"Value":98`)
	if document := s.must(t, reading(0)); strings.Contains(document, "last_attacker") {
		t.Errorf("after a crash: %s", document)
	}
}

func TestTimerWakesASleepingRegionOnce(t *testing.T) {
	alarm := world.DefineMessage("Alarm", codec.Long)
	clock := world.Plugin{Name: "alarm", Parts: []world.Part{
		alarm.Handle(ecs.Query{}, func(e world.Entity, _ ecs.Ref, ticks int64) {
			if ticks > 0 {
				alarm.After(e, ticks, 0)
			} else {
				progress.Grant(e, 1)
			}
		}),
	}}
	s := newStage(t, 1, plain, []string{still(0, 1, "")}, clock)
	s.must(t, s.message(0, "Alarm", "600"))
	s.run(t, 50*time.Second)
	if s.Asleep() == 0 || len(s.Meta(refOf(0))) != 0 {
		t.Fatalf("before the timer: %d regions sleep, and the meta is %q", s.Asleep(), s.Meta(refOf(0)))
	}
	s.run(t, 60*time.Second)
	if meta := s.Meta(refOf(0)); len(meta) != 1 || xpIn(meta[0]) != 1 {
		t.Errorf("after the timer, the meta is %q", meta)
	}
}

func TestSleepingEntityIsNeverCalledAbsent(t *testing.T) {
	s := newStage(t, 1, plain, []string{still(0, 1, "")})
	s.run(t, 15*time.Second)
	if s.Asleep() == 0 {
		t.Fatal("an idle region did not sleep")
	}
	if cause := s.try(t, s.spawnOrder(0, 900, 900)).Cause; cause != wire.Exists {
		t.Errorf("spawning a sleeper's UUID ended with cause %d", cause)
	}
	if cause := s.try(t, reading(5)).Cause; cause != wire.Absent {
		t.Errorf("reading nobody ended with cause %d", cause)
	}
	s.must(t, s.order(wire.Edit{Verb: wire.Remove, Ref: refOf(0)}))
	s.must(t, s.spawnOrder(0, 900, 900))
}

func TestKeyTakesEffectOnceAcrossACrashAndOnlyForItsRequest(t *testing.T) {
	s := newStage(t, 1, plain, []string{still(0, 1, "")})
	order := s.message(0, "GainXP", `{"Amount": 5}`)
	s.must(t, order)
	s.Crash(everywhere)
	s.run(t, 9*time.Minute)
	s.must(t, order)
	s.expect(t, 0, `"xp":5`)
	order.Print++
	if cause := s.try(t, order).Cause; cause != wire.Invalid {
		t.Errorf("the key with another request ended with cause %d", cause)
	}
}

func TestPauseEndsHandlersThatAnswerEachOtherForEver(t *testing.T) {
	ping := world.DefineMessage("Ping", ecs.RefCodec)
	echo := world.Plugin{Name: "echo", Parts: []world.Part{
		ping.Handle(ecs.Query{}, func(e world.Entity, _ ecs.Ref, other ecs.Ref) {
			progress.Grant(e, 1)
			ping.Send(e, other, e.Ref())
		}),
	}}
	s := newStage(t, 1, plain, []string{still(0, 1, ""), still(1, 500, "")}, echo)
	s.must(t, s.message(0, "Ping", `"`+refOf(1).String()+`"`))
	if err := s.Pause(); err != nil {
		t.Fatal(err)
	}
	paused := xpIn(s.must(t, reading(0)))
	s.Resume()
	s.run(t, 2*time.Second)
	if resumed := xpIn(s.must(t, reading(0))); resumed <= paused {
		t.Errorf("the exchange stood at %d when paused, and at %d after", paused, resumed)
	}
}

func TestStorageStaysFlatOverTenMinutes(t *testing.T) {
	s := newStage(t, 1, torus, []string{
		mover(0, 1, 1, 20, 3, fmt.Sprintf(`, "Wallet": {"Coins": 9000}, "Trader": {"Partners": ["%s"], "Every": 5}`,
			refOf(1))),
		mover(1, 40, 40, 0, 0, `, "Wallet": {}`),
	})
	s.Unaudited = true
	var peaks [2]int
	for second := range 600 {
		s.run(t, time.Second)
		peaks[second/300] = max(peaks[second/300], s.Size())
	}
	if peaks[1] > peaks[0]*5/4 {
		t.Errorf("storage peaked at %d bytes in the first five minutes, and at %d in the next", peaks[0], peaks[1])
	}
}

// glider returns a pattern of Life that is some blocks short of the corner of four regions, and heading for it.
func glider(short int32) (cells []world.Block) {
	for _, at := range [][2]int32{{30, 29}, {31, 30}, {29, 31}, {30, 31}, {31, 31}} {
		cells = append(cells, world.Block{
			At: ecs.BlockPos{X: at[0] - short, Z: at[1] - short}, Cell: ecs.Cell{Name: "Life"},
		})
	}
	return cells
}

func TestStepGivesWhatLockstepGives(t *testing.T) {
	var documents []string
	for n := range 60 {
		documents = append(documents, mover(n, float64(n*7%96-32), float64(n*13%64), float64(n%9), 30, []string{
			`, "Boid": {"Speed": 30}`, `, "Wallet": {"Coins": 3}, "Trader": {}`,
			fmt.Sprintf(`, "Wallet": {"Coins": 9}, "Trader": {"Partners": ["%s", "%s"]}`, refOf(1), refOf(999)),
		}[n%3]))
	}
	s := newStage(t, 1, torus, nil, life.Plugin)
	populate := func(emit func(wire.Parcel)) error {
		for _, parcel := range engine.Placement(s.world, glider(0)) {
			emit(parcel)
		}
		return s.populate(documents)(emit)
	}
	lockstep, err := shard.NewLockstepWorld(s.world, 1, 0, populate)
	if err == nil {
		err = lockstep.Run(12)
	}
	if err != nil {
		t.Fatal(err)
	}
	want, _ := lockstep.Lines()

	stepped, err := simulator.New(s.world, 1, populate)
	if err != nil {
		t.Fatal(err)
	}
	stepped.Faults = simulator.Faults{Lose: 0.05, Repeat: 0.05, Slow: 0.02}
	_ = stepped.Step(12) // An error stays, and is returned below.
	got, err := stepped.Export()
	if err != nil {
		t.Fatal(err)
	}
	slices.SortFunc(got, export.Compare)
	for i := range min(len(got), len(want)) {
		if !bytes.Equal(got[i].JSON, want[i].JSON) {
			t.Fatalf("line %d is\n%s\nand in lockstep\n%s", i, got[i].JSON, want[i].JSON)
		}
	}
	if len(got) != len(want) {
		t.Errorf("%d lines, and in lockstep %d", len(got), len(want))
	}
}

func TestNeighboursExchangeAFewEnvelopesATick(t *testing.T) {
	m := newMarket(t, 1)
	m.run(t, 3*time.Second)
	const pairs, ticks = 6 * 5, 30
	if m.Envelopes > 2*pairs*ticks {
		t.Errorf("%d envelopes in %d ticks between %d pairs of regions", m.Envelopes, ticks, pairs)
	}
}

func TestGliderCrossesACornerInRealTimeWhenNothingIsLate(t *testing.T) {
	s := newStage(t, 1, torus, nil, life.Plugin)
	for seed := range uint64(5) {
		running, err := simulator.New(s.world, seed, func(emit func(wire.Parcel)) error {
			for _, parcel := range engine.Placement(s.world, glider(3)) {
				emit(parcel)
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
		running.Faults.Jitter = 10 * time.Millisecond
		_, _ = running.Run(4*time.Second), running.Pause() // An error stays, and is returned below.
		lines, err := running.Export()
		cells := 0
		for _, line := range lines {
			cells += bytes.Count(line.JSON, []byte(`"Life"`))
		}
		if cells != 5 || len(lines) != 1 || err != nil {
			t.Errorf("seed %d: %d cells in %d sections, %v", seed, cells, len(lines), err)
		}
	}
}

func TestOversizedMessageIsReportedAndStillDelivered(t *testing.T) {
	letter, received := world.DefineMessage("Letter", codec.String), 0
	apart := []string{still(0, 1, ""), still(1, 500, "")}
	s := newStage(t, 1, plain, apart, world.Plugin{Name: "post", Parts: []world.Part{
		letter.Handle(ecs.Query{}, func(e world.Entity, _ ecs.Ref, text string) {
			if received = len(text); e.Ref() == refOf(0) {
				letter.Send(e, refOf(1), strings.Repeat("x", 2*world.MaxEntityBytes))
			}
		}),
	}})
	reported := false
	s.Fault = func(err error) { reported = reported || strings.Contains(err.Error(), `message "Letter"`) }
	s.must(t, s.message(0, "Letter", `"go"`))
	s.run(t, time.Second)
	if !reported || received != 2*world.MaxEntityBytes {
		t.Errorf("reported: %t; %d bytes received", reported, received)
	}
}
