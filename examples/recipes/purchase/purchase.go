// Package purchase is a recipe for selling gems for real money: a player is charged once, and gets the gems once.
//
// The engine repeats a call under one key, and the payment provider must take that as an idempotency key. The gems are
// given only by the reply, which comes once, and waits for a player who has logged out.
package purchase

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"os"
	"time"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/world"
)

// URLVariable is the environment variable that has the provider's address.
const URLVariable = "PAYMENTS_URL"

// Order is what the provider is asked to charge for.
type Order struct {
	Player      ecs.Ref
	Gems, Cents int64
}

var (
	// GemsType holds a player's gems.
	GemsType = ecs.Define("purchase.Gems", codec.Long)

	orderCodec = codec.Derive(Order{})

	// Charge takes the money, and answers false if the card is declined. It tries for about a day, since giving up
	// leaves it unknown whether the player has paid.
	Charge = world.DefineService("purchase.Charge", orderCodec, codec.Boolean, charge).
		With(world.ServiceLimits{Timeout: 20 * time.Second, Attempts: 4000})
)

// Plugin adds gems, and the command /buy.
var Plugin = world.Plugin{
	Name:       "purchase",
	Needs:      []string{"world.Players"},
	Components: []ecs.Component{GemsType},
	Parts: []world.Part{
		world.Command{Name: "buy", Summary: "buys 100 gems for $4.99", Run: func(call world.Call) error {
			Charge.Call(call.Entity, Order{Player: call.Ref(), Gems: 100, Cents: 499})
			return nil
		}},
		Charge.Replied(ecs.Query{}, fulfil),
	},
}

// provider follows no redirect, since one to a sign-in page would end in a 200 that has charged nobody.
var provider = http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

func charge(ctx context.Context, key string, order Order) (paid bool, _ error) {
	address := os.Getenv(URLVariable)
	if address == "" {
		return false, world.Final(fmt.Errorf("%s is not set", URLVariable))
	}
	body := bytes.NewReader(orderCodec.AppendJSON(nil, &order, nil))
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, body)
	if err != nil {
		return false, world.Final(err)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Idempotency-Key", key)
	response, err := provider.Do(request)
	if err != nil {
		return false, err
	}
	defer response.Body.Close()
	if paid = response.StatusCode/100 == 2; !paid && response.StatusCode != http.StatusPaymentRequired {
		return false, fmt.Errorf("the provider said %s", response.Status)
	}
	return paid, nil
}

func fulfil(e world.Entity, reply world.Reply[Order, bool]) {
	switch {
	case reply.Err != nil: // The log has the call's key, by which an operator can ask the provider.
		e.Tell("The payment could not be confirmed. If you were charged, please tell us.")
		return
	case !reply.Value:
		e.Tell("Your card was declined.")
		return
	}
	gems := reply.Request.Gems
	if had := world.Get(e, GemsType); had != nil {
		gems += *had
	}
	world.Put(e, GemsType, gems)
	e.Tell("You now have %d gems.", gems)
}
