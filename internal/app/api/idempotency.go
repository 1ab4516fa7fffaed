package api

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/zeebo/xxh3"

	"github.com/worldmesh/worldmesh/actors"
	"github.com/worldmesh/worldmesh/internal/wire"
)

const (
	keyHeader = "Idempotency-Key"
	maxKey    = 256
	// maxAttempts bounds the unfinished attempts under one key.
	maxAttempts = 100
)

// targetOf is the seed of a request's digest, which is that of its body.
func targetOf(r *http.Request) uint64 {
	return xxh3.HashString(r.Method + " " + r.URL.Path + "?" + r.URL.Query().Encode())
}

func onceOf(r *http.Request, digest uint64) (actors.Once, error) {
	key := r.Header.Get(keyHeader)
	if len(key) > maxKey {
		return actors.Once{}, badRequest("an %s may have up to %d bytes, got %d", keyHeader, maxKey, len(key))
	}
	return actors.Once{Key: key, Print: digest}, nil
}

// part returns the key of one of a request's several writes. No caller's key can equal it, since a header holds no NUL.
func (r *request) part(name string, n int) actors.Once {
	if r.once.Key == "" {
		return r.once
	}
	return actors.Once{Key: fmt.Sprintf("%s\x00%s %d", r.once.Key, name, n), Print: r.once.Print}
}

// once makes an action that is not a single write honour its key: once it has succeeded, a repeat gets the same reply
// and does nothing. An attempt that did not finish is made again, so the action must be safe to resume.
//
// The cluster can only remember a first value. So each attempt claims a number, and a repeat that finds the number
// taken reads that attempt's reply, or closes it with none and goes on to the next number.
func once(do action) action {
	return func(ctx context.Context, r *request) (reply, error) {
		if r.once.Key == "" {
			return do(ctx, r)
		}
		mine, claim := rand.Text(), r.once
		for n := range maxAttempts {
			holder, err := r.node.Remember(ctx, claim, []byte(mine))
			if err != nil {
				return reply{}, err
			}
			if string(holder) == mine {
				return attempt(ctx, r, do, r.part("reply", n))
			}
			var earlier reply
			if kept, err := r.node.Remember(ctx, r.part("reply", n), nil); err != nil {
				return earlier, err
			} else if len(kept) > 0 {
				err = json.Unmarshal(kept, &earlier)
				return earlier, err
			}
			claim = r.part("attempt", n+1)
		}
		return reply{}, wire.Refuse(wire.Invalid, "%d attempts with this key have failed: use a new one", maxAttempts)
	}
}

func attempt(ctx context.Context, r *request, do action, keepAs actors.Once) (reply, error) {
	result, err := do(ctx, r)
	if err != nil {
		return result, err
	}
	kept, err := json.Marshal(result)
	if err != nil {
		return result, err
	}
	node, err := r.fleet.Node() // The action may have killed the node that it was given.
	if err == nil {
		_, err = node.Remember(ctx, keepAs, kept)
	}
	return result, err
}
