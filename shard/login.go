package shard

import (
	"cmp"
	"fmt"
	"time"

	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

// DefaultPlayerGrace is how long a player stays in their world with no word from their connection.
const DefaultPlayerGrace = 15 * time.Second

// maxNotices bounds what waits for storage to be said to players. Beyond it notices are lost, as in a crash.
const maxNotices = 1 << 16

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

// addPlayer sends a player who is in no world to theirs, inside the login that found them so. Their mail follows.
func (r *Region) addPlayer(p *post, order *Order) {
	player, err := readLogin(order)
	if err == nil {
		order.Parcel, err = engine.AddPlayer(r.config.Universe, playerStorage{r}, player, order.Edit.World)
	}
	if err != nil {
		if isUnreadable(err) && !r.noteNewer(err) {
			r.ready.Faults = append(r.ready.Faults, fmt.Errorf("a login was refused: %w", err))
		}
		r.conclude(p, nil, err)
		return
	}
	order.Site = order.Parcel.To
	r.passOn(p, wire.Parcel{Kind: wire.Order, To: order.Site, Carries: order.Parcel.Carries, Body: order.Encode()})
}

// joining returns the arrival inside a login that carries its player.
func (p *post) joining() (wire.Parcel, bool) {
	if p.Kind != wire.Order {
		return wire.Parcel{}, false
	}
	order, err := DecodeOrder(p.Body)
	return order.Parcel, err == nil && order.Task == taskLogin && order.Parcel.Kind == wire.Arrival
}

// takeOver sends a login to the player's entity. Should they log out first, it follows them home and starts again.
func (r *Region) takeOver(p *post, at region.Key) {
	r.passOn(p, wire.Parcel{Kind: wire.Order, To: at, Target: p.claim, Body: p.Body})
}

// obeyPlayer does a world's part of a player's order.
func (r *Region) obeyPlayer(order *Order) (reply []byte, err error) {
	if order.Task == taskLogin {
		return r.connect(order)
	}
	body := wire.Reader{Rest: order.Edit.Body}
	switch in := body.Input(); {
	case body.Err != nil:
		return nil, body.Err
	case order.Task == taskAct:
		return nil, r.patch.Act(&in)
	default:
		r.patch.Disconnect(in.Player, in.Session)
		return nil, nil
	}
}

func (r *Region) connect(order *Order) ([]byte, error) {
	player, err := readLogin(order)
	if err != nil {
		return nil, err
	}
	presence, networkID, err := r.patch.Connect(player)
	var reply wire.Writer
	reply.Uint(networkID)
	reply.Text(presence.Username)
	return reply, err
}

// play carries out a player's order in their world. A login that carries its player first lets them in.
func (r *Region) play(p *post, order *Order) {
	if order.Parcel.Kind == wire.Arrival {
		if _, err := r.patch.Accept(order.Parcel); err != nil {
			r.keepUnread(p, err)
			return
		}
	}
	reply, err := r.obeyPlayer(order)
	r.conclude(p, reply, err)
	r.settleIn(p)
	r.collect(p.cause)
	r.activity++
}

// countSilence logs out the players whose connections have gone. It is called once a second, even in an idle region.
func (r *Region) countSilence() {
	if r.patch == nil || r.clock.Hold != HoldNothing {
		return
	}
	grace := cmp.Or(r.config.PlayerGrace, DefaultPlayerGrace)
	if r.patch.CountSilence(int((grace + time.Second - 1) / time.Second)) {
		r.collect(cause{})
	}
}

// tell has a notice sent once the region's present state is known to be durable and its own.
func (r *Region) tell(notice wire.Notice) {
	if len(r.notices) < maxNotices {
		r.notices, r.wantCheck = append(r.notices, notice), true
	}
}
