package api

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/app/worldfile"
	imports "github.com/worldmesh/worldmesh/internal/node/bulk"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// Imported is the reply to an import.
type Imported struct {
	Entities int
	// Cells counts the blocks and fluids of a prefab, and Players the offline players.
	Cells, Players int `json:",omitempty"`
	// Renamed counts the entities of a new world that were given another UUID, because the cluster had theirs.
	Renamed int `json:",omitempty"`
	// Replaced is set if an export has taken the place of all that its world held.
	Replaced bool            `json:",omitempty"`
	Refused  []RefusedPlayer `json:",omitempty"`
	Warnings []string        `json:",omitempty"`
}

// carryIn imports a draft that has been read from the request's body.
func (r *request) carryIn(ctx context.Context, draft *imports.Draft) (imports.Outcome, error) {
	r.upload.Close()
	done, err := r.node.Import(ctx, r.once, draft)
	if causeOf(err) == wire.Exists {
		err = wire.Refuse(wire.Exists, "%v; nothing was imported", err)
	}
	return done, err
}

// fileName returns what errors should call the body.
func (r *request) fileName() string {
	return fmt.Sprintf("%.1000s", cmp.Or(r.URL.Query().Get("name"), "body"))
}

// ParsePosition reads X,Y,Z.
func ParsePosition(text string) (at ecs.BlockPos, err error) {
	parts := strings.Split(text, ",")
	for i, axis := range []*int32{&at.X, &at.Y, &at.Z} {
		var n int64
		if len(parts) == 3 {
			n, err = strconv.ParseInt(strings.TrimSpace(parts[i]), 10, 32)
		}
		if *axis = int32(n); err != nil || len(parts) != 3 {
			return at, fmt.Errorf("must be three whole numbers, such as 100,64,-20, got %.60q", text)
		}
	}
	return at, nil
}

func placePrefab(ctx context.Context, r *request) (reply, error) {
	w, err := r.world()
	if err != nil {
		return reply{}, err
	}
	at, err := ParsePosition(cmp.Or(r.URL.Query().Get("at"), "0,0,0"))
	if err != nil {
		return reply{}, badRequest("the parameter at %v", err)
	}
	prefab, err := worldfile.ReadPrefab(r.fileName(), r.upload.Reader(), w)
	if err != nil {
		return reply{}, err
	}
	defer prefab.Close()
	draft := &imports.Draft{Kind: imports.Prefab, World: w.ID(), File: r.fileName()}
	defer draft.Close()
	fresh := func() ecs.Ref { return ecs.Ref(uuid.New()) }
	err = prefab.Place(at, fresh, func(parcel wire.Parcel) {
		tier := 0
		if parcel.Kind == wire.Arrival {
			tier = prefab.Tier(draft.Entities())
		}
		draft.Add(parcel, tier, 0)
	})
	if err != nil {
		return reply{}, wire.Refuse(wire.Invalid, "%s: %v", r.fileName(), err)
	}
	if _, err := r.carryIn(ctx, draft); err != nil {
		return reply{}, err
	}
	return replyValue(Imported{Entities: prefab.Entities(), Cells: prefab.Cells(), Warnings: prefab.Warnings})
}
