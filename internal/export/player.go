package export

import (
	"errors"
	"slices"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/internal/wire/jsonfile"
	"github.com/worldmesh/worldmesh/internal/wire/verbatim"
	"github.com/worldmesh/worldmesh/world"
)

const playerKey = "Player"

var playerLineKey = []byte{'p'}

// PlayerLine returns the line of an offline player, whom a backup holds besides the world.
func PlayerLine(document []byte) wire.Line {
	json := slices.Concat([]byte(`{"`+playerKey+`":`), document, []byte("}"))
	return wire.Line{Key: playerLineKey, JSON: json} // A document starts with its UUID, so its text gives the order.
}

func readPlayer(line jsonfile.Value, w *world.World, note noter, emit func(*ecs.Holder)) error {
	var player *ecs.Holder
	err := codec.Members(line.JSON, func(_ string, document []byte, _ int64) (err error) {
		if player != nil {
			return errors.New("a player's line holds nothing else")
		}
		player, err = verbatim.ReadEntity(w.Game().Components(), document)
		return err
	})
	if err != nil {
		return line.Refuse(err)
	}
	if player.Ref.IsZero() {
		return line.RefuseAt(playerKey, "a player needs a UUID")
	}
	if err = note(player.Ref, line); err == nil {
		emit(player)
	}
	return err
}
