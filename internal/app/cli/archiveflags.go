package cli

import (
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/worldmesh/worldmesh/internal/app/optional"
	"github.com/worldmesh/worldmesh/internal/node/archive"
	"github.com/worldmesh/worldmesh/internal/objects"
	"github.com/worldmesh/worldmesh/internal/wire"
)

const (
	day = 24 * time.Hour
	// These bound what the manifest has to list.
	maxKeepInstants, maxKeepHourly, maxKeepDaily = 30 * day, 30 * day, 1000 * day
	minKeepInstants                              = 10 * time.Second
	minArchiveSize                               = 1 << 20

	// defaultArchive is the folder, under --data, of an embedded cluster's history. noArchive turns that off.
	defaultArchive, noArchive = "archive", "off"
)

var (
	embeddedRetention = archive.Retention{Instants: time.Hour, Bytes: 1 << 30}
	usualRetention    = archive.Retention{Instants: day, Hourly: 3 * day, Daily: 30 * day}
)

// historyFlags say where a cluster's history is kept, and for how long.
type historyFlags struct {
	Archive      string    `placeholder:"URL" help:"file:///PATH, s3://BUCKET/PREFIX or off (default: under --data)."`
	KeepInstants *period   `placeholder:"TIME" help:"Keep every instant (default: 24h, or 1h under --data)."`
	KeepHourly   *period   `placeholder:"TIME" help:"Keep each whole hour (default: 3d, or 0 under --data)."`
	KeepDaily    *period   `placeholder:"TIME" help:"Keep each midnight in UTC (default: 30d, or 0 under --data)."`
	ArchiveSize  *byteSize `placeholder:"SIZE" help:"Drop the oldest beyond this (default: none, or 1GiB under --data)."`
}

// config is given the folder of the embedded storage, if that is in use. It returns nil for no archive.
func (f *historyFlags) config(data string, log *slog.Logger) (*archive.Config, error) {
	config := &archive.Config{Keep: usualRetention}
	var err error
	switch {
	case f.none(data != ""):
		return nil, nil
	case f.Archive == "":
		folder := filepath.Join(data, defaultArchive)
		config.Objects, config.Keep = objects.Folder(folder), embeddedRetention
		config.SetAside = func() error { return setAside(folder, log) }
	default:
		if config.Archive, err = openArchive(f.Archive); err != nil {
			return nil, err
		}
	}
	keep := &config.Keep
	keep.Instants, keep.Hourly = f.KeepInstants.or(keep.Instants), f.KeepHourly.or(keep.Hourly)
	if keep.Daily = f.KeepDaily.or(keep.Daily); f.ArchiveSize != nil {
		keep.Bytes = int64(*f.ArchiveSize)
	}
	switch {
	case keep.Instants < minKeepInstants || keep.Instants > maxKeepInstants:
		return nil, badUsage("--keep-instants must be from %v to %dd", minKeepInstants, maxKeepInstants/day)
	case keep.Hourly > maxKeepHourly:
		return nil, badUsage("--keep-hourly can be up to %dd", maxKeepHourly/day)
	case keep.Daily > maxKeepDaily:
		return nil, badUsage("--keep-daily can be up to %dd", maxKeepDaily/day)
	case keep.Bytes != 0 && keep.Bytes < minArchiveSize:
		return nil, badUsage("--archive-size must be at least 1MiB, or 0 for no limit")
	}
	return config, nil
}

func (f *historyFlags) none(embedded bool) bool {
	return f.Archive == noArchive || f.Archive == "" && !embedded
}

// setAside moves the default archive out of the way of a new storage file. It may be all that is left of the old one.
func setAside(folder string, log *slog.Logger) error {
	former := folder + time.Now().UTC().Format(".until-20060102-150405.000")
	log.Warn("the history in the data folder is of other storage, so it is moved", "to", former)
	return os.Rename(folder, former)
}

// openArchive reads the value of --archive, which may also be a plain path. It reaches no server.
func openArchive(text string) (archive.Archive, error) {
	store, err := openObjects(text)
	if err != nil {
		return archive.Archive{}, badUsage("--archive: %w", err)
	}
	return archive.Archive{Objects: store}, nil
}

// blameArchive makes bad usage of a place that has no archive, and of an instant that is not kept.
func blameArchive(err error) error {
	if refusal, ok := errors.AsType[*wire.Refusal](err); ok && refusal.Cause == wire.Absent {
		return usageError{err}
	}
	return err
}

func openObjects(text string) (objects.Store, error) {
	folder := text
	if scheme, _, _ := strings.Cut(text, ":"); len(scheme) > 1 && scheme != text { // C: is a drive.
		switch u, err := url.Parse(text); {
		case err != nil: // It repeats the URL, in which somebody may have put a secret.
			return nil, errors.New("the URL cannot be read")
		case u.Scheme == "s3" && optional.OpenS3 == nil:
			return nil, optional.Missing("S3", "s3")
		case u.Scheme == "s3":
			return optional.OpenS3(u)
		case u.Scheme != "file" || u.Host != "" && u.Host != "localhost" || u.Path == "" || u.RawQuery != "":
			return nil, errors.New("give file:///PATH, with three slashes, or s3://BUCKET/PREFIX")
		case filepath.VolumeName(u.Path[1:]) != "":
			folder = u.Path[1:]
		default:
			folder = u.Path
		}
	}
	if info, err := os.Stat(folder); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is a file; name a folder", folder)
	}
	return objects.Folder(folder), nil
}

// period is a duration that may also be given in days.
type period time.Duration

// UnmarshalText is called by the parser.
func (p *period) UnmarshalText(text []byte) error {
	d, err := archive.ParsePeriod(string(text))
	*p = period(d)
	return err
}

func (p *period) or(otherwise time.Duration) time.Duration {
	if p == nil {
		return otherwise
	}
	return time.Duration(*p)
}

type byteSize int64

// UnmarshalText is called by the parser.
func (s *byteSize) UnmarshalText(text []byte) error {
	n, err := humanize.ParseBytes(string(text))
	if *s = byteSize(n); err != nil || n > math.MaxInt64 {
		return fmt.Errorf("%.40q is not a size, such as 500MiB or 20GB", text)
	}
	return nil
}
