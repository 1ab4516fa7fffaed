package cli

import (
	"encoding/json"

	"github.com/worldmesh/worldmesh/internal/app/worldfile"
)

type schemaCommand struct{}

func (*schemaCommand) Help() string {
	return `With it an editor completes and checks world files, this game's components and settings included.

Example:

	worldmesh schema > world.schema.json`
}

func (*schemaCommand) Run(a *app) error {
	encoder := json.NewEncoder(a.stdout)
	encoder.SetIndent("", "  ")
	return encoder.Encode(worldfile.Schema(a.game))
}
