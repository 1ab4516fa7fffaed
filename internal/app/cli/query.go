package cli

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/worldmesh/worldmesh/internal/app/api"
)

type queryCommand struct {
	Where  string      `arg:"" optional:"" help:"A condition, such as 'Wallet.Coins > 1000'."`
	Order  orderFlag   `placeholder:"PATH" help:"Sort by these fields. -PATH puts the highest first."`
	Limit  *int        `placeholder:"N" help:"Print only the first N."`
	Fields string      `placeholder:"PATH,..." help:"Print only these fields."`
	Server serverFlags `embed:"" group:"Server"`
}

// orderFlag takes the next word even if that starts with a dash.
type orderFlag string

// Decode implements [kong.MapperValue].
func (o *orderFlag) Decode(ctx *kong.DecodeContext) error {
	word := ctx.Scan.Pop()
	if word.IsEOL() || strings.HasPrefix(word.String(), "--") {
		return errors.New("expected a path, such as -Wallet.Coins")
	}
	*o = orderFlag(word.String())
	return nil
}

func (*queryCommand) Help() string {
	return `It prints a line of JSON for each entity that matches, in any world or among the offline players.

Examples:

	worldmesh query 'Wallet.Coins > 1000' --order -Wallet.Coins --limit 10
	worldmesh query world.Ban --fields world.Ban.Reason`
}

func (c *queryCommand) Run(ctx context.Context, a *app) error {
	client, err := c.Server.client()
	if err != nil {
		return err
	}
	defer client.Close()
	parameters := url.Values{"where": {c.Where}, "order": {string(c.Order)}, "fields": {c.Fields}}
	if c.Limit != nil {
		parameters.Set("limit", strconv.Itoa(*c.Limit))
	}
	body, err := client.Open(ctx, api.Call{Method: http.MethodGet, Path: "/v1/entities", Query: parameters, Bulk: true})
	if err != nil {
		return blame(err)
	}
	defer body.Close()
	_, err = io.Copy(a.stdout, body)
	return err
}
