package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/worldmesh/worldmesh/internal/app/api"
	"github.com/worldmesh/worldmesh/internal/app/hytale"
	"github.com/worldmesh/worldmesh/internal/app/worldfile"
)

// mapSummary is what one run of import has done with the folders of Hytale servers.
type mapSummary struct {
	// Of the worlds that were tried, made counts those that are new, and found those that an earlier run had made.
	tried, made, found int
	// repeated has the players' folders of the universes that an earlier run had begun. That may have stored any of them.
	repeated map[string]bool
	// shared counts the entities that had no UUID, or that of another in their world.
	shared int64
	// waiting counts the players whose world was not made, and kept those whom an earlier run had stored.
	waiting, kept     int64
	leftOut, warnings []string
}

// add notes a new world, and says what came in.
func (s *mapSummary) add(
	out io.Writer, folder *hytale.World, made *worldfile.MapWorld, tally worldfile.MapTally, damaged int64,
	done api.Imported,
) {
	s.made, s.shared = s.made+1, s.shared+tally.Renamed
	spec, chosen := made.World.Spec(), ""
	if made.ChoseSpawn {
		chosen = ", chosen since the folder gives none"
	}
	fmt.Fprintf(out, "imported world %q: %s with %s, %s with components, %s and %s\n", spec.Name,
		counted(tally.Columns, "column", "columns"), counted(tally.Cells, "cell", "cells"),
		counted(tally.BlockData, "block", "blocks"), counted(tally.Entities, "entity", "entities"),
		counted(int64(len(folder.Warps)), "warp", "warps"))
	fmt.Fprintf(out, "  its spawn point is %.7g,%.7g,%.7g%s\n", spec.SpawnPoint.X, spec.SpawnPoint.Y, spec.SpawnPoint.Z, chosen)

	var lost []string
	if damaged > 0 {
		lost = append(lost, counted(damaged, "damaged column or file", "damaged columns or files")+", listed above")
	}
	if tally.Stray > 0 {
		lost = append(lost, "the components of "+counted(tally.Stray, "cell", "cells")+" with no block")
	}
	for _, part := range tally.Unknown {
		lost = append(lost, "the unknown part "+part+" of columns")
	}
	s.leaveOut(fmt.Sprintf("of world %q", spec.Name), append(lost, folder.LeftOut...)...)
	for _, warning := range slices.Concat(folder.Warnings, done.Warnings) {
		if !slices.Contains(s.warnings, warning) {
			s.warnings = append(s.warnings, warning)
		}
	}
}

// maxLeftOut is how many things are named on one line.
const maxLeftOut = 24

func (s *mapSummary) leaveOut(whose string, things ...string) {
	if over := len(things) - maxLeftOut; over > 0 {
		things = append(things[:maxLeftOut:maxLeftOut], fmt.Sprintf("and %d more", over))
	}
	if len(things) > 0 {
		s.leftOut = append(s.leftOut, cell(whose+": "+strings.Join(things, "; ")))
	}
}

// write ends the command's output with what was left out.
func (s *mapSummary) write(a *app) {
	for _, warning := range s.warnings {
		a.log.Warn(warning)
	}
	if s.shared > 0 {
		a.log.Warn("some entities had no UUID of their own, and were given one", "missing_or_shared", s.shared)
	}
	if s.made > 0 {
		s.leaveOut("of every column", "light, biomes, ticking cells, block damage and spawn counts")
	}
	if s.kept > 0 {
		s.leaveOut("of the players", fmt.Sprintf("%d whom the cluster has already (--replace overwrites those offline)", s.kept))
	}
	if s.waiting > 0 {
		s.leaveOut("of the players", fmt.Sprintf("%d whose world was not made, and who will come in with it", s.waiting))
	}
	for _, line := range s.leftOut {
		fmt.Fprintln(a.stdout, "left out", line)
	}
}
