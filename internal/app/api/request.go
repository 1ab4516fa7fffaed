package api

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"strconv"
	"unicode/utf8"

	"github.com/zeebo/xxh3"

	"github.com/worldmesh/worldmesh/actors"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/app/fleet"
	"github.com/worldmesh/worldmesh/internal/base/spill"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/internal/wire/jsonfile"
	"github.com/worldmesh/worldmesh/world"
)

// maxName bounds, in bytes, the name of a component, a meta key or a message in a path.
const maxName = 1024

// request is an HTTP request whose body has been read, and the node that will carry it out.
type request struct {
	*http.Request
	fleet *fleet.Fleet
	node  *actors.Node
	once  actors.Once
	// The body is in upload if the route may take any time, and otherwise in body.
	body   []byte
	upload spill.File
}

func tooLarge(limit int64) error {
	return problemf(http.StatusRequestEntityTooLarge, "the body is too large: this route takes up to %d bytes", limit)
}

func badRequest(format string, args ...any) error {
	return problemf(http.StatusBadRequest, format, args...)
}

func (r *request) readBody(body io.Reader) (err error) {
	if r.body, err = io.ReadAll(body); err != nil {
		return unreadBody(err)
	}
	r.once, err = onceOf(r.Request, xxh3.HashSeed(r.body, targetOf(r.Request)))
	return err
}

func (r *request) readUpload(body io.Reader) (err error) {
	digest := xxh3.NewSeed(targetOf(r.Request))
	if _, err := io.Copy(io.MultiWriter(digest, &r.upload), body); err != nil {
		if _, diskErr := r.upload.Write(nil); diskErr != nil {
			return problemf(http.StatusInsufficientStorage, "%v", diskErr)
		}
		return unreadBody(err)
	}
	r.once, err = onceOf(r.Request, digest.Sum64())
	return err
}

func unreadBody(err error) error {
	if over, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return tooLarge(over.Limit)
	}
	return badRequest("the body could not be read: %v", err)
}

// value returns the body, which may be written in any way that a file may.
func (r *request) value() (jsonfile.Value, error) {
	if len(r.body) == 0 {
		return jsonfile.Value{}, badRequest("this route needs a JSON body")
	}
	reader := jsonfile.NewReader("body", bytes.NewReader(r.body))
	value, err := reader.Value()
	if err == nil {
		value = value.Keep()
		err = reader.End()
	}
	if err != nil {
		return value, badRequest("%v", err)
	}
	return value, nil
}

// identity returns the entity that the path names.
func (r *request) identity() (wire.Identity, error) { return ParseIdentity(r.PathValue("id")) }

// ParseIdentity reads a UUID or a network id.
func ParseIdentity(text string) (wire.Identity, error) {
	if ref, err := ecs.ParseRef(text); err == nil {
		return wire.Identity{Ref: ref}, nil
	}
	id, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		return wire.Identity{}, badRequest("%.60q is neither a UUID nor a network id", text)
	}
	return wire.Identity{NetworkID: id}, nil
}

// name returns the part of the path that names a component, a meta key or a message.
func (r *request) name(part string) (string, error) {
	name := r.PathValue(part)
	if len(name) > maxName || !utf8.ValidString(name) {
		return "", badRequest("the %s %.60q must be UTF-8, of up to %d bytes", part, name, maxName)
	}
	return name, nil
}

// flag returns a query parameter that is true or false.
func (r *request) flag(name string) (bool, error) {
	text := r.URL.Query().Get(name)
	set, err := strconv.ParseBool(text)
	if err != nil && text != "" {
		return false, badRequest("the parameter %s must be true or false, got %.40q", name, text)
	}
	return set, nil
}

// world returns the world that the path names.
func (r *request) world() (*world.World, error) {
	if w := r.node.World(r.PathValue("world")); w != nil {
		return w, nil
	}
	return nil, wire.Refuse(wire.Absent, "there is no world %.100q", r.PathValue("world"))
}
