package barter_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/examples/recipes/barter"
	"github.com/worldmesh/worldmesh/world"
	"github.com/worldmesh/worldmesh/worldtest"
)

// market has two players far apart, and an offer from one to the other.
type market struct {
	*worldtest.World
	ada, bo *worldtest.Player
}

func newMarket(t *testing.T) market {
	w := worldtest.New(t, `{"Name": "w"}`, world.Players, barter.Plugin)
	m := market{w, w.Join("ada"), w.Join("bo")}
	for x := 300.0; w.NodeOf(m.ada.Ref) == w.NodeOf(m.bo.Ref); x += 300 {
		worldtest.Put(w, m.bo.Ref, ecs.TransformType, ecs.Transform{Position: ecs.Vec3{X: x}})
	}
	worldtest.Put(w, m.ada.Ref, barter.BagType, barter.Bag{"wood": 10})
	worldtest.Put(w, m.bo.Ref, barter.BagType, barter.Bag{"gold": 7})
	m.ada.Command("/offer bo 3 wood for 5 gold")
	return m
}

const (
	accept = "/accept 3 wood for 5 gold"

	traded   = "ada has 7 wood and 5 gold, bo has 3 wood and 2 gold"
	untraded = "ada has 10 wood and 0 gold, bo has 0 wood and 7 gold"
)

func (m market) bags() string {
	ada, bo := worldtest.Get(m.World, m.ada.Ref, barter.BagType), worldtest.Get(m.World, m.bo.Ref, barter.BagType)
	return fmt.Sprintf("ada has %d wood and %d gold, bo has %d wood and %d gold",
		ada["wood"], ada["gold"], bo["wood"], bo["gold"])
}

func TestATradeHappensOnceThoughANodeIsKilled(t *testing.T) {
	for moment := time.Duration(0); moment < 200*time.Millisecond; moment += 15 * time.Millisecond {
		for side := range 2 {
			m := newMarket(t)
			node := m.NodeOf([]ecs.Ref{m.ada.Ref, m.bo.Ref}[side])
			m.bo.StartCommand(accept)
			m.Run(moment)
			m.Crash(node)
			if m.Run(3 * time.Second); m.bags() != traded {
				t.Fatalf("with node %d killed after %v, %s", node, moment, m.bags())
			}
		}
	}
}

func TestAnOfferThatIsWithdrawnAsItIsAcceptedGoesOneWayForBoth(t *testing.T) {
	outcomes := map[string]bool{}
	for lead := time.Duration(0); lead < 200*time.Millisecond; lead += 40 * time.Millisecond {
		m := newMarket(t)
		m.bo.StartCommand(accept)
		m.Run(lead)
		m.ada.StartCommand("/cancel")
		m.Run(time.Second)
		outcomes[m.bags()] = true
	}
	if len(outcomes) != 2 || !outcomes[traded] || !outcomes[untraded] {
		t.Errorf("the outcomes were %v", outcomes)
	}
}

func TestATakerKeepsTheirGoodsIfTheMakerHasLeft(t *testing.T) {
	m := newMarket(t)
	m.ada.Leave()
	m.bo.Command(accept)
	m.Run(time.Second)
	if told := m.bo.Told(); len(told) == 0 || told[len(told)-1] != "You receive 5 gold." {
		t.Errorf("bo was told %q", told)
	}
	if m.Join("ada").Command("/cancel"); m.bags() != untraded {
		t.Error(m.bags())
	}
}

func TestAnOfferThatIsSwappedAtTheLastMomentIsNotTaken(t *testing.T) {
	m := newMarket(t)
	m.ada.Command("/cancel")
	m.ada.Command("/offer bo 1 wood for 7 gold")
	told := m.bo.Command(accept)
	if m.ada.Command("/cancel"); m.bags() != untraded {
		t.Errorf("%s, and bo was told %q", m.bags(), told)
	}
}
