package api

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/worldmesh/worldmesh/actors"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/node/archive"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/internal/wire/verbatim"
	"github.com/worldmesh/worldmesh/world"
)

// DoublingWarning is what everyone who puts one player back must know.
const DoublingWarning = "Nobody else goes back. What this player has given away, spent or dropped since then will " +
	"exist twice, and what they have been given since is lost."

func rewindPlayer(ctx context.Context, r *request) (reply, error) {
	ref, err := ecs.ParseRef(r.PathValue("uuid"))
	if err != nil {
		return reply{}, badRequest("%v", err)
	}
	to, preview, err := r.rewindRequest()
	if err != nil {
		return reply{}, err
	}
	view, err := r.node.At(ctx, to)
	if err != nil {
		return reply{}, err
	}
	then, err := view.Player(ctx, ref)
	if err != nil {
		return reply{}, err
	}
	var now []byte
	if preview {
		now, err = r.asIfOffline(ctx, ref)
	} else {
		now, err = r.takeOffline(ctx, ref)
	}
	if err != nil && causeOf(err) != wire.Absent { // One who has been removed comes back.
		return reply{}, err
	}
	if then, err = withPresentBan(r.node.Game(), then, now); err != nil {
		return reply{}, err
	}
	result := Rewound{To: to, Changes: differences(then, now), Warning: DoublingWarning}
	if !preview {
		if result.Undo, err = r.replacePlayer(ctx, then); err != nil {
			return reply{}, err
		}
	}
	return replyValue(result)
}

// replacePlayer stores the document of a player who is offline, and returns an instant that has the one before it.
func (r *request) replacePlayer(ctx context.Context, document []byte) (undo time.Time, err error) {
	// Once the archive has an instant, no node can give a write that stamp or a lower one, whatever its clock says.
	undo = archive.Time(archive.Stamp(r.node.Now()))
	if _, err = r.node.At(ctx, undo); err == nil {
		err = r.node.StorePlayer(ctx, actors.Once{}, document, true)
	}
	if causeOf(err) == wire.Exists {
		err = wire.Refuse(wire.Unavailable, "the player has logged in again meanwhile")
	}
	return undo, err
}

// asIfOffline returns the document that a player has, or would have if they logged out now.
func (r *request) asIfOffline(ctx context.Context, ref ecs.Ref) ([]byte, error) {
	found, err := r.node.Read(ctx, wire.Identity{Ref: ref}, wire.Edit{Verb: wire.GetEntity})
	if w := r.node.World(found.Region.World); err == nil && w != nil {
		tick, _ := r.node.Figures(found.Region.World)
		if document, ok := engine.OfflineDocument(w, found.JSON, tick); ok {
			return document, nil
		}
	}
	return r.findPlayer(ctx, ref)
}

// takeOffline kicks a player if they are online, and returns their document once they are not.
func (r *request) takeOffline(ctx context.Context, ref ecs.Ref) ([]byte, error) {
	kick := wire.Edit{
		Verb: wire.PutComponent, Name: wire.KickedComponent,
		Body: []byte(`{"Reason": "you are being put back as you were earlier; log in again"}`),
	}
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		document, err := r.findPlayer(ctx, ref)
		if err != nil {
			return nil, err
		}
		switch found := partsOf(document); {
		case found.World == "":
			return document, nil
		case found.Components[world.PlayerRefType.Name()] == nil:
			return nil, wire.Refuse(wire.Exists, "%v is now an entity that is not a player", ref)
		}
		if _, err := r.node.Write(ctx, actors.Once{}, wire.Identity{Ref: ref}, kick); err != nil {
			return nil, wire.Refuse(wire.Unavailable, "the player could not be logged out: %v", err)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// documentParts is an entity's document, with its values unread.
type documentParts struct {
	// World is empty for a player who is offline.
	World            string
	Components, Meta map[string]json.RawMessage
}

func partsOf(document []byte) (parts documentParts) {
	_ = json.Unmarshal(document, &parts) // A node has written it, or it is empty and has no parts.
	return parts
}

// withPresentBan gives a player's earlier document the ban that they have now, or none. Whoever is put back after
// cheating has usually been banned since.
func withPresentBan(game *world.Game, then, now []byte) ([]byte, error) {
	player, err := verbatim.ReadTrusted(game.Components(), then)
	if err != nil {
		return nil, err
	}
	player.RemoveNamed(world.BanType.Name())
	if value := partsOf(now).Components[world.BanType.Name()]; value != nil {
		var ban world.Ban
		if _, err := world.BanType.Codec().DecodeJSON(value, &ban); err != nil {
			return nil, err
		}
		player.PutValue(world.BanType.With(ban))
	}
	return verbatim.Player(game.Components(), player), nil
}

// differences names what two documents of a player do not have alike.
func differences(then, now []byte) (names []string) {
	a, b := partsOf(then), partsOf(now)
	for prefix, pair := range map[string][2]map[string]json.RawMessage{
		"": {a.Components, b.Components}, "meta ": {a.Meta, b.Meta},
	} {
		for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(pair[0])), maps.Keys(pair[1])) {
			if !bytes.Equal(pair[0][name], pair[1][name]) {
				names = append(names, prefix+name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
