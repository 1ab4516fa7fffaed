package actors

import (
	"bytes"
	"context"
	"slices"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/export"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
)

// StorePlayer keeps an entity document, which must have a UUID, as an offline player. It is refused as [wire.Exists]
// if that UUID is in a world, or, without replace, is an offline player already.
func (n *Node) StorePlayer(ctx context.Context, once Once, document []byte, replace bool) error {
	holder, _, err := n.config.Game.Components().DecodeDocument(document)
	switch {
	case err != nil:
		return wire.Refuse(wire.Invalid, "%v", err)
	case holder.Ref.IsZero():
		return wire.Refuse(wire.Invalid, "a player needs a UUID")
	}
	order := shard.Order{Task: shard.TaskStorePlayer, Edit: wire.Edit{Ref: holder.Ref, Body: document}}
	if replace {
		order.Task = shard.TaskReplacePlayer
	}
	_, err = n.submit(ctx, once, order)
	return err
}

// OfflinePlayer returns the document of an offline player, with no Region.
func (n *Node) OfflinePlayer(ctx context.Context, ref ecs.Ref) (Result, error) {
	outcome := n.callRegion(ctx, methodReadPlayer, shard.HomeOf(ref), ref[:])
	if err := outcome.Err(); err != nil {
		return Result{}, err
	}
	return Result{JSON: outcome.Body}, nil
}

// OfflinePlayers calls visit with the document of every offline player.
func (n *Node) OfflinePlayers(ctx context.Context, visit func(document []byte)) error {
	for home := range region.Homes {
		outcome := n.callRegion(ctx, methodList, region.Key{ID: region.Home(home)}, nil)
		if err := outcome.Err(); err != nil {
			return err
		}
		for line := range bytes.Lines(outcome.Body) {
			visit(line[:len(line)-1])
		}
	}
	return nil
}

// exportOffline returns the lines of the offline players, and of the mail that waits for them from one world.
func (n *Node) exportOffline(ctx context.Context, world string) (lines []wire.Line, err error) {
	for home := range region.Homes {
		outcome := n.callRegion(ctx, methodExportMail, region.Key{ID: region.Home(home)}, []byte(world))
		if err := outcome.Err(); err != nil {
			return nil, err
		}
		mail, err := shard.ExportedLines(outcome.Body)
		if err != nil {
			return nil, err
		}
		lines = append(lines, mail...)
	}
	err = n.OfflinePlayers(ctx, func(document []byte) { lines = append(lines, export.PlayerLine(document)) })
	return lines, err
}

// withPlayers adds the offline lines to those of a world, whose connected players it makes offline too, so that no
// import brings a connection back. A login during the export takes a player and their mail from home to the world, and
// what was met in both places counts once.
func withPlayers(w *world.World, tick int64, lines, offline []wire.Line) []wire.Line {
	playerKey := export.PlayerLine(nil).Key
	name := func(line wire.Line) []byte {
		if bytes.Equal(line.Key, playerKey) {
			uuid, _, _ := bytes.Cut(line.JSON, []byte(","))
			return uuid
		}
		return line.Key
	}
	metAgain := make(map[string]bool, len(offline))
	for _, line := range offline {
		metAgain[string(name(line))] = false
	}
	for i := range lines {
		if document, ok := engine.OfflineDocument(w, lines[i].JSON, tick); ok {
			lines[i] = export.PlayerLine(document)
		}
		if _, ok := metAgain[string(name(lines[i]))]; ok {
			metAgain[string(name(lines[i]))] = true
		}
	}
	return append(lines, slices.DeleteFunc(offline, func(line wire.Line) bool { return metAgain[string(name(line))] })...)
}
