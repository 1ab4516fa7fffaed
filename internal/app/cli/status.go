package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"text/tabwriter"

	"github.com/worldmesh/worldmesh/actors"
	"github.com/worldmesh/worldmesh/internal/app/api"
)

// maxRegionRows is how many regions a table lists unasked. Those in trouble are always listed.
const maxRegionRows = 64

type statusCommand struct {
	JSON    bool        `name:"json" help:"Print the reply of GET /v1/cluster."`
	Regions bool        `help:"List every region, however many there are."`
	Server  serverFlags `embed:"" group:"Server"`
}

func (*statusCommand) Help() string {
	return "Example:\n\n\tworldmesh status --server http://127.0.0.1:8080"
}

func (c *statusCommand) Run(ctx context.Context, a *app) error {
	client, err := c.Server.client()
	if err != nil {
		return err
	}
	defer client.Close()
	var reply json.RawMessage
	if err := client.Do(ctx, api.Call{Method: http.MethodGet, Path: "/v1/cluster"}, &reply); err != nil {
		return blame(err)
	}
	if c.JSON {
		_, err := fmt.Fprintf(a.stdout, "%s\n", reply)
		return err
	}
	var status actors.Status
	if err := json.Unmarshal(reply, &status); err != nil {
		return err
	}
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	writeWorlds(table, status.Worlds)
	writeNodes(table, status.Nodes)
	writeRegions(table, status.Regions, c.Regions || len(status.Regions) <= maxRegionRows)
	return table.Flush()
}

func writeWorlds(table io.Writer, worlds []actors.WorldStatus) {
	fmt.Fprintln(table, "WORLD\tTICK\tENTITIES\tCLOCK\tDEAD LETTERS\tEXTENT")
	for _, w := range worlds {
		clock := fmt.Sprintf("%d ticks/s", w.TickRate)
		if w.Paused {
			clock = "paused"
		}
		extent := "-"
		if e := w.Extent; e != nil {
			extent = fmt.Sprintf("%d,%d to %d,%d", e.MinX, e.MinZ, e.MaxX, e.MaxZ)
		}
		fmt.Fprintf(table, "%s\t%d\t%d\t%s\t%d\t%s\n", cell(w.Name), w.Tick, w.Entities, clock, w.DeadLetters, extent)
	}
	for _, w := range worlds {
		if s := w.Slow; s != nil {
			fmt.Fprintf(table, "%s is slow: %s ticks; the costliest, %s on %s, takes %.2f ms a tick",
				cell(w.Name), counted(int64(s.Behind), "region skips", "regions skip"),
				cell(s.Region), cell(s.Node), 1000*s.TickSeconds)
			if s.System != "" {
				fmt.Fprint(table, ", most of it in ", cell(s.System))
			}
			fmt.Fprintln(table)
		}
	}
}

func writeNodes(table io.Writer, nodes []actors.NodeStatus) {
	fmt.Fprintln(table, "\nNODE\tREGIONS\tENTITIES\tLOAD\tSLOWEST TICK\tMIGRATIONS/S\tAREAS\tSTATE")
	for _, n := range nodes {
		state := "serving"
		if n.Silent {
			state = "not answering"
		} else if n.Draining {
			state = "draining"
		}
		if n.Leader {
			state += ", leader"
		}
		areas := "all"
		if len(n.Areas) > 0 {
			areas = strings.Trim(fmt.Sprint(n.Areas), "[]")
		}
		fmt.Fprintf(table, "%s\t%d\t%d\t%.1f%%\t%.2f ms\t%.1f\t%s\t%s\n", cell(n.Name), n.Regions, n.Entities,
			100*n.Load, 1000*n.TickSeconds, n.MigrationsPerSecond, cell(areas), state)
	}
}

func writeRegions(table io.Writer, regions []actors.RegionStatus, all bool) {
	var rows strings.Builder
	for _, r := range regions {
		state := "running"
		if r.Error != "" {
			state = "stopped: " + cell(r.Error)
		} else if r.Unreadable != "" {
			state = "running, in part: " + cell(r.Unreadable)
		} else if !all {
			continue
		}
		fmt.Fprintf(&rows, "%s\t%s\t%d\t%d\t%.2f ms\t%d\t%s\n", cell(r.World+"/"+r.Region), cell(r.Node), r.Entities,
			r.Tick, 1000*r.TickSeconds, r.Outbox, state)
	}
	if rows.Len() > 0 {
		fmt.Fprint(table, "\nREGION\tNODE\tENTITIES\tTICK\tTICK TIME\tOUTBOX\tSTATE\n", rows.String())
	}
	if !all {
		fmt.Fprintf(table, "\n%d regions are awake: --regions lists them all\n", len(regions))
	}
}
