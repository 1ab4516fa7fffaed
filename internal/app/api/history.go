package api

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/base/spill"
	"github.com/worldmesh/worldmesh/internal/node/archive"
	"github.com/worldmesh/worldmesh/internal/node/past"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// History is what an archive keeps.
type History struct {
	Cluster string
	Bytes   int64
	// BehindSeconds is the age of the newest instant that could be restored.
	BehindSeconds float64
	// Now is the time by which that was measured.
	Now time.Time
	// Kept has the oldest first.
	Kept []Stretch
}

// Stretch is some time of which every instant is kept.
type Stretch struct {
	From, Through time.Time
	// Snapshot marks an hourly or daily one.
	Snapshot bool `json:",omitempty"`
	// Follows says why history broke off before it, if it did: "gap", or "rewind" for a rewind or a restore.
	Follows string `json:",omitempty"`
}

// DescribeHistory returns the reply of GET /v1/history.
func DescribeHistory(h *archive.History, now time.Time, behind time.Duration) History {
	described := History{
		Cluster: h.Name, Bytes: h.Bytes(), BehindSeconds: behind.Seconds(), Now: now.UTC(), Kept: []Stretch{},
	}
	kept := h.Kept()
	for i, k := range kept {
		s := Stretch{From: archive.Time(k.From), Through: archive.Time(k.Through), Snapshot: k.Thinned}
		if k.Gap && k.Timeline != kept[i-1].Timeline {
			s.Follows = "rewind"
		} else if k.Gap {
			s.Follows = "gap"
		}
		described.Kept = append(described.Kept, s)
	}
	return described
}

func getHistory(ctx context.Context, r *request) (reply, error) {
	history, behind, err := r.node.History(ctx)
	if err != nil {
		return reply{}, err
	}
	return replyValue(DescribeHistory(history, r.node.Now(), behind))
}

// pastActions replace those of some routes for a request that gives an instant, as the parameter at.
var pastActions = map[string]action{
	"GET /v1/entities/{id}":         getPastEntity,
	"GET /v1/players/{uuid}":        getPastEntity,
	"GET /v1/players":               listPastPlayers,
	"GET /v1/worlds/{world}/export": exportPastWorld,
}

// lookBack returns what to do for a request that asks for the past. That is bulk work, since it reads a whole instant.
// No route may answer with the present instead.
func lookBack(r *http.Request, kind weight, do action) (weight, action) {
	switch {
	case r.Method != http.MethodGet || !r.URL.Query().Has("at"):
		return kind, do
	case pastActions[r.Pattern] != nil && kind == stream: // An export has no limit of time, then or now.
		return stream, pastActions[r.Pattern]
	case pastActions[r.Pattern] != nil:
		return bulk, pastActions[r.Pattern]
	}
	return kind, func(context.Context, *request) (reply, error) {
		return reply{}, badRequest("this route cannot look back: the parameter at is for %s",
			strings.Join(slices.Sorted(maps.Keys(pastActions)), ", "))
	}
}

// past returns the cluster as it was at the request's instant.
func (r *request) past(ctx context.Context) (past.View, error) {
	// A plus sign that was not escaped has become a space.
	at, err := archive.ParseInstant(strings.ReplaceAll(r.URL.Query().Get("at"), " ", "+"), r.node.Now())
	if err != nil {
		return past.View{}, badRequest("the parameter at: %v", err)
	}
	return r.node.At(ctx, at)
}

// getPastEntity answers for an entity, or a player, by the UUID in the path.
func getPastEntity(ctx context.Context, r *request) (reply, error) {
	ref, err := ecs.ParseRef(cmp.Or(r.PathValue("id"), r.PathValue("uuid")))
	if err != nil {
		return reply{}, badRequest("name an entity of the past by its UUID: %v", err)
	}
	view, err := r.past(ctx)
	if err != nil {
		return reply{}, err
	}
	entity, err := view.Entity(ctx, ref)
	if err != nil {
		return reply{}, err
	} else if entity.World == nil && r.PathValue("id") != "" {
		return reply{}, wire.Refuse(wire.Absent, "%v was an offline player then: see /v1/players/%[1]v", ref)
	} else if entity.World == nil {
		return replyJSON(entity.JSON, nil)
	}
	document := append(entity.JSON[:len(entity.JSON)-1], `,"World":`...)
	document, _ = jsontext.AppendQuote(document, region.NameOf(entity.Region.World)) // It mends what it complains of.
	return replyJSON(fmt.Appendf(document, `,"Region":%q}`, entity.Region.ID), nil)
}

func listPastPlayers(ctx context.Context, r *request) (reply, error) {
	view, err := r.past(ctx)
	if err != nil {
		return reply{}, err
	}
	var lines spill.File
	err = view.OfflinePlayers(ctx, func(document []byte) { fmt.Fprintf(&lines, "%s\n", document) })
	if _, unwritten := lines.Write(nil); err != nil || unwritten != nil {
		lines.Close()
		return reply{}, cmp.Or(err, unwritten)
	}
	return replyLines(func(to io.Writer) error {
		defer lines.Close()
		_, err := io.Copy(to, lines.Reader())
		return err
	})
}

func exportPastWorld(ctx context.Context, r *request) (reply, error) {
	view, err := r.past(ctx)
	if err != nil {
		return reply{}, err
	}
	lines, err := view.Export(ctx, r.PathValue("world"))
	if err != nil {
		return reply{}, err
	}
	return replyLines(func(to io.Writer) error {
		defer lines.Close()
		return lines.Write(to)
	})
}
