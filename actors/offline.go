package actors

import (
	"bytes"
	"context"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/internal/wire/verbatim"
	"github.com/worldmesh/worldmesh/shard"
)

// StorePlayer keeps an entity document, which must have a UUID, as an offline player. It is refused as [wire.Exists]
// if that UUID is in a world, or, without replace, is an offline player already.
func (n *Node) StorePlayer(ctx context.Context, once Once, document []byte, replace bool) error {
	holder, err := verbatim.ReadPlayer(n.config.Game.Components(), document)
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
	_, err = n.requests.submit(ctx, once, order)
	return err
}

// OfflinePlayer returns the document of an offline player, with no Region.
func (n *Node) OfflinePlayer(ctx context.Context, ref ecs.Ref) (Result, error) {
	outcome := n.peers.callHome(ctx, methodReadPlayer, region.HomeAmong(ref, n.peers.homes()), ref[:])
	if err := outcome.Err(); err != nil {
		return Result{}, err
	}
	return Result{JSON: outcome.Body}, nil
}

// OfflinePlayers calls visit with the document of every offline player.
func (n *Node) OfflinePlayers(ctx context.Context, visit func(document []byte)) error {
	return n.requests.eachHome(ctx, methodList, nil, func(reply []byte) error {
		for line := range bytes.Lines(reply) {
			visit(line[:len(line)-1])
		}
		return nil
	})
}
