package cli

import (
	"fmt"
	"time"

	"github.com/worldmesh/worldmesh/actors"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/app/gateway"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/world"
)

type tokenCommand struct {
	Name   string            `placeholder:"NAME" help:"The player's username (default: the one that they have)."`
	UUID   ecs.Ref           `name:"uuid" placeholder:"UUID" help:"The player's UUID (default: derived from --name)."`
	Role   []string          `help:"A role, such as admin, which opens commands and no HTTP route. Repeatable."`
	TTL    period            `name:"ttl" default:"24h" help:"How long the token can be used to connect, such as 1h or 7d."`
	Secret playerSecretFlags `embed:""`
}

func (*tokenCommand) Help() string {
	return `Prints a token for a player to present at /v1/play. Give serve the same secret.

Example:

	openssl rand -hex 32 > player.secret
	worldmesh token --name ada --role admin --ttl 1h --player-secret-file player.secret`
}

func (c *tokenCommand) Run(a *app) error {
	ttl := time.Duration(c.TTL)
	secret, err := c.Secret.secret()
	switch {
	case err != nil:
		return err
	case secret == "":
		return badUsage("give the secret that signs tokens, with --player-secret or --player-secret-file")
	case c.Name == "" && c.UUID.IsZero():
		return badUsage("say who the token is for, with --name or --uuid")
	case ttl < time.Second:
		return badUsage("--ttl must be at least 1s, got %v", ttl)
	case c.UUID.IsZero():
		c.UUID = gateway.NamedUUID(c.Name)
	}
	if err := engine.CheckLogin(a.game, &world.PlayerRef{UUID: c.UUID, Username: c.Name, Roles: c.Role}); err != nil {
		return usageError{err}
	}
	login := actors.Login{UUID: c.UUID, Username: c.Name, Roles: c.Role}
	token, err := gateway.SignToken(secret, login, time.Now().Add(ttl))
	if err == nil {
		_, err = fmt.Fprintln(a.stdout, token)
	}
	return err
}
