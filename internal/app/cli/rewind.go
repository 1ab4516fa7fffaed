package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/alecthomas/kong"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/app/api"
	"github.com/worldmesh/worldmesh/internal/node/rewind"
)

// maxWorldRows is how many worlds are listed before a rewind.
const maxWorldRows = 20

type rewindCommand struct {
	To     instant     `required:"" placeholder:"WHEN" help:"A time such as 2026-03-01T14:05:00Z, or how long ago: 10m."`
	Player string      `placeholder:"UUID" help:"Put back this player alone. What they gave away since is then doubled."`
	Yes    bool        `help:"Do not ask first."`
	Server serverFlags `embed:"" group:"Server"`
}

func (*rewindCommand) Help() string {
	return `Takes every world, instance, offline player and undelivered message of a running cluster back to an ` +
		`instant that history lists. It says what it will do, and asks. Afterwards it prints the command that undoes it.

Examples:

	worldmesh rewind --to 10m
	worldmesh rewind --to 2026-03-01T14:05:00Z --yes
	worldmesh rewind --to 1h --player 0b6f1c9e-52d4-4e0a-9d3b-7a1f0c2e8b45`
}

// AfterApply is called by the parser. A script's unset variable must not turn one player's rewind into everyone's.
func (c *rewindCommand) AfterApply(parsed *kong.Context) error {
	if typed(parsed, "player") && c.Player == "" {
		return errors.New("--player is empty: give a UUID, or leave the flag out to rewind the whole cluster")
	}
	return nil
}

func (c *rewindCommand) Run(ctx context.Context, a *app) error {
	path, again := "/v1/rewind", ""
	if c.Player != "" {
		ref, err := ecs.ParseRef(c.Player)
		if err != nil {
			return badUsage("--player: %w", err)
		}
		path, again = "/v1/players/"+ref.String()+"/rewind", " --player "+ref.String()
	}
	client, err := c.Server.client()
	if err != nil {
		return err
	}
	defer client.Close()
	to := c.To.at(time.Now()) // However long the answer takes, the instant is the one that was shown.
	post := func(preview bool) (result api.Rewound, _ error) {
		body, _ := json.Marshal(api.RewindRequest{To: to.Format(time.RFC3339Nano), Preview: preview}) // It is plain data.
		err := client.Do(ctx, api.Call{Method: http.MethodPost, Path: path, Body: api.BytesBody(body), Bulk: true}, &result)
		return result, blame(err)
	}
	preview, err := post(true)
	if err != nil {
		return err
	}
	if c.describe(a.stdout, preview); !c.Yes {
		if err := confirm(ctx, os.Stdin, a.stderr); err != nil {
			return err
		}
	}
	done, err := post(false)
	if _, unsettled := errors.AsType[api.Unsettled](err); unsettled {
		return fmt.Errorf("%w; if the rewind has begun it will be finished, and asking for it again does no harm", err)
	} else if err != nil {
		return err
	}
	_, err = fmt.Fprintf(a.stdout, "Done. To undo it: rewind --to %s%s\n", done.Undo.Format(time.RFC3339Nano), again)
	return err
}

func (c *rewindCommand) describe(out io.Writer, preview api.Rewound) {
	when := fmt.Sprintf("%s, %v ago", preview.To.Format(time.RFC3339Nano), time.Since(preview.To).Round(time.Second))
	if preview.Then == nil {
		changes := "Nothing differs."
		if len(preview.Changes) > 0 {
			changes = "These differ: " + cell(strings.Join(preview.Changes, ", ")) + "."
		}
		fmt.Fprintf(out, "This puts player %s back to %s, and logs them out if they are online. %s\nWarning: %s\n",
			c.Player, when, changes, preview.Warning)
		return
	}
	fmt.Fprintf(out, "This takes the whole cluster back to %s, when it had:\n\n", when)
	writeSummary(out, *preview.Then)
	fmt.Fprint(out, "\nEverything since then is taken back, except what services did outside. The worlds stop meanwhile, "+
		"and players reconnect.\n")
}

func writeSummary(out io.Writer, s rewind.Summary) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "WORLD\tTICK\tENTITIES")
	for _, w := range s.Worlds[:min(len(s.Worlds), maxWorldRows)] {
		fmt.Fprintf(table, "%s\t%d\t%d\n", cell(w.Name), w.Tick, w.Entities)
	}
	_ = table.Flush() // The command's last line reports an output that has closed.
	if more := len(s.Worlds) - maxWorldRows; more > 0 {
		fmt.Fprintf(out, "and %s\n", counted(int64(more), "more world", "more worlds"))
	}
	fmt.Fprintf(out, "and %s\n", counted(int64(s.Players), "offline player", "offline players"))
}

// confirm fails unless the next line of the input says yes.
func confirm(ctx context.Context, in io.Reader, prompt io.Writer) error {
	fmt.Fprint(prompt, "Go ahead? [y/N] ")
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(in).ReadString('\n') // No answer is no.
		answers <- line
	}()
	select {
	case <-ctx.Done():
	case line := <-answers:
		if answer := strings.ToLower(strings.TrimSpace(line)); answer == "y" || answer == "yes" {
			return nil
		} else if !strings.HasSuffix(line, "\n") {
			fmt.Fprintln(prompt)
			return badUsage("nothing was changed: there was no answer; give --yes to go ahead without one")
		}
	}
	return errors.New("nothing was changed")
}
