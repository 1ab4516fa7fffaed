package archive

import (
	"context"
	"crypto/rand"
	"errors"
	"path"
	"slices"

	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// survey is what an archive was seen to hold. It must be made before the register that it is compared with is read.
type survey struct {
	archive Archive
	// history is nil if the manifest is missing or damaged. Then folders has those of the archive's other objects.
	history *History
	folders []string
}

func (a Archive) survey(ctx context.Context) (survey, error) {
	h, err := a.History(ctx)
	s := survey{archive: a, history: h}
	if errors.Is(err, ErrEmpty) || errors.Is(err, ErrDamaged) {
		names, err := a.Objects.List(ctx, seriesFolder)
		for _, name := range names {
			s.folders = append(s.folders, path.Base(path.Dir(name)))
		}
		return s, a.unreachable(err)
	}
	return s, err
}

// standing is how an archive is related to the one that a register describes.
type standing int

const (
	// current: it is that one, and the register knows all that it holds.
	current standing = iota
	// ahead: it is that one, and holds more. Storage has gone back or been rewound, or is a copy.
	ahead
	// former: it is another archive of the same cluster.
	former
	// vacant: it holds nothing.
	vacant
)

const foreignAdvice = "to go on with that cluster, restore it into empty storage; otherwise give this one an " +
	"archive of its own"

// compare fails with [ErrForeign] for an archive that the register's cluster must leave alone.
func (s survey) compare(r *register) (standing, error) {
	theirs, ours := s.history, &r.History
	refuse := func(format string, args ...any) (standing, error) {
		return 0, s.archive.refuse(wire.Failed, ErrForeign, format, args...)
	}
	switch {
	case theirs == nil && len(s.folders) == 0:
		return vacant, nil
	case theirs == nil:
		known := ours.series()
		if slices.ContainsFunc(s.folders, func(folder string) bool { _, ok := known[folder]; return ok }) {
			return current, nil // The leader will write the manifest again.
		}
		return refuse("has lost its %s, and holds the objects of another cluster: use an empty place", manifestName)
	case theirs.Cluster != ours.Cluster:
		return refuse("belongs to another cluster, named %q, which had other storage: %s", theirs.Name, foreignAdvice)
	case r.Restored && (theirs.Archive != ours.Archive || theirs.watermark() > ours.watermark()):
		return refuse("belongs to another cluster: the one that this is a copy of, which has gone on writing to it; %s",
			foreignAdvice)
	case !r.Restored && theirs.Archive == ours.Archive && theirs.Heir != ours.Heir:
		return refuse("belongs to another cluster: one that was restored from it, and has written to it since; %s",
			foreignAdvice)
	case theirs.Archive != ours.Archive:
		return former, nil
	case theirs.watermark() > ours.watermark() || !ours.knowsWriterOf(theirs):
		return ahead, nil
	}
	return current, nil
}

// compare looks at the archive, and then at storage's register.
func (a Archive) compare(ctx context.Context, storage cluster.StorageReader) (survey, *register, standing, error) {
	found, err := a.survey(ctx)
	if err != nil {
		return found, nil, 0, err
	}
	r, _, err := readRegister(ctx, storage)
	if err != nil {
		return found, nil, 0, err
	}
	standing, err := found.compare(r)
	return found, r, standing, err
}

// Check fails with [ErrForeign] if a store's nodes must not write to the archive. It changes nothing.
func (a Archive) Check(ctx context.Context, storage cluster.StorageReader) error {
	_, _, _, err := a.compare(ctx, storage)
	return err
}

// republish writes a running cluster's manifest if may allows, and returns that. It refuses if another cluster has
// taken the archive over meanwhile: if both went on, each would delete the other's objects as strays.
func (c *Copier) republish(ctx context.Context, may func(*register) bool) (*History, error) {
	theirs, err := c.config.History(ctx)
	if err != nil && !errors.Is(err, ErrEmpty) && !errors.Is(err, ErrDamaged) {
		return nil, err
	}
	r, err := changeRegister(ctx, c.Storage, func(r *register) error {
		if !may(r) {
			return errUnchanged
		}
		if theirs != nil {
			if _, err := (survey{archive: c.config.Archive, history: theirs}).compare(r); err != nil {
				return err
			} else if !r.History.knowsWriterOf(theirs) {
				return c.config.shared()
			}
		}
		r.History.sign(c.signature)
		return nil
	})
	if err != nil || !may(r) {
		return nil, err
	}
	if err := c.config.publish(ctx, &r.History); err != nil {
		return nil, err
	}
	return &r.History, nil
}

func (a Archive) shared() error {
	return a.refuse(wire.Failed, ErrForeign, "is being written by a cluster that runs on a copy of this one's storage, or "+
		"on its original: stop the copy and delete %s, or give this one an archive of its own", manifestName)
}

// sign makes a node the last of the Writers.
func (h *History) sign(signature string) {
	const remembered = 32
	others := slices.DeleteFunc(slices.Clone(h.Writers), func(s string) bool { return s == signature })
	h.Writers = append(others[max(len(others)-remembered, 0):], signature)
}

// knowsWriterOf reports whether a manifest was written by a node of the store that has this history.
func (h *History) knowsWriterOf(manifest *History) bool {
	return len(manifest.Writers) == 0 || slices.Contains(h.Writers, manifest.Writers[len(manifest.Writers)-1])
}

// Inherit lets a store that is being restored from the archive go on writing to it, provided that the original does not.
func (a Archive) Inherit(ctx context.Context, storage cluster.Storage) error {
	h, err := a.History(ctx)
	if err == nil {
		h.Heir = rand.Text()
		_, err = changeRegister(ctx, storage, func(r *register) error {
			*r = register{Version: Version, History: *h, Restored: true}
			return nil
		})
	}
	return err
}
