package api

import (
	"context"
	"net/http"
	"strconv"

	"github.com/worldmesh/worldmesh/actors"
	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/internal/wire/jsonfile"
)

// Worlds is the reply of GET /v1/worlds.
type Worlds struct {
	Worlds    []actors.WorldStatus
	Templates []string `json:",omitempty"`
}

func listWorlds(ctx context.Context, r *request) (reply, error) {
	return replyValue(Worlds{r.node.Status(ctx).Worlds, r.node.Templates()})
}

func replyClock(tick int64, paused bool, err error) (reply, error) {
	if err != nil {
		return reply{}, err
	}
	return replyValue(struct {
		Tick   int64
		Paused bool
	}{tick, paused})
}

func pause(ctx context.Context, r *request) (reply, error) {
	tick, err := r.node.Pause(ctx, r.PathValue("world"))
	return replyClock(tick, true, err)
}

func resume(ctx context.Context, r *request) (reply, error) {
	tick, err := r.node.Resume(ctx, r.PathValue("world"))
	return replyClock(tick, false, err)
}

var stepCodec = codec.Builder(stepBody{Ticks: 1},
	codec.Field("Ticks", codec.Int, func(s *stepBody) *int { return &s.Ticks }, codec.Range(1, actors.MaxSteps)),
)

type stepBody struct{ Ticks int }

func step(ctx context.Context, r *request) (reply, error) {
	body := stepCodec.Default()
	if len(r.body) > 0 {
		if err := decodeBody(r, stepCodec, &body); err != nil {
			return reply{}, err
		}
	} else if r.URL.RawQuery != "" {
		return reply{}, badRequest(`a step takes no parameters: give the number of ticks in the body, as {"Ticks": 10}`)
	}
	tick, err := r.node.Step(ctx, r.part("goal", 0), r.PathValue("world"), body.Ticks)
	return replyClock(tick, true, err)
}

// decodeBody reads a body of the API's own, in which an unknown key is a mistake.
func decodeBody[T any](r *request, c codec.Codec[T], into *T) error {
	value, err := r.value()
	if err != nil {
		return err
	}
	return jsonfile.Decode(value, c, into)
}

func editBlock(verb wire.Verb) action {
	return func(ctx context.Context, r *request) (reply, error) {
		edit, err := BlockEdit(r.Request, verb)
		if err != nil {
			return reply{}, err
		}
		result, err := r.apply(ctx, wire.Identity{}, edit)
		return replyJSON(result.JSON, err)
	}
}

// BlockEdit returns an edit of the block that a request's path names.
func BlockEdit(r *http.Request, verb wire.Verb) (wire.Edit, error) {
	edit := wire.Edit{Verb: verb, World: r.PathValue("world")}
	for i, axis := range []string{"x", "y", "z"} {
		n, err := strconv.ParseInt(r.PathValue(axis), 10, 32)
		if err != nil {
			return edit, badRequest("%s must be a whole number of 32 bits, got %.40q", axis, r.PathValue(axis))
		}
		edit.Block[i] = int32(n)
	}
	return edit, nil
}
