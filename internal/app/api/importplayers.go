package api

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	imports "github.com/worldmesh/worldmesh/internal/node/bulk"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/internal/wire/jsonfile"
	"github.com/worldmesh/worldmesh/internal/wire/verbatim"
	"github.com/worldmesh/worldmesh/world"
)

// MaxPlayers bounds the lines of one import of players. Logins wait while it is written.
const MaxPlayers = 50_000

// RefusedPlayer is a line of an import of players that was left out.
type RefusedPlayer struct {
	Line int
	// Status and Detail are those of the [Problem] that the player would have met alone.
	Status int
	Detail string
}

// importPlayers stores each line of the body as an offline player, and lists those that it cannot.
func importPlayers(ctx context.Context, r *request) (reply, error) {
	replace, err := r.flag("replace")
	if err != nil {
		return reply{}, err
	}
	draft := &imports.Draft{Kind: imports.Players, File: r.fileName(), Replace: replace}
	defer draft.Close()
	refs, refused, err := r.readPlayers(draft)
	if err != nil {
		return reply{}, err
	}
	done, err := r.carryIn(ctx, draft)
	if err != nil {
		return reply{}, err
	}
	for _, taken := range done.Refused {
		detail := fmt.Sprintf("%v exists already, as an offline player", refs[taken.Line-1])
		if taken.World != "" {
			detail = fmt.Sprintf("entity %v exists already, in world %q", refs[taken.Line-1], taken.World)
		}
		refused = append(refused, RefusedPlayer{taken.Line, http.StatusConflict, detail})
	}
	slices.SortFunc(refused, func(a, b RefusedPlayer) int { return a.Line - b.Line })
	return replyValue(Imported{Players: done.Players, Refused: refused})
}

// readPlayers reads the request's body into a draft, and returns the UUID on each line.
func (r *request) readPlayers(draft *imports.Draft) (refs []ecs.Ref, refused []RefusedPlayer, _ error) {
	lines := bufio.NewScanner(jsonfile.AsUTF8(r.upload.Reader()))
	lines.Buffer(nil, jsonfile.MaxValueSize)
	for line := 1; lines.Scan(); line++ {
		if line > MaxPlayers {
			return nil, nil, wire.Refuse(wire.TooLarge, "%s has too many lines: the limit is %d", draft.File, MaxPlayers)
		}
		if refs = append(refs, ecs.Ref{}); len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		if player, err := readPlayer(r.node.Game(), lines.Bytes()); err != nil {
			problem := asProblem(err)
			refused = append(refused, RefusedPlayer{line, problem.Status, fmt.Sprintf("%.500s", problem.Detail)})
		} else {
			refs[line-1] = player.Ref
			draft.AddPlayer(player, line)
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return nil, nil, wire.Refuse(wire.TooLarge, "%s:%d: the line is too long: the limit is %d MiB",
			draft.File, len(refs)+1, jsonfile.MaxValueSize>>20)
	}
	return refs, refused, lines.Err()
}

func readPlayer(game *world.Game, document []byte) (*ecs.Holder, error) {
	if err := checkPlayer(game, document); err != nil {
		return nil, err
	}
	player, err := verbatim.ReadPlayer(game.Components(), document)
	switch {
	case err != nil:
		return nil, wire.Refuse(wire.Invalid, "%v", err)
	case player.Ref.IsZero():
		return nil, wire.Refuse(wire.Invalid, "a player needs a UUID")
	}
	return player, nil
}

// checkPlayer judges a document as that of a spawn, unless an export has sealed it.
func checkPlayer(game *world.Game, document []byte) error {
	if verbatim.Sealed(document) {
		return nil
	}
	return engine.CheckEdit(game, &wire.Edit{Verb: wire.Spawn, Body: document})
}
