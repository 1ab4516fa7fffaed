package verify

import (
	"context"
	"errors"
	"fmt"

	"github.com/worldmesh/worldmesh/internal/node/archive"
	"github.com/worldmesh/worldmesh/shard"
)

// Archive reads every object of one, and audits its newest state. It returns an error if the archive cannot be reached,
// is empty or is from a newer build, and reports all else.
func Archive(ctx context.Context, kept archive.Archive) (Report, error) {
	report := Report{Problems: []string{}}
	err := auditArchive(ctx, kept, &report)
	if errors.Is(err, archive.ErrDamaged) {
		report.Problems, err = append(report.Problems, err.Error()), nil
	}
	return report, err
}

func auditArchive(ctx context.Context, kept archive.Archive, report *Report) error {
	problem := func(err error) { report.Problems = append(report.Problems, err.Error()) }
	objects, problems, err := kept.Verify(ctx)
	for _, p := range problems {
		problem(p)
	}
	if report.Objects = objects; err != nil || len(problems) > 0 {
		return err
	}
	state, err := kept.At(ctx, archive.Latest)
	if err != nil {
		return err
	}
	report.Newest = new(archive.Time(state.Stamp()))
	var regions []*shard.Contents
	worlds := map[string]bool{}
	for log, err := range state.Regions(ctx) {
		if err != nil {
			return err
		}
		contents, err := shard.Inspect(log.Key, log.Seq, log.Records)
		if err != nil {
			problem(fmt.Errorf("it was so in storage: %w", err))
			continue
		}
		if log.Key.World == "" {
			report.Players += int64(len(contents.Residents))
		} else if worlds[log.Key.World] = true; !log.Key.ID.IsHome() {
			report.Regions++
		}
		contents.Rows = nil // The audit of the whole needs none.
		regions = append(regions, contents)
	}
	audit := shard.NewAudit(regions)
	for _, p := range audit.Problems {
		problem(p)
	}
	report.Worlds, report.Pending = int64(len(worlds)), int64(len(audit.Pending))
	report.Entities = int64(len(audit.Entities)) - report.Players
	return nil
}
