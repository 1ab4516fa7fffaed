package api

import (
	"bytes"
	"context"
	"io"
	"net/http"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/wire"
)

func getPlayer(ctx context.Context, r *request) (reply, error) {
	ref, err := ecs.ParseRef(r.PathValue("uuid"))
	if err != nil {
		return reply{}, badRequest("%v", err)
	}
	return replyJSON(r.findPlayer(ctx, ref))
}

// findPlayer looks at the player's home, in the worlds, and at the home again, in case they were just leaving.
func (r *request) findPlayer(ctx context.Context, ref ecs.Ref) (document []byte, _ error) {
	player, err := r.node.OfflinePlayer(ctx, ref)
	if causeOf(err) != wire.Absent {
		return player.JSON, err
	}
	player, err = r.node.Read(ctx, wire.Identity{Ref: ref}, wire.Edit{Verb: wire.GetEntity})
	if err == nil {
		return appendLocated(nil, player), nil
	}
	if causeOf(err) == wire.Absent {
		player, err = r.node.OfflinePlayer(ctx, ref)
	}
	if causeOf(err) == wire.Absent {
		err = wire.Refuse(wire.Absent, "there is no player %v", ref)
	}
	return player.JSON, err
}

func listPlayers(ctx context.Context, r *request) (reply, error) {
	var lines bytes.Buffer
	err := r.node.OfflinePlayers(ctx, func(document []byte) {
		lines.Write(document)
		lines.WriteByte('\n')
	})
	if err != nil {
		return reply{}, err
	}
	return replyLines(func(w io.Writer) error {
		_, err := lines.WriteTo(w)
		return err
	})
}

func storePlayer(ctx context.Context, r *request) (reply, error) {
	replace, err := r.flag("replace")
	if err != nil {
		return reply{}, err
	}
	document, err := r.value()
	if err != nil {
		return reply{}, err
	}
	if err := checkPlayer(r.node.Game(), document.JSON); err != nil {
		return reply{}, err
	}
	return reply{Status: http.StatusCreated}, r.node.StorePlayer(ctx, r.once, document.JSON, replace)
}
