// Package barter is a recipe for a two-sided trade: either both players get what they bargained for, or both keep what
// they had.
//
// Goods are always in exactly one place: a bag, an offer, or a message. Only the entity that made the offer decides
// whether the trade happens, so there is nothing for two regions to disagree about.
package barter

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/world"
)

// Bag counts a player's goods, by kind.
type Bag map[string]int64

// Goods are some of one kind.
type Goods struct {
	Count int64
	Kind  string
}

// Offer is the terms of a trade. On its Maker it also holds the goods that they Give.
type Offer struct {
	Maker, Taker ecs.Ref
	Give, Want   Goods
}

// The components. OfferType is on the maker of an offer, and ProposalType on its taker.
var (
	BagType      = ecs.Define("barter.Bag", codec.Derive(Bag{}))
	OfferType    = ecs.Define("barter.Offer", codec.Derive(Offer{}))
	ProposalType = ecs.Define("barter.Proposal", OfferType.Codec())
)

var (
	propose = world.DefineMessage("barter.Propose", OfferType.Codec())
	// accept carries the goods that the offer wants.
	accept  = world.DefineMessage("barter.Accept", OfferType.Codec())
	deliver = world.DefineMessage("barter.Deliver", codec.Derive(Goods{}))
)

// Plugin adds bags, and the commands /offer, /accept and /cancel.
var Plugin = world.Plugin{
	Name:       "barter",
	Needs:      []string{"world.Players"},
	Components: []ecs.Component{BagType, OfferType, ProposalType},
	Parts: []world.Part{
		world.OnJoin(func(join *world.Join) error {
			BagType.In(join.Holder).Ensure()
			return nil
		}),
		world.Command{Name: "offer", Usage: "<player> <count> <kind> for <count> <kind>", Run: makeOffer},
		world.Command{Name: "accept", Summary: "takes the last offer that was made to you", Run: takeOffer},
		world.Command{Name: "cancel", Summary: "withdraws your offer", Run: cancel},
		propose.Handle(ecs.All(BagType), func(e world.Entity, _ ecs.Ref, offer Offer) {
			world.Put(e, ProposalType, offer)
			e.Tell("You are offered %v for %v. Type /accept.", offer.Give, offer.Want)
		}),
		accept.Handle(ecs.All(BagType), settle),
		accept.Fleeting(), // The taker's goods must not wait for a maker who has logged out.
		accept.Returned(func(e world.Entity, _ ecs.Ref, offer Offer) { receive(e, offer.Want) }),
		deliver.Handle(ecs.All(BagType), func(e world.Entity, _ ecs.Ref, goods Goods) { receive(e, goods) }),
		deliver.Returned(func(e world.Entity, _ ecs.Ref, goods Goods) { receive(e, goods) }),
	},
}

func makeOffer(call world.Call) error {
	if len(call.Args) != 6 || call.Args[3] != "for" {
		return world.ErrUsage
	}
	give, want := parse(call.Args[1:3]), parse(call.Args[4:6])
	taker, err := call.Universe().Find(call.Args[0])
	switch {
	case err != nil:
		return err
	case give.Count < 1 || want.Count < 1:
		return world.ErrUsage
	case world.Has(call.Entity, OfferType):
		return errors.New("you have an offer open; /cancel it first")
	}
	if err := take(call.Entity, give); err != nil {
		return err
	}
	offer := Offer{call.Ref(), taker, give, want}
	world.Put(call.Entity, OfferType, offer)
	propose.Send(call.Entity, taker, offer)
	return nil
}

func takeOffer(call world.Call) error {
	offer := world.Get(call.Entity, ProposalType)
	if offer == nil {
		return errors.New("nobody has made you an offer")
	}
	if err := take(call.Entity, offer.Want); err != nil {
		return err
	}
	accept.Send(call.Entity, offer.Maker, *offer)
	world.Remove(call.Entity, ProposalType)
	return nil
}

// settle is the one moment at which a trade happens, or does not.
func settle(e world.Entity, taker ecs.Ref, accepted Offer) {
	if open := world.Get(e, OfferType); open == nil || *open != accepted {
		deliver.Send(e, taker, accepted.Want) // It was withdrawn, or the terms have changed.
		return
	}
	world.Remove(e, OfferType)
	receive(e, accepted.Want)
	deliver.Send(e, taker, accepted.Give)
}

func cancel(call world.Call) error {
	offer := world.Get(call.Entity, OfferType)
	if offer == nil {
		return errors.New("you have no offer open")
	}
	receive(call.Entity, offer.Give)
	world.Remove(call.Entity, OfferType)
	return nil
}

func take(e world.Entity, goods Goods) error {
	bag := *world.Get(e, BagType)
	if bag[goods.Kind] < goods.Count {
		return fmt.Errorf("you do not have %v", goods)
	}
	bag[goods.Kind] -= goods.Count
	return nil
}

func receive(e world.Entity, goods Goods) {
	bag := world.Get(e, BagType)
	if *bag == nil {
		*bag = Bag{}
	}
	(*bag)[goods.Kind] += goods.Count
	e.Tell("You receive %v.", goods)
}

// parse gives a count of 0 for one that is no number.
func parse(words []string) Goods {
	count, _ := strconv.ParseInt(words[0], 10, 64)
	return Goods{count, words[1]}
}

func (g Goods) String() string { return fmt.Sprint(g.Count, " ", g.Kind) }
