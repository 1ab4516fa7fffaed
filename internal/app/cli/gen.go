package cli

import (
	"io"

	"github.com/worldmesh/worldmesh/internal/app/gen"
)

type genCommand struct {
	Lang      string `required:"" enum:"ts,csharp" placeholder:"ts|csharp" help:"The language of the SDK."`
	Namespace string `default:"Game" placeholder:"NAME" help:"The namespace of the C# classes."`
}

func (*genCommand) Help() string {
	return `The types are those of the game's visible and private components, inputs and outputs, from their codecs.

Examples:

	worldmesh gen --lang ts > game.d.ts
	worldmesh gen --lang csharp --namespace Frontier > Game.cs`
}

func (c *genCommand) Run(a *app) error {
	if !gen.Namespace.MatchString(c.Namespace) {
		return badUsage("--namespace must be names that start with capitals, such as Studio.Game, got %q", c.Namespace)
	}
	source := gen.TypeScript(a.game)
	if c.Lang == "csharp" {
		source = gen.CSharp(a.game, c.Namespace)
	}
	_, err := io.WriteString(a.stdout, source)
	return err
}
