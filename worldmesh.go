// Package worldmesh turns a set of plugins into a program that simulates and serves their worlds, on one machine or
// many. A game's whole main package is a call of [Main]; package world is what its plugins are written with.
//
//   - world: plugins, systems, messages, views, blocks and players.
//   - ecs, codec and meta: components, their forms in JSON and storage, and data under keys. Each works alone too.
//   - game/...: the stock plugins.
//   - worldtest: a game's tests, with no server.
//   - client: the Go SDK for players.
package worldmesh

import (
	"os"

	"github.com/worldmesh/worldmesh/internal/app/cli"
	"github.com/worldmesh/worldmesh/world"
)

// Main runs the worldmesh command line for the game that the plugins make up, and exits: with 0 when the command is
// done, 1 when it failed, and 2 for bad usage or bad input. The order of the plugins does not matter.
func Main(plugins ...world.Plugin) {
	os.Exit(cli.Main(os.Args, os.Stdout, os.Stderr, plugins))
}
