package archive

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/worldmesh/worldmesh/internal/objects"
	"github.com/worldmesh/worldmesh/internal/wire"
)

const (
	// Version is that of the manifest, the segments and the register.
	Version = 1

	manifestName = "manifest.json"
	maxManifest  = 16 << 20
)

// Each of these is behind a [wire.Refusal] that names the archive.
var (
	// ErrEmpty reports a place with no manifest.
	ErrEmpty = errors.New("there is no archive")
	// ErrDamaged reports an object that is missing, or is not as it was written.
	ErrDamaged = errors.New("the archive is damaged")
	// ErrForeign reports an archive that this cluster, or this build, must not write to.
	ErrForeign = errors.New("the archive is not this cluster's")
	// errNewer is the kind of ErrForeign that is never set aside: a newer build can go on with it.
	errNewer = fmt.Errorf("%w to read", ErrForeign)
)

// Archive is the history in one store of objects.
type Archive struct{ Objects objects.Store }

func (a Archive) refuse(cause wire.Cause, kind error, format string, args ...any) error {
	detail := fmt.Sprintf("the archive %s ", a.Objects) + fmt.Sprintf(format, args...)
	return &wire.Refusal{Cause: cause, Detail: detail, Err: kind}
}

func (a Archive) damaged(name, how string) error {
	return a.refuse(wire.Failed, ErrDamaged, "is damaged: its object %s %s", name, how)
}

// missing is [ErrDamaged] to the reader in any case. But the object may only have been deleted as old, since the reader
// began, and then the operator is not told of damage.
func (a Archive) missing(ctx context.Context, name string) error {
	if h, err := a.History(ctx); err == nil {
		folder := path.Base(path.Dir(name))
		if l, kept := h.series()[folder]; !kept || name < segmentName(folder, l.First.Segments) {
			return a.refuse(wire.Absent, ErrDamaged,
				"deleted %s as old history while it was being read: try again, or with a later instant", name)
		}
	}
	return a.damaged(name, "is missing")
}

func (a Archive) unreachable(err error) error {
	if err == nil {
		return nil
	}
	return a.refuse(wire.Unavailable, err, "cannot be used: %v", err)
}

// manifest is the stored form of a [History].
type manifest struct {
	Version  int
	Checksum string
	History  json.RawMessage
}

func checksumText(data []byte) string { return fmt.Sprintf("%016x", xxh3.Hash(data)) }

func encodeManifest(h *History) []byte {
	history, _ := json.Marshal(h) // It holds only text and whole numbers.
	data, _ := json.Marshal(manifest{Version, checksumText(history), history})
	return data
}

func (a Archive) publish(ctx context.Context, h *History) error {
	return a.unreachable(a.Objects.Put(ctx, manifestName, encodeManifest(h)))
}

// History reads the manifest.
func (a Archive) History(ctx context.Context) (*History, error) {
	data, err := a.Objects.Get(ctx, manifestName, 0, maxManifest)
	if errors.Is(err, objects.ErrMissing) {
		return nil, a.refuse(wire.Absent, ErrEmpty, "has no %s: it is empty, or the URL is wrong", manifestName)
	} else if err != nil {
		return nil, a.unreachable(err)
	}
	var m manifest
	var h History
	switch err := json.Unmarshal(data, &m); {
	case m.Version > Version:
		return nil, a.refuse(wire.Failed, errNewer,
			"has format %d, and this build reads up to %d: use a newer build", m.Version, Version)
	case err != nil || m.Version < 1 || m.Checksum != checksumText(m.History) || json.Unmarshal(m.History, &h) != nil ||
		slices.Contains(h.Spans, nil):
		return nil, a.damaged(manifestName, "is not as it was written")
	}
	return &h, nil
}
