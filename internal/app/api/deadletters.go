package api

import (
	"context"
	"io"
	"net/http"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// listDeadLetters lists those of the world that the path names, or else of every world.
func listDeadLetters(ctx context.Context, r *request) (reply, error) {
	names := []string{r.PathValue("world")}
	if names[0] == "" {
		names = nil
		for _, w := range r.node.Worlds() {
			names = append(names, w.Spec().Name)
		}
	}
	var lines []byte
	for _, name := range names {
		letters, err := r.node.Read(ctx, wire.Identity{}, wire.Edit{Verb: wire.GetDeadLetters, World: name})
		if err != nil && (r.PathValue("world") != "" || causeOf(err) != wire.Absent) { // One may be deleted meanwhile.
			return reply{}, err
		}
		lines = append(lines, letters.JSON...)
	}
	return replyLines(func(w io.Writer) error {
		_, err := w.Write(lines)
		return err
	})
}

var redirectCodec = codec.KeyedRequired("To", ecs.RefCodec)

// redirectDeadLetter refuses a target that does not exist, though the letter would only come back.
func redirectDeadLetter(ctx context.Context, r *request) (reply, error) {
	var to ecs.Ref
	if err := decodeBody(r, redirectCodec, &to); err != nil {
		return reply{}, err
	}
	if _, err := r.findPlayer(ctx, to); causeOf(err) == wire.Absent {
		return reply{}, wire.Refuse(wire.Invalid, "To: there is no entity or offline player %v", to)
	} else if err != nil {
		return reply{}, err
	}
	return reply{Status: http.StatusAccepted}, r.endDeadLetter(ctx, wire.Edit{Verb: wire.RedirectDeadLetter, Ref: to})
}

func dropDeadLetter(ctx context.Context, r *request) (reply, error) {
	return replyJSON(nil, r.endDeadLetter(ctx, wire.Edit{Verb: wire.DropDeadLetter}))
}

func (r *request) endDeadLetter(ctx context.Context, edit wire.Edit) (err error) {
	edit.World = r.PathValue("world")
	if edit.Name, err = r.name("letter"); err == nil {
		_, err = r.node.Write(ctx, r.once, wire.Identity{}, edit)
	}
	return err
}
