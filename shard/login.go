package shard

import (
	"time"

	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

// DefaultPlayerGrace is how long a player stays in their world with no word from their connection.
const DefaultPlayerGrace = 15 * time.Second

// Login returns the order that brings a player online, or takes them over if they are. Start names the world for one
// who has none. The reply is for [DecodeWelcome]. If it is refused as [wire.Absent], the player was removed just then,
// and a new order will make another.
func Login(player world.PlayerRef, start string) Order {
	body := world.PlayerRefType.Codec().AppendBinary(nil, &player, nil)
	return Order{Task: taskLogin, Edit: wire.Edit{Ref: player.UUID, World: start, Body: body}}
}

// Logout returns the order that saves the player of an input, unless its session no longer has them.
func Logout(in *wire.Input) Order { return inputOrder(taskLogout, in) }

// Act returns the order that has an input handled exactly once. It is refused as [wire.Absent] if the session is over.
func Act(in *wire.Input) Order { return inputOrder(taskAct, in) }

func inputOrder(task Task, in *wire.Input) Order {
	var body wire.Writer
	body.Input(in)
	return Order{Task: task, Edit: wire.Edit{Ref: in.Player, Body: body}, Site: in.To}
}

// Welcome is the reply to a login. Where the player stands is the outcome's Region.
type Welcome struct {
	NetworkID uint64
	Username  string
}

// DecodeWelcome reads the reply to a [Login].
func DecodeWelcome(reply []byte) (Welcome, error) {
	r := wire.Reader{Rest: reply}
	return Welcome{r.Uint(), r.Text()}, r.Err
}

func readLogin(order *Order) (player world.PlayerRef, err error) {
	_, err = world.PlayerRefType.Codec().DecodeBinary(order.Edit.Body, &player)
	return player, err
}

// joining returns the arrival inside a login that carries its player.
func (p *queued) joining() (wire.Parcel, bool) {
	if p.Kind != wire.Order {
		return wire.Parcel{}, false
	}
	order, err := DecodeOrder(p.Body)
	return order.Parcel, err == nil && order.Task == taskLogin && order.Parcel.Kind == wire.Arrival
}
