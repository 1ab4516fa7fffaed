package player_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/interaction"
	"github.com/worldmesh/worldmesh/game/trade"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/sim/simulator"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
)

const (
	buySword   = `{"Name": "buy", "Meta": {"target_entity": "%v", "hit_detail": "Sword", "offer": %d}}`
	attack     = `{"Name": "attack", "Meta": {"target_entity": "%v", "target_slot": %d}}`
	placeStone = `{"Name": "place", "Meta": {"target_block": {"X": %d, "Z": 5}, "target_slot": 0}}`
	breakStone = `{"Name": "break", "Meta": {"target_block": {"X": %d, "Z": 5}, "hit_detail": "Stone"}}`
)

func TestAttackNeedsReachAndRestAndTheDeadRespawn(t *testing.T) {
	r := newRig(t, 1)
	attacker, victim := r.join(ann), r.join(bob, world.Admin)
	r.command(victim, "/tp 40 0 5")
	r.send(attacker, "Interact", attack, bob, 0)
	r.told(attacker, "too far")

	r.command(victim, "/tp 34 0 5")
	r.must(r.try(attacker, "Interact", attack, bob, 0))
	r.send(attacker, "Interact", attack, bob, 0)
	r.told(attacker, "not so fast")
	expect(t, "health after one blow", r.get(bob).Components.Health.Value, 90)

	r.send(attacker, "Interact", buySword, shopRef, 7)
	r.send(attacker, "Interact", attack, bob, 1)
	expect(t, "health after the sword", r.get(bob).Components.Health.Value, 40)
	r.command(victim, "/poison")
	r.send(attacker, "Interact", attack, bob, 1)
	r.told(victim, "died")
	reborn := r.get(bob).Components
	expect(t, "health", reborn.Health.Value, 100)
	expect(t, "poison", reborn.Poison, nil)
	expect(t, "position", reborn.Transform.Position, r.world.Spec().SpawnPoint)
	expect(t, "the killer's xp", r.get(ann).Meta["xp"], any(10.0))
}

func TestOneCellTakesOneBlockAndGivesOneDrop(t *testing.T) {
	r := newRig(t, 1)
	both := []*simulator.Session{r.join(ann), r.join(bob)}
	for _, step := range []struct {
		request string
		stones  int
	}{{fmt.Sprintf(placeStone, 35), 63}, {fmt.Sprintf(breakStone, 35), 64}, {fmt.Sprintf(placeStone, 45), 64}} {
		for _, s := range both {
			s.Send("Interact", step.request, func(shard.Outcome) {})
		}
		r.run(2 * time.Second)
		expect(t, step.request, r.get(ann).count("Stone")+r.get(bob).count("Stone"), step.stones)
	}
	r.told(both[0], "too far")
}

func TestDropWaitsForAPlayerWhoLeavesAtOnce(t *testing.T) {
	r := newRig(t, 1)
	s := r.join(ann)
	r.send(s, "Interact", placeStone, 35)
	r.must(r.try(s, "Interact", breakStone, 35))
	r.must(r.Await(s.Leave))
	r.run(time.Second)
	r.join(ann)
	r.run(time.Second)
	expect(t, "stones", r.get(ann).count("Stone"), 32)
}

func TestShopGivesChangeAndRefundsWhatItCannotSell(t *testing.T) {
	r := newRig(t, 1)
	s := r.join(ann, world.Admin)
	for _, step := range []struct {
		shop  ecs.Ref
		offer int
		reply string
	}{{shopRef, 6, "costs 7"}, {cat, 7, "no such shop"}, {shopRef, 101, "do not have"}, {shopRef, 50, "Bought Sword"}} {
		r.send(s, "Interact", buySword, step.shop, step.offer)
		r.told(s, step.reply)
	}
	r.command(s, "/tp 60 0 5")
	r.send(s, "Interact", buySword, shopRef, 7)
	r.told(s, "too far")
	expect(t, "coins", r.get(ann).Components.Wallet.Coins, startCoins-7)
	expect(t, "swords", r.get(ann).count("Sword"), 1)
}

func TestPluginsCanChangeAnInteractionAndALineOfChat(t *testing.T) {
	r := newRig(t, 1, world.Plugin{Name: "mods", Parts: []world.Part{
		interaction.Starting.Listen(func(_ world.Entity, use *interaction.Use) {
			interaction.Damage.Get(&use.Interaction.Meta, &use.Interaction).Amount *= 3
			interaction.TimeShift.Put(&use.Interaction.Meta, 0.5)
		}),
		world.Chatting.Listen(func(_ world.Entity, line *world.ChatLine) { line.Text = strings.ToUpper(line.Text) }),
	}})
	attacker, victim := r.join(ann), r.join(bob)
	r.must(r.try(attacker, "Interact", attack, bob, 0))
	r.send(attacker, "Interact", attack, bob, 0)
	expect(t, "health", r.get(bob).Components.Health.Value, 40)
	r.send(attacker, world.ChatInput, `"100%% sorry"`)
	r.told(victim, "100% SORRY")
}

func TestBadCommandIsAnsweredAndChangesNothing(t *testing.T) {
	r := newRig(t, 1)
	guest, admin := r.join(ann), r.join(bob, world.Admin)
	before := r.read(bob).Body
	for line, reply := range map[string]string{
		"/whoam": `did you mean "whoami"`, "/": "no command", "/tp 1 2": "Usage: /tp", "/tp NaN 0 0": "/tp: X",
		"/tp 0 1e99 0": "/tp: Y", "/pay nobody 1": "nobody called", "/pay " + ann.String() + " -5": "above 0",
		"/pay " + ann.String() + " 101": "do not have", "/xp 99999999999999999999": "whole number", "/xp": "Usage",
		"/world moon": "no world", "/title " + strings.Repeat("x", 65): "64 bytes",
	} {
		r.command(admin, "%s", line)
		r.told(admin, reply)
	}
	settled := func(document []byte) string {
		return strings.ReplaceAll(string(document), `"Silence":1`, `"Silence":0`)
	}
	expect(t, "the player", settled(r.read(bob).Body), settled(before))

	r.command(guest, "/HELP")
	expect(t, "commands for a guest", len(guest.Heard), 5)
}

func TestOnlyDeclaredInputIsTaken(t *testing.T) {
	game := newRig(t, 1).world.Game()
	expect(t, "inputs", fmt.Sprint(game.Inputs()), "[Interact Walk world.Chat world.Command]")
	for _, bad := range [][2]string{
		{"Pay", `{"Amount": 5}`}, {"world.Despawn", "{}"}, {"shop.Goods", `{"Coins": 5}`}, {"Walk", `{"X": "NaN"}`},
		{"Walk", "{"}, {world.ChatInput, `"a\nb"`},
		{world.ChatInput, `"` + strings.Repeat("x", world.MaxLineBytes+1) + `"`},
		{"Walk", strings.Repeat(" ", world.MaxInputBytes) + "{}"}, {world.ChatInput, ""},
		{"Interact", `{"Name": "buy", "Meta": {"offer": -5}}`},
	} {
		if _, err := engine.ReadInput(game, bad[0], []byte(bad[1])); err == nil {
			t.Errorf("a player may send %s %.40s", bad[0], bad[1])
		}
	}
}

func TestWorldWithNoPlayersPaysNothing(t *testing.T) {
	var exports [2]string
	for i, all := range [][]world.Plugin{others[:4], slices.Concat(others, plugins)} {
		game, err := world.NewGame(all...)
		if err != nil {
			t.Fatal(err)
		}
		w, err := game.World(world.Spec{Name: "w"})
		if err != nil {
			t.Fatal(err)
		}
		h, _, err := game.Components().DecodeDocument(fmt.Appendf(nil, `{"UUID": "%v", "Components": {"Health": {},
			"Transform": {"Position": {"X": 1, "Z": 1}}, "Poison": {"TickInterval": 0, "RemainingTicks": 3}}}`, ann))
		if err != nil {
			t.Fatal(err)
		}
		arrival := engine.Arrival(w, h, ecs.Spawn)
		p := engine.NewPatch(w, arrival.To.ID, engine.PatchConfig{})
		if _, err := p.Accept(arrival); err != nil {
			t.Fatal(err)
		}
		for tick := range int64(5) {
			p.Tick(tick + 1)
		}
		idle, _ := p.Idle()
		expect(t, "idle", idle, true)
		expect(t, "ghosts", len(p.Ghosts()), 0)
		p.Export(func(line wire.Line) { exports[i] += string(line.JSON) })
	}
	expect(t, "the export", exports[1], exports[0])
}

func TestTeleportReportsWhereThePlayerWasSent(t *testing.T) {
	r := newRig(t, 1)
	s := r.join(ann, world.Admin)
	r.command(s, "/tp 5000 64 -3")
	r.told(s, "Teleported to 8.0 64.0 29.0")
	expect(t, "position", r.get(ann).Components.Transform.Position, ecs.Vec3{X: 8, Y: 64, Z: 29})

	walled, err := r.world.Game().World(world.Spec{Name: "w", Bounds: &world.Bounds{MaxX: 96, MaxZ: 32}})
	r.must(err)
	at := walled.Confine(ecs.Vec3{X: 5000, Y: 64, Z: -3})
	expect(t, "past an edge", fmt.Sprintf("%.1f", at), "{96.0 64.0 0.0}")
}

func (r *rig) fill(ref ecs.Ref, coins int64) {
	r.t.Helper()
	r.edit(wire.Edit{Verb: wire.PutComponent, Ref: ref, Name: "Wallet", Body: fmt.Appendf(nil, `{"Coins": %d}`, coins)})
}

func TestPayeeIsToldOnlyOfCoinsThatFit(t *testing.T) {
	r := newRig(t, 1)
	payer, payee := r.join(ann), r.join(bob)
	r.fill(bob, math.MaxInt64-4)
	r.command(payer, "/pay %v 30", bob)
	r.told(payee, "received 4 coins")
	r.told(payer, "received 26 coins")
	r.command(payer, "/pay %v 30", bob)
	expect(t, "lines to a full wallet", len(payee.Heard), 0)
	expect(t, "the payer's coins", r.get(ann).Components.Wallet.Coins, startCoins-4)
}

func TestRefundWaitsForRoomInAFullWallet(t *testing.T) {
	for name, value := range map[string]string{
		world.CommandInput: fmt.Sprintf(`"/pay %v 9"`, cat), "Interact": fmt.Sprintf(buySword, cat, 9),
	} {
		r := newRig(t, 1, world.Plugin{Name: "windfall", Parts: []world.Part{
			world.System{Name: "windfall", Query: ecs.All(world.PlayerRefType), Each: func(e world.Entity) {
				if wallet := world.Get(e, trade.WalletType); wallet.Coins == startCoins-9 {
					wallet.Coins = math.MaxInt64
				}
			}},
		}})
		r.send(r.join(ann), name, "%s", value)
		expect(t, "a full wallet", r.get(ann).Components.Wallet.Coins, math.MaxInt64)
		r.fill(ann, 0)
		r.run(2 * time.Second)
		expect(t, "the refund of "+name, r.get(ann).Components.Wallet.Coins, 9)
	}
}

func TestCommandsReportWhatCameOfThem(t *testing.T) {
	r := newRig(t, 1)
	admin, other := r.join(ann, world.Admin), r.join(bob)
	for _, step := range [][2]string{
		{"/xp " + bob.String() + " 7", "Granted 7 xp"}, {"/poison " + bob.String(), "at work"},
		{"/xp " + cat.String() + " 7", "in no world"}, {"/poison " + cat.String(), "in no world"},
		{fmt.Sprint("/xp ", math.MaxInt64-2), "Granted"}, {"/xp 5", "Granted 2 xp"},
	} {
		r.command(admin, "%s", step[0])
		r.told(admin, step[1])
	}
	expect(t, "poisoned", r.get(bob).Components.Poison != nil, true)
	r.must(r.Await(other.Leave))
	r.command(admin, "/xp %v 3", bob)
	r.told(admin, "waits for them")
	r.join(bob)
	r.run(time.Second)
	expect(t, "xp", r.get(bob).Meta["xp"], any(10.0))

	r.fill(shopRef, math.MaxInt64)
	r.send(admin, "Interact", buySword, shopRef, 7)
	r.told(admin, "no room for more coins")
}
