package player_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/progress"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/sim/simulator"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
)

func everywhere(region.Key) bool { return true }

// crowd is three players, each of whom logs in from several sessions at once, pays, shops, moves and leaves.
type crowd struct {
	*rig
	open int
	// granted counts the xp that was acknowledged for each.
	granted map[ecs.Ref]int
}

var trio = []ecs.Ref{ann, bob, cat}

// ends counts a request as open until it has an outcome, which must be success or the end of the session.
func (c *crowd) ends(then func()) func(shard.Outcome) {
	c.open++
	return func(outcome shard.Outcome) {
		if c.open--; outcome.Cause == 0 {
			then()
		} else if outcome.Cause != wire.Absent {
			c.Failf("a request was refused: %v", outcome.Err())
		}
	}
}

func (c *crowd) visit() {
	var s *simulator.Session
	s = c.Join(world.PlayerRef{UUID: trio[c.Rand.IntN(3)], Roles: []string{world.Admin}}, c.ends(func() {
		for range 4 {
			c.open++
			c.After(time.Duration(c.Rand.Int64N(int64(300*time.Millisecond))), func() { c.open--; c.act(s) })
		}
	}))
}

func (c *crowd) act(s *simulator.Session) {
	other, then := trio[c.Rand.IntN(3)], func() {}
	line := fmt.Sprintf("/pay %v %d", other, 1+c.Rand.IntN(9))
	switch c.Rand.IntN(8) {
	case 0:
		s.Leave(c.ends(then))
		return
	case 1, 2:
		s.Send("Interact", fmt.Sprintf(buySword, shopRef, 9), c.ends(then))
		return
	case 3:
		line = fmt.Sprintf("/tp %d 0 5", 28+c.Rand.IntN(8))
	case 4:
		line = fmt.Sprintf("/tp %v", other)
	case 5:
		line, then = "/xp 1", func() { c.granted[s.Ref]++ }
	}
	s.Input("Walk", `{"X": 1}`)
	s.Send(world.CommandInput, fmt.Sprintf("%q", line), c.ends(then))
}

func TestRacingLoginsLogoutsAndCrashesLoseAndDoubleNothing(t *testing.T) {
	for seed := range uint64(40) {
		c := &crowd{rig: newRig(t, seed), granted: map[ecs.Ref]int{}}
		born := map[ecs.Ref]bool{}
		c.Check = func(audit *shard.Audit) error { // The audit itself fails on a second copy.
			for _, ref := range trio {
				if _, exists := audit.Entities[ref]; born[ref] && !exists {
					return fmt.Errorf("seed %d: %v is lost", seed, ref)
				} else if exists {
					born[ref] = true
				}
			}
			return nil
		}
		upTo := func(most float64) float64 { return most * c.Rand.Float64() }
		c.Faults = simulator.Faults{
			Lose: upTo(0.05), Repeat: upTo(0.2), Slow: upTo(0.03), LoseCommitReply: upTo(0.2),
			Crash: upTo(0.01), Usurp: upTo(0.003), Handover: upTo(0.01),
		}
		for range 14 {
			c.After(time.Duration(c.Rand.Int64N(int64(3*time.Second))), c.visit)
		}
		c.run(4 * time.Second)
		c.Faults = simulator.Faults{}
		c.must(c.RunUntil("every request has an outcome", time.Minute, func() bool { return c.open == 0 }))
		if c.checkTotals(); t.Failed() {
			t.Fatalf("with seed %d", seed)
		}
	}
}

func (c *crowd) checkTotals() {
	for _, ref := range trio {
		c.join(ref)
	}
	c.run(4 * time.Second)
	stall := c.get(shopRef)
	coins, items := stall.Components.Wallet.Coins, stall.count("Sword")
	expect(c.t, "the shop's takings", coins, int64(7*(swords-items)))
	for _, ref := range trio {
		e := c.get(ref)
		coins, items = coins+e.Components.Wallet.Coins, items+e.count("Sword")
		xp, _ := e.Meta["xp"].(float64)
		expect(c.t, "xp", int(xp), c.granted[ref])
	}
	expect(c.t, "coins", coins, 3*startCoins)
	expect(c.t, "swords", items, swords)
}

func TestLeavingSavesAndJoiningRestores(t *testing.T) {
	r := newRig(t, 1)
	s := r.join(ann, world.Admin)
	expect(t, "the first position", r.get(ann).Components.Transform.Position, r.world.Spec().SpawnPoint)
	r.command(s, "/xp 250")
	r.told(s, "level 3")
	r.command(s, "/title the Bold")
	r.command(s, "/tp 70 3 9")
	r.send(s, "Interact", `{"Name": "attack"}`)
	before := r.get(ann)
	r.must(r.Await(s.Leave))
	r.run(time.Second)
	expect(t, "a read of an offline player", r.read(ann).Cause, wire.Absent)
	r.Crash(everywhere)

	r.join(ann)
	after := r.get(ann)
	expect(t, "position", after.Components.Transform.Position, ecs.Vec3{X: 70, Y: 3, Z: 9})
	expect(t, "network id", after.NetworkID, before.NetworkID)
	expect(t, "cooldowns before the logout", before.Meta["cooldowns"] != nil, true)
	expect(t, "meta", fmt.Sprint(after.Meta), "map[level:3 player_title:the Bold xp:250]")
}

func TestFormerSessionCanNeitherActNorLogOut(t *testing.T) {
	r := newRig(t, 1)
	first := r.join(ann, world.Admin)
	second := r.join(ann)
	r.told(first, "elsewhere")
	first.Input("Walk", `{"X": 1}`)
	if err := r.try(first, world.CommandInput, `"/xp 5"`); err == nil {
		t.Error("the former session ran a command")
	}
	r.must(r.Await(first.Leave))
	r.command(second, "/xp 5")
	r.told(second, "needs the role")
	expect(t, "position", r.get(ann).Components.Transform.Position, r.world.Spec().SpawnPoint)
}

func TestLoginCannotTakeAnEntityThatIsNotAPlayer(t *testing.T) {
	r := newRig(t, 1)
	err := r.Await(func(done func(shard.Outcome)) { r.Join(world.PlayerRef{UUID: shopRef}, done) })
	expect(t, "the refusal", shard.NewOutcome(region.Key{}, nil, err).Cause, wire.Exists)
}

func TestSilentPlayerIsLoggedOutAfterTheGraceAndNoOtherIs(t *testing.T) {
	r := newRig(t, 1)
	silent, beating := r.join(ann), r.join(bob)
	silent.Abandon()
	r.run(5 * time.Second)
	r.Crash(everywhere)
	r.run(shard.DefaultPlayerGrace - 2*time.Second)
	expect(t, "within the grace", r.read(ann).Cause, 0)
	r.run(5 * time.Second)
	expect(t, "after the grace", r.read(ann).Cause, wire.Absent)
	r.command(beating, "/whoami")
	r.told(beating, bob.String())
}

func TestPlayerWhoHasLeftIsPaidLaterAndCannotBeVisited(t *testing.T) {
	r := newRig(t, 1)
	payer, payee := r.join(ann, world.Admin), r.join(bob)
	r.must(r.Await(payee.Leave))
	r.command(payer, "/pay %v 30", bob)
	r.command(payer, "/tp %v", bob)
	r.told(payer, "is in no world")
	r.command(payer, "/pay %v 5", cat)
	r.told(payer, "5 coins are back")
	r.Crash(everywhere)

	payee = r.join(bob)
	r.run(time.Second)
	r.told(payee, "received 30")
	expect(t, "the payer's coins", r.get(ann).Components.Wallet.Coins, startCoins-30)
	expect(t, "the payee's coins", r.get(bob).Components.Wallet.Coins, startCoins+30)
}

func TestReplyIsSentOnlyOnceItsCauseIsDurable(t *testing.T) {
	for seed := range uint64(10) {
		r := newRig(t, seed)
		s, told := r.join(ann, world.Admin), false
		r.Notice = func(notice wire.Notice) {
			if notice.Kind == wire.Said {
				told = true
				expect(t, "stored meta", fmt.Sprint(r.Meta(ann)), `[{"level":1,"xp":5}]`)
			}
		}
		r.command(s, "/xp 5")
		expect(t, "told", told, true)
	}
}

func TestInputFollowsItsPlayerAcrossBordersAtNoMoreThanTheirSpeed(t *testing.T) {
	r := newRig(t, 1)
	s, crossings, last := r.join(ann), 0, int64(0)
	for range 100 {
		before := s.Region()
		for range 10 { // Some of these are sent in mid-crossing, and none may be dropped.
			last = s.Input("Walk", `{"X": 1e300}`)
			r.run(10 * time.Millisecond)
		}
		if s.Region() != before {
			crossings++
		}
	}
	e := r.get(ann)
	expect(t, "crossings", crossings, 3)
	expect(t, "the last input applied", e.Components.PlayerInput.Sequence, last)
	if x := e.Components.Transform.Position.X; x < 14 || x > 16 {
		t.Errorf("80 blocks from 31, round a torus of 96, the player is at %v", x)
	}
	r.run(2 * time.Second)
	stood := r.get(ann).Components.Transform
	r.run(time.Second)
	expect(t, "with no more input", r.get(ann).Components.Transform, stood)
}

func TestEveryInputIsHandledOnceThroughCrossings(t *testing.T) {
	tap := world.DefineMessage("Tap", world.Empty)
	r := newRig(t, 1, world.Plugin{Name: "tap", Parts: []world.Part{tap.Input(func(e world.Entity, _ struct{}) {
		progress.Grant(e, 1)
		world.Get(e, ecs.TransformType).Position.X += 8
	})}})
	s := r.join(ann)
	r.run(time.Second)
	r.Faults.Repeat = 0.3
	for range 60 {
		s.Input("Tap", "{}")
		r.run(50 * time.Millisecond)
	}
	r.run(time.Second)
	expect(t, "taps", r.get(ann).Meta["xp"], any(60.0))
}

func TestRefusedJoinLeavesThePlayerStored(t *testing.T) {
	var refusal func() error
	r := newRig(t, 1, world.Plugin{Name: "door", Parts: []world.Part{world.OnJoin(func(join *world.Join) error {
		*progress.XP.Get(join.Holder.Meta(), join.Player.UUID) += 1
		return refusal()
	})}})
	refusal = func() error { return nil }
	r.must(r.Await(r.join(ann).Leave))
	for _, refusal = range []func() error{
		func() error { return errors.New("closed") }, func() error { panic("oops") },
	} {
		if r.Await(func(done func(shard.Outcome)) { r.Join(world.PlayerRef{UUID: ann}, done) }) == nil {
			t.Error("a refused player came in")
		}
	}
	refusal = func() error { return nil }
	r.join(ann)
	expect(t, "joins", r.get(ann).Meta["xp"], any(2.0))
}

func TestLogoutSetsRidersDownAndStopsTimers(t *testing.T) {
	alarm := world.DefineMessage("Alarm", codec.Long)
	r := newRig(t, 1, world.Plugin{Name: "saddle", Parts: []world.Part{
		world.Command{Name: "ride", Run: func(call world.Call) error { call.Attach(ann); return nil }},
		world.Command{Name: "alarm", Run: func(call world.Call) error { alarm.After(call.Entity, 50, 0); return nil }},
		alarm.Handle(ecs.Query{}, func(e world.Entity, _ ecs.Ref, _ int64) { e.Tell("ring") }),
	}})
	mount, rider := r.join(ann), r.join(bob)
	r.command(rider, "/ride")
	expect(t, "riding", r.get(bob).Components.Attached != nil, true)
	r.command(mount, "/alarm")
	r.must(r.Await(mount.Leave))
	expect(t, "riding after the logout", r.get(bob).Components.Attached != nil, false)
	r.run(10 * time.Second)
	mount = r.join(ann)
	r.run(3 * time.Second)
	expect(t, "alarms so far", len(mount.Heard), 0)
	r.run(2 * time.Second)
	r.told(mount, "ring")
}

func TestOfTwoRacingLoginsTheLaterKeepsThePlayer(t *testing.T) {
	for seed := range uint64(10) {
		r := newRig(t, seed)
		r.Faults = simulator.Faults{Slow: 0.3}
		open := 2
		r.Join(world.PlayerRef{UUID: ann}, func(shard.Outcome) { open-- })
		later := r.Join(world.PlayerRef{UUID: ann}, func(shard.Outcome) { open-- })
		r.run(time.Second)
		r.Faults = simulator.Faults{}
		r.must(r.RunUntil("both logins end", time.Minute, func() bool { return open == 0 }))
		r.command(later, "/whoami")
	}
}

func TestRemovingPlayerRefIsALogout(t *testing.T) {
	for way, remove := range map[string]func(r *rig, own, other *simulator.Session){
		"an edit": func(r *rig, _, _ *simulator.Session) {
			r.edit(wire.Edit{Verb: wire.RemoveComponent, Ref: ann, Name: "PlayerRef"})
		},
		"Remove":                  func(r *rig, own, _ *simulator.Session) { r.command(own, "/quit") },
		"a direct input":          func(_ *rig, own, _ *simulator.Session) { own.Input(world.CommandInput, `"/quit"`) },
		"SendRemove":              func(r *rig, _, other *simulator.Session) { r.command(other, "/kick") },
		"a system, in a crossing": func(r *rig, own, _ *simulator.Session) { r.command(own, "/title idle") },
	} {
		t.Run(way, func(t *testing.T) {
			var hooks []string
			players := ecs.All(world.PlayerRefType)
			r := newRig(t, 1, world.Plugin{Name: "door", Parts: []world.Part{
				world.Command{Name: "quit", Run: func(call world.Call) error {
					world.Remove(call.Entity, world.PlayerRefType)
					call.Detach() // A later change must not call it off.
					return nil
				}},
				world.Command{Name: "kick", Run: func(call world.Call) error {
					world.SendRemove(call.Entity, ann, world.PlayerRefType)
					return nil
				}},
				world.System{Name: "idle", Query: players, Each: func(e world.Entity) {
					if title := world.Meta(e, progress.Title); *title == "idle" {
						*title = ""
						world.Get(e, ecs.TransformType).Position.X += 40
						world.Remove(e, world.PlayerRefType)
					}
				}},
				world.Hook{
					Name: "count", Query: players, Lost: func(world.Entity) { hooks = append(hooks, "lost") },
					Removed: func(_ world.Entity, why ecs.RemoveReason) { hooks = append(hooks, fmt.Sprint(why)) },
				},
			}})
			own, other := r.join(ann, world.Admin), r.join(bob)
			r.command(own, "/xp 5")
			remove(r, own, other)
			r.run(2 * time.Second)
			expect(t, "the last notice", own.Heard[len(own.Heard)-1].Kind, wire.LoggedOut)
			expect(t, "a read of the body", r.read(ann).Cause, wire.Absent)
			expect(t, "hooks", fmt.Sprint(hooks), "["+fmt.Sprint(ecs.Unload)+"]")
			r.Crash(everywhere)
			r.join(ann)
			r.run(time.Second)
			expect(t, "xp", r.get(ann).Meta["xp"], any(5.0))
		})
	}
}

func TestReplacingPlayerRefOrRemovingPlayerKeepsTheSession(t *testing.T) {
	r := newRig(t, 1, world.Plugin{Name: "crown", Parts: []world.Part{
		world.Command{Name: "crown", Run: func(call world.Call) error {
			world.Remove(call.Entity, world.PlayerRefType)
			world.Put(call.Entity, world.PlayerRefType, world.PlayerRef{UUID: ann, Roles: []string{world.Admin}})
			world.Remove(call.Entity, world.PlayerType)
			return nil
		}},
	}})
	s := r.join(ann)
	r.command(s, "/crown")
	r.command(s, "/xp 1")
	r.told(s, "Granted 1")
	r.join(ann)
	r.told(s, "elsewhere")
}

func TestStoredPlayerNeverStandsAtAnotherWorldsPosition(t *testing.T) {
	const visited = `"PerWorldData": {"w": {"LastPosition": {"X": 9, "Y": 8, "Z": 7, "Yaw": 2}}}`
	spawn, stood := ecs.Transform{Position: ecs.Vec3{X: 31, Z: 5}}, ecs.Transform{Position: ecs.Vec3{X: 70, Z: 20}}
	for components, want := range map[string]ecs.Transform{
		`"Player": {}`: stood,
		`"Player": {"PlayerData": {"World": "w", ` + visited + `}}`: stood,
		`"Player": {"PlayerData": {"World": "mine"}}`:               spawn,
		`"Player": {"PlayerData": {"World": "mine", ` + visited + `}}`: {
			Position: ecs.Vec3{X: 9, Y: 8, Z: 7}, Rotation: ecs.Rotation{Yaw: 2},
		},
		`"Player": {"PlayerData": {` + visited + `}}, "world.LastWorld": {"Name": "mine"}`: spawn,
	} {
		r := newRig(t, 1)
		r.store(ann, `"Transform": {"Position": {"X": 70, "Z": 20}}, `+components)
		r.join(ann)
		expect(t, components, r.get(ann).Components.Transform, want)
	}
}

func TestNameplateIsNoWayRoundTheLimitsOnAUsername(t *testing.T) {
	for _, text := range []string{strings.Repeat("x", world.MaxUsernameBytes+1), "two\nlines"} {
		r := newRig(t, 1)
		r.store(ann, fmt.Sprintf(`"Nameplate": {"Text": %q}`, text))
		s := r.join(ann)
		r.command(s, "/whoami")
		r.told(s, "You are player-")
	}
}

// store keeps a player with some components as an offline one.
func (r *rig) store(ref ecs.Ref, components string) {
	r.t.Helper()
	document := fmt.Appendf(nil, `{"UUID": "%v", "Components": {%s}}`, ref, components)
	outcome, err := r.Do(shard.Order{Task: shard.TaskStorePlayer, Edit: wire.Edit{Ref: ref, Body: document}})
	r.must(errors.Join(err, outcome.Err()))
}
