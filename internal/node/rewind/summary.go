package rewind

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/worldmesh/worldmesh/internal/node/pause"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/shard"
)

// Summary is what a cluster held at an instant.
type Summary struct {
	// Worlds is in order of name.
	Worlds []World
	// Players counts those who were offline.
	Players int
}

// World is one world of a [Summary].
type World struct {
	Name     string
	Tick     int64
	Entities int
}

// Check fails if an attempt would, for want of a part of an instant or of a build that can read it. By then it would
// have erased the present. It needs no Storage.
func Check(ctx context.Context, c Config, at uint64) error {
	_, err := c.read(ctx, at, checkLog)
	return err
}

// checkLog fails unless each record is sound, and none is missing. The archive keeps a damaged log as storage had it.
func checkLog(log Log) error {
	var seq uint64
	for _, record := range log.Records {
		header, err := shard.ReadHeader(log.Key, record)
		if err != nil {
			return err
		}
		if seq++; header.Snapshot {
			seq = header.Seq
		} else if header.Seq != seq {
			return fmt.Errorf("region %s: its log is damaged: it has commit %d, where %d should be", log.Key, header.Seq, seq)
		}
	}
	if seq != log.Seq {
		return fmt.Errorf("region %s: its log is damaged: it ends at commit %d, not %d", log.Key, seq, log.Seq)
	}
	return nil
}

// Summarize is [Check], and also counts what there was.
func Summarize(ctx context.Context, c Config, at uint64) (Summary, error) {
	entities := map[string]int{}
	var exchanges []*shard.Contents
	ticks, err := c.read(ctx, at, func(log Log) error {
		contents, err := shard.Inspect(log.Key, log.Seq, log.Records)
		if err == nil {
			entities[log.Key.World] += len(contents.Residents)
			contents.Residents, contents.Rows = nil, nil // They are most of the state.
			exchanges = append(exchanges, contents)
		}
		return err
	})
	for _, from := range shard.NewAudit(exchanges).Entities { // These were between two regions.
		entities[from.World]++
	}
	s := Summary{Worlds: []World{}, Players: entities[""]}
	for id, tick := range ticks {
		s.Worlds = append(s.Worlds, World{region.NameOf(id), tick, entities[id]})
	}
	slices.SortFunc(s.Worlds, func(a, b World) int { return cmp.Compare(a.Name, b.Name) })
	return s, err
}

// read visits every region at an instant, and returns the tick of each world by its ID.
func (c Config) read(ctx context.Context, at uint64, visit func(Log) error) (map[string]int64, error) {
	records, err := c.Archive.Records(ctx, at)
	if err != nil {
		return nil, err
	}
	ticks := map[string]int64{}
	for name, record := range records {
		if _, err := c.EditClock(name, record, func(world string, clock *shard.Clock) {
			pause.Rewind(clock, time.UnixMicro(int64(at)), 0)
			ticks[world] = clock.Tick
		}); err != nil {
			return nil, err
		}
	}
	for log, err := range c.Archive.Regions(ctx, at) {
		if err == nil {
			err = visit(log)
		}
		if err != nil {
			return nil, err
		}
	}
	return ticks, nil
}
