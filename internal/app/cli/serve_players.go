package cli

import (
	"github.com/worldmesh/worldmesh/internal/app/api"
	"github.com/worldmesh/worldmesh/internal/app/gateway"
)

// playerFlags say who may play.
type playerFlags struct {
	Secret playerSecretFlags `embed:""`

	AllowGuests    bool `help:"Take players with no token, even beyond loopback or with a player secret."`
	MaxConnections int  `default:"10000" placeholder:"N" help:"Most at once (default: ${default})."`
	MaxPerAddress  int  `default:"256" placeholder:"N" help:"Most per public address, or 0 (default: ${default})."`
	ViewChunks     int  `default:"2" placeholder:"N" help:"How far players see (default: ${default})."`
}

func (f *playerFlags) config(guard api.Guard) (gateway.Config, error) {
	secret, err := f.Secret.secret()
	switch {
	case err != nil:
	case secret != "" && secret == guard.AdminToken:
		err = badUsage("the player secret must differ from the admin token")
	case f.MaxConnections < 1:
		err = badUsage("--max-connections must be at least 1, got %d", f.MaxConnections)
	case f.MaxPerAddress < 0:
		err = badUsage("--max-per-address must be at least 0, got %d", f.MaxPerAddress)
	case f.ViewChunks < 1 || f.ViewChunks > gateway.MaxViewChunks:
		err = badUsage("--view-chunks must be from 1 to %d, got %d", gateway.MaxViewChunks, f.ViewChunks)
	}
	return gateway.Config{
		IsAdmin: guard.IsAdmin, Secret: secret, Guests: f.AllowGuests || !guard.Exposed && secret == "",
		MaxConnections: f.MaxConnections, MaxPerAddress: f.MaxPerAddress, ViewChunks: f.ViewChunks,
	}, err
}
