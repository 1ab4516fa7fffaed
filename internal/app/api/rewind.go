package api

import (
	"context"
	"time"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/internal/node/archive"
	"github.com/worldmesh/worldmesh/internal/node/rewind"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// rewinding is the weight of a request that reads all of an instant, and may write it.
var rewinding = weight{patience: 10 * time.Minute, transfer: transferTime, maxBody: bodyShare, bulk: true}

// RewindRequest is the body of a rewind, of the cluster or of one player.
type RewindRequest struct {
	// To is in RFC 3339.
	To string
	// Preview says what the rewind would do, and does nothing.
	Preview bool
}

// Rewound is the reply to one.
type Rewound struct {
	To time.Time
	// Undo is the instant to which another rewind undoes this one. A preview has none.
	Undo time.Time `json:",omitzero"`
	// Then is in the preview for a cluster.
	Then *rewind.Summary `json:",omitempty"`
	// For a player, Changes names the components and meta keys that differ, and Warning is always [DoublingWarning].
	Changes []string `json:",omitempty"`
	Warning string   `json:",omitempty"`
}

func (r *request) rewindRequest() (to time.Time, preview bool, _ error) {
	var body RewindRequest
	if err := decodeBody(r, codec.Derive(body), &body); err != nil {
		return to, false, err
	}
	to, err := time.Parse(time.RFC3339, body.To)
	if err != nil {
		err = wire.Refuse(wire.Invalid, "To: must be a time such as 2026-03-01T14:05:00Z, got %.60q", body.To)
	}
	return archive.Time(archive.Stamp(to)), body.Preview, err
}

func rewindCluster(ctx context.Context, r *request) (reply, error) {
	to, preview, err := r.rewindRequest()
	if err != nil {
		return reply{}, err
	}
	if preview {
		then, err := r.fleet.Summarize(ctx, to)
		if err != nil {
			return reply{}, err
		}
		return replyValue(Rewound{To: to, Then: &then})
	}
	// The homes, which remember other keys, are rewound too.
	done, err := r.fleet.Rewind(ctx, r.once.Key, to)
	switch {
	case err != nil:
		return reply{}, err
	case done.To != archive.Stamp(to):
		return reply{}, wire.Refuse(wire.Invalid, "this %s was used for another request", keyHeader)
	}
	return replyValue(Rewound{To: to, Undo: archive.Time(done.End)})
}
