package api

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"

	"github.com/zeebo/xxh3"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/internal/app/worldfile"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

// newWorld is the body of POST /v1/worlds.
type newWorld struct {
	Template, Name string
	Seed           *int64
	Settings       codec.Raw
	EmptySeconds   int
	// File is a world file, or a string with its text.
	File codec.Raw
}

var newWorldCodec = codec.Derive(newWorld{})

// madeWorld is its reply.
type madeWorld struct {
	Name     string
	Template string `json:",omitempty"`
}

func makeWorld(ctx context.Context, r *request) (_ reply, err error) {
	var body newWorld
	if err := decodeBody(r, newWorldCodec, &body); err != nil {
		return reply{}, err
	}
	key := r.worldKey()
	instance := body.Template+body.Name != "" || body.Seed != nil || body.Settings != nil || body.EmptySeconds != 0
	switch {
	case body.File != nil && !instance:
		body.Name, err = makeLasting(ctx, r, key, body.File)
	case body.File != nil:
		err = wire.Refuse(wire.Invalid, "File: it says all of a lasting world, so give no other key")
	case body.Template == "" || body.Name == "":
		err = wire.Refuse(wire.Invalid, "give a Template and a Name for an instance, or a File for a lasting world")
	default:
		err = r.node.MakeInstance(ctx, key, world.InstanceSpec{
			Template: body.Template, Name: body.Name, Seed: body.Seed, Settings: body.Settings,
			EmptySeconds: body.EmptySeconds,
		})
	}
	if err != nil {
		return reply{}, err
	}
	made, err := replyValue(madeWorld{body.Name, body.Template})
	made.Status, made.Location = http.StatusCreated, "/v1/worlds/"+url.PathEscape(body.Name)
	return made, err
}

// worldKey stands for the request in the record of a world that it makes. It is "" with no idempotency key.
func (r *request) worldKey() string {
	if r.once.Key == "" {
		return ""
	}
	return fmt.Sprintf("%x", xxh3.HashString128Seed(r.once.Key, r.once.Print).Bytes())
}

func makeLasting(ctx context.Context, r *request, key string, content []byte) (name string, _ error) {
	if text := ""; json.Unmarshal(content, &text) == nil {
		content = []byte(text)
	}
	file, err := worldfile.ParseText("File", content, r.node.Game())
	if err != nil {
		return "", err
	}
	return file.World.Spec().Name, r.node.MakeWorld(ctx, key, file.Template, file.Refs)
}

func deleteWorld(ctx context.Context, r *request) (reply, error) {
	return replyJSON(nil, r.node.DeleteWorld(ctx, r.part("world", 0), r.PathValue("world")))
}
