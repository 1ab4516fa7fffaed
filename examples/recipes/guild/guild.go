// Package guild is a recipe for guilds, each with a bank and a chat of its own.
//
// A guild is an entity with a name and no position. It alone changes its bank, one message at a time, so two
// withdrawals can never both take the last coin. Its members are a group, which is what the chat goes to.
package guild

import (
	"errors"
	"regexp"
	"slices"
	"strconv"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/trade"
	"github.com/worldmesh/worldmesh/world"
)

// Guild has a wallet too, which is its bank. Only its Leader may take coins out.
type Guild struct{ Leader ecs.Ref }

// Member is on a player who is in a guild.
type Member struct {
	Guild ecs.Ref
	// Name is that of the guild's entity, and of its group.
	Name string
}

// The components.
var (
	GuildType  = ecs.Define("guild.Guild", codec.Derive(Guild{}))
	MemberType = ecs.Define("guild.Member", codec.Derive(Member{}))
)

// Line is a line of guild chat.
type Line struct{ From, Text string }

// Chat carries lines to a guild's members, wherever they are.
var Chat = world.DefineOutput("guild.Chat", codec.Derive(Line{}))

var (
	withdraw = world.DefineMessage("guild.Withdraw", trade.Pay.Codec())
	refuse   = world.DefineMessage("guild.Refuse", codec.String)

	goodName = regexp.MustCompile(`^[A-Za-z]{1,24}$`)
)

// Plugin adds the commands /guild, /deposit, /withdraw and /g.
var Plugin = world.Plugin{
	Name:       "guild",
	Needs:      []string{"world.Players", "trade"},
	Components: []ecs.Component{GuildType, MemberType},
	Parts: []world.Part{
		world.Command{Name: "guild", Usage: "<name>", Summary: "joins a guild, or founds it", Run: join},
		world.Command{Name: "deposit", Usage: "<coins>", Summary: "pays into your guild's bank", Run: ofMember(deposit)},
		world.Command{Name: "withdraw", Usage: "<coins>", Summary: "takes from it", Run: ofMember(askForCoins)},
		world.Command{Name: "g", Usage: "<text>", Summary: "talks to your guild", Run: ofMember(say)},
		withdraw.Handle(ecs.All(GuildType, trade.WalletType), payOut),
		refuse.Handle(ecs.Query{}, func(e world.Entity, _ ecs.Ref, why string) { e.Tell("%s", why) }),
		Chat,
	},
}

// join need not know whether the guild exists: of all the spawns of a name, only the first succeeds.
func join(call world.Call) error {
	e := call.Entity
	switch {
	case !goodName.MatchString(call.Text):
		return world.ErrUsage
	case world.Has(e, MemberType):
		return errors.New("you are in a guild already")
	case e.World() != e.Universe().Worlds()[0]: // A name is unique only within a world.
		return errors.New("guilds are joined in the first world")
	}
	name := "guild/" + call.Text
	guild := e.Spawn(ecs.NewHolder(
		world.NameType.With(name), GuildType.With(Guild{Leader: e.Ref()}), trade.WalletType.With(trade.Wallet{})))
	world.Put(e, MemberType, Member{guild, name})
	groups := []string{name}
	if had := world.Get(e, world.GroupsType); had != nil {
		groups = slices.Concat(had.Names, groups)
	}
	world.Put(e, world.GroupsType, world.Groups{Names: groups})
	return nil
}

func ofMember(run func(world.Call, Member) error) func(world.Call) error {
	return func(call world.Call) error {
		if member := world.Get(call.Entity, MemberType); member != nil {
			return run(call, *member)
		}
		return errors.New("you are in no guild")
	}
}

func deposit(call world.Call, member Member) error {
	coins, err := strconv.ParseInt(call.Text, 10, 64)
	wallet := world.Get(call.Entity, trade.WalletType)
	switch {
	case err != nil || coins < 1:
		return world.ErrUsage
	case wallet == nil || wallet.Coins < coins:
		return errors.New("you do not have that much")
	}
	wallet.Coins -= coins
	trade.Pay.Send(call.Entity, member.Guild, trade.Payment{Amount: coins}) // It comes back if the guild is gone.
	return nil
}

func askForCoins(call world.Call, member Member) error {
	coins, err := strconv.ParseInt(call.Text, 10, 64)
	if err != nil || coins < 1 {
		return world.ErrUsage
	}
	withdraw.Send(call.Entity, member.Guild, trade.Payment{Amount: coins})
	return nil
}

// payOut runs on the guild. The coins wait for a player who has logged out meanwhile.
func payOut(e world.Entity, player ecs.Ref, wanted trade.Payment) {
	switch bank := world.Get(e, trade.WalletType); {
	case player != world.Get(e, GuildType).Leader:
		refuse.Send(e, player, "Only the leader may withdraw.")
	case bank.Coins < wanted.Amount:
		refuse.Send(e, player, "The bank has only "+trade.FormatCoins(bank.Coins)+".")
	default:
		bank.Coins -= wanted.Amount
		trade.Pay.Send(e, player, wanted)
	}
}

func say(call world.Call, member Member) error {
	if call.Text == "" {
		return world.ErrUsage
	}
	Chat.SendGroup(call.Entity, member.Name, Line{call.Player.Username, call.Text})
	return nil
}
