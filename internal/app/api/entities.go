package api

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/worldmesh/worldmesh/actors"
	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// apply carries out an edit, with the request's body if the verb takes one.
func (r *request) apply(ctx context.Context, id wire.Identity, edit wire.Edit) (actors.Result, error) {
	switch verb := edit.Verb; {
	case verb.Reads():
		return r.node.Read(ctx, id, edit)
	case verb == wire.Spawn, verb == wire.PutComponent, verb == wire.PutMeta, verb == wire.PutBlock,
		verb == wire.Deliver && len(r.body) > 0:
		value, err := r.value()
		if err != nil {
			return actors.Result{}, err
		}
		edit.Body = value.JSON
		if err := r.checkStrictly(&edit); err != nil {
			return actors.Result{}, err
		}
	}
	return r.node.Write(ctx, r.once, id, edit)
}

// applyToEntity is apply for the entity that the path names.
func (r *request) applyToEntity(ctx context.Context, edit wire.Edit) (actors.Result, error) {
	id, err := r.identity()
	if err != nil {
		return actors.Result{}, err
	}
	return r.apply(ctx, id, edit)
}

// editEntity returns the action of a verb, whose Name is in a part of the path.
func editEntity(verb wire.Verb, part string) action {
	return func(ctx context.Context, r *request) (reply, error) {
		name, err := r.name(part)
		if err != nil {
			return reply{}, err
		}
		result, err := r.applyToEntity(ctx, wire.Edit{Verb: verb, Name: name})
		if verb == wire.Deliver && result.Region.World == "" { // It waits for a player who is offline.
			return reply{Status: http.StatusAccepted}, err
		}
		return replyJSON(result.JSON, err)
	}
}

// appendLocated appends an entity's document, with where it is.
func appendLocated(dst []byte, entity actors.Result) []byte {
	dst = append(dst, entity.JSON[:len(entity.JSON)-1]...)
	for _, member := range [...][2]string{
		{`,"World":`, region.NameOf(entity.Region.World)},
		{`,"Region":`, entity.Region.ID.String()}, {`,"Node":`, entity.Node},
	} {
		dst, _ = jsontext.AppendQuote(append(dst, member[0]...), member[1]) // It mends what it complains of.
	}
	return append(dst, '}')
}

// refOf returns the UUID of a document that a region wrote, where it is the first member.
func refOf(document []byte) ecs.Ref {
	const start, end = len(`{"UUID":"`), len(`{"UUID":"`) + 36
	ref, err := ecs.ParseRef(string(document[start:end]))
	if err != nil {
		panic("api: an entity document does not start with its UUID")
	}
	return ref
}

func getEntity(ctx context.Context, r *request) (reply, error) {
	entity, err := r.applyToEntity(ctx, wire.Edit{Verb: wire.GetEntity})
	if err != nil {
		return reply{}, err
	}
	return replyJSON(appendLocated(nil, entity), nil)
}

func getComponent(ctx context.Context, r *request) (reply, error) {
	entity, err := r.applyToEntity(ctx, wire.Edit{Verb: wire.GetEntity})
	if err != nil {
		return reply{}, err
	}
	var document struct{ Components map[string]json.RawMessage }
	if err := json.Unmarshal(entity.JSON, &document); err != nil {
		return reply{}, err
	}
	name := r.PathValue("name")
	if value, ok := document.Components[name]; ok {
		return replyJSON(value, nil)
	}
	return reply{}, wire.Refuse(wire.Absent, "entity %v has no component %.80q", refOf(entity.JSON), name)
}

func spawn(ctx context.Context, r *request) (reply, error) {
	entity, err := r.apply(ctx, wire.Identity{}, wire.Edit{Verb: wire.Spawn, World: r.PathValue("world")})
	if err != nil {
		return reply{}, err
	}
	location := "/v1/entities/" + refOf(entity.JSON).String()
	return reply{Status: http.StatusCreated, Location: location, JSON: appendLocated(nil, entity)}, nil
}

type teleportBody struct {
	Position ecs.Vec3
	World    string
}

var teleportCodec = codec.Builder(teleportBody{},
	codec.Field("Position", ecs.Vec3Codec, func(t *teleportBody) *ecs.Vec3 { return &t.Position }).Required(),
	codec.Field("World", codec.String, func(t *teleportBody) *string { return &t.World }),
)

func teleport(ctx context.Context, r *request) (reply, error) {
	var body teleportBody
	if err := decodeBody(r, teleportCodec, &body); err != nil {
		return reply{}, err
	}
	position := ecs.Vec3Codec.AppendJSON(nil, &body.Position, nil)
	_, err := r.applyToEntity(ctx, wire.Edit{Verb: wire.Teleport, World: body.World, Body: position})
	return replyJSON(nil, err)
}

// listEntities lists an entity once, even if it was seen on both sides of a border.
func listEntities(ctx context.Context, r *request) (reply, error) {
	entities, err := r.node.Entities(ctx, r.PathValue("world"))
	if err != nil {
		return reply{}, err
	}
	return replyLines(func(w io.Writer) error {
		out, seen := bufio.NewWriterSize(w, 64<<10), make(map[ecs.Ref]bool, len(entities))
		for _, entity := range entities {
			if ref := refOf(entity.JSON); !seen[ref] {
				seen[ref] = true
				_, _ = out.Write(append(appendLocated(out.AvailableBuffer(), entity), '\n')) // The error sticks.
			}
		}
		return out.Flush()
	})
}
