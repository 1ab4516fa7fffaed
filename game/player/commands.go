package player

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/interaction"
	"github.com/worldmesh/worldmesh/game/poison"
	"github.com/worldmesh/worldmesh/game/progress"
	"github.com/worldmesh/worldmesh/game/trade"
	"github.com/worldmesh/worldmesh/world"
)

const maxTitleBytes = 64

// These carry /xp and /poison to another entity, which alone can say what came of them. Each returns from one that is
// in no world, and goes again as a message that waits for an offline player.
var (
	award = world.DefineMessage("player.Award", progress.GainXP.Codec())
	venom = world.DefineMessage("player.Venom", world.Empty)
)

const inNoWorld = "%v is in no world. If that is an offline player, the %s waits for them."

var commands = []world.Part{
	world.Command{Name: "whoami", Summary: "says who and where you are", Run: whoami},
	world.Command{Name: "title", Usage: "[text]", Summary: "sets or clears your title", Run: title},
	world.Command{Name: "pay", Usage: "<player> <coins>", Summary: "gives a player some of your coins", Run: pay},
	world.Command{Name: "xp", Usage: "[player] <amount>", Summary: "grants experience", Role: world.Admin, Run: xp},
	world.Command{Name: "poison", Usage: "[player]", Summary: "poisons a player", Role: world.Admin, Run: envenom},

	award.Handle(ecs.Query{}, func(e world.Entity, admin ecs.Ref, gain progress.Gain) {
		interaction.Reply.Send(e, admin, granted(e, gain.Amount))
		progress.Grant(e, gain.Amount)
	}),
	award.Returned(func(e world.Entity, to ecs.Ref, gain progress.Gain) {
		progress.GainXP.Send(e, to, gain)
		e.Tell(inNoWorld, to, "xp")
	}),
	award.Fleeting(),
	venom.Handle(ecs.Query{}, func(e world.Entity, admin ecs.Ref, _ struct{}) {
		interaction.Reply.Send(e, admin, infect(e))
	}),
	venom.Returned(func(e world.Entity, to ecs.Ref, _ struct{}) {
		world.SendPut(e, to, poison.PoisonType, poison.PoisonType.Default())
		e.Tell(inNoWorld, to, "poison")
	}),
	venom.Fleeting(),

	trade.Received.Listen(func(e world.Entity, p *trade.Payment) {
		if world.Has(e, world.PlayerRefType) {
			e.Tell("You have received %s.", trade.FormatCoins(p.Amount))
		}
	}),
	trade.Pay.Returned(func(e world.Entity, to ecs.Ref, p trade.Payment) {
		verb := "are"
		if p.Amount == 1 {
			verb = "is"
		}
		e.Tell("%v could not be paid, and your %s %s back.", to, trade.FormatCoins(p.Amount), verb)
	}),
}

func whoami(call world.Call) error {
	at := call.Position()
	call.Tell("You are %s (%v), at %.1f %.1f %.1f in %s.",
		call.Player.Username, call.Player.UUID, at.X, at.Y, at.Z, call.World().Spec().Name)
	return nil
}

func title(call world.Call) error {
	if len(call.Text) > maxTitleBytes {
		return fmt.Errorf("a title may have %d bytes", maxTitleBytes)
	}
	*world.Meta(call.Entity, progress.Title) = call.Text
	call.Tell("Your title is now %q.", call.Text)
	return nil
}

// pay does not ask whether the payee is still there. The coins wait for one who has logged out, and come back from one
// who is gone.
func pay(call world.Call) error {
	if len(call.Args) < 2 {
		return world.ErrUsage
	}
	payee, amount, err := playerAndAmount(call)
	if err != nil {
		return err
	}
	wallet := world.Get(call.Entity, trade.WalletType)
	if wallet == nil || wallet.Coins < amount {
		return fmt.Errorf("you do not have %s", trade.FormatCoins(amount))
	}
	wallet.Coins -= amount
	trade.Pay.Send(call.Entity, payee, trade.Payment{Amount: amount})
	call.Tell("You have sent %s to %s.", trade.FormatCoins(amount), strings.Join(call.Args[:len(call.Args)-1], " "))
	return nil
}

func xp(call world.Call) error {
	player, amount, err := playerAndAmount(call)
	if err != nil {
		return err
	}
	if player == call.Ref() {
		call.Tell("%s", granted(call.Entity, amount))
		progress.Grant(call.Entity, amount)
	} else {
		award.Send(call.Entity, player, progress.Gain{Amount: amount})
	}
	return nil
}

// granted reports a grant that is about to be made, of which the entity may not have room for all.
func granted(e world.Entity, amount int64) string {
	return fmt.Sprintf("Granted %d xp.", min(amount, math.MaxInt64-max(*world.Meta(e, progress.XP), 0)))
}

func envenom(call world.Call) error {
	player, err := playerOrSelf(call, call.Args)
	if err != nil {
		return err
	}
	if player == call.Ref() {
		call.Tell("%s", infect(call.Entity))
	} else {
		venom.Send(call.Entity, player, struct{}{})
	}
	return nil
}

func infect(e world.Entity) string {
	world.Put(e, poison.PoisonType, poison.PoisonType.Default())
	return "The poison is at work."
}

// playerAndAmount reads "[player] <amount>".
func playerAndAmount(call world.Call) (player ecs.Ref, amount int64, err error) {
	last := len(call.Args) - 1
	if last < 0 {
		return player, 0, world.ErrUsage
	}
	if amount, err = strconv.ParseInt(call.Args[last], 10, 64); err != nil || amount < 1 {
		return player, 0, fmt.Errorf("the amount must be a whole number above 0, got %.32q", call.Args[last])
	}
	player, err = playerOrSelf(call, call.Args[:last])
	return player, amount, err
}

func playerOrSelf(call world.Call, args []string) (ecs.Ref, error) {
	if len(args) == 0 {
		return call.Ref(), nil
	}
	return call.Universe().Find(strings.Join(args, " "))
}
