// Package barter is a recipe for a two-sided trade: either both players get what they bargained for, or both keep what
// they had.
//
// Goods are always in exactly one place: a bag, an offer, or a message. Only the entity that made the offer decides
// whether the trade happens, so there is nothing for two regions to disagree about.
package barter

import (
	"errors"
	"fmt"
	"strings"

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
		world.Command{Name: "offer", Usage: "<player> " + termsUsage, Summary: "proposes a trade", Run: makeOffer},
		world.Command{Name: "accept", Usage: termsUsage, Summary: "takes the last offer made to you", Run: takeOffer},
		world.Command{Name: "cancel", Summary: "withdraws your offer", Run: cancel},
		propose.Handle(ecs.All(BagType), func(e world.Entity, _ ecs.Ref, offer Offer) {
			world.Put(e, ProposalType, offer)
			e.Tell("You have an offer. To take it, type /accept %v for %v", offer.Give, offer.Want)
		}),
		accept.Handle(ecs.All(BagType), settle),
		accept.Fleeting(), // The taker's goods must not wait for a maker who has logged out.
		accept.Returned(func(e world.Entity, _ ecs.Ref, offer Offer) { receive(e, offer.Want) }),
		deliver.Handle(ecs.All(BagType), func(e world.Entity, _ ecs.Ref, goods Goods) { receive(e, goods) }),
		deliver.Returned(func(e world.Entity, _ ecs.Ref, goods Goods) { receive(e, goods) }),
	},
}

func makeOffer(call world.Call) error {
	named := max(len(call.Args)-termsWords, 0) // A name may have spaces.
	give, want, ok := parseTerms(call.Args[named:])
	if !ok || named == 0 {
		return world.ErrUsage
	}
	taker, err := call.Universe().Find(strings.Join(call.Args[:named], " "))
	switch {
	case err != nil:
		return err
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

// takeOffer has the taker repeat the terms. Otherwise a cheat could replace an offer just before it is accepted.
func takeOffer(call world.Call) error {
	offer := world.Get(call.Entity, ProposalType)
	switch give, want, ok := parseTerms(call.Args); {
	case !ok:
		return world.ErrUsage
	case offer == nil:
		return errors.New("nobody has made you an offer")
	case give != offer.Give || want != offer.Want:
		return fmt.Errorf("the last offer was %v for %v", offer.Give, offer.Want)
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

const (
	termsUsage = "<count> <kind> for <count> <kind>"
	termsWords = 5
)

func parseTerms(words []string) (give, want Goods, ok bool) {
	n, _ := fmt.Sscanf(strings.Join(words, " "), "%d %s for %d %s", &give.Count, &give.Kind, &want.Count, &want.Kind)
	return give, want, n == 4 && len(words) == termsWords && give.Count > 0 && want.Count > 0
}

func (g Goods) String() string { return fmt.Sprint(g.Count, " ", g.Kind) }
