package cli

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/worldmesh/worldmesh/internal/app/api"
)

// serverFlags say how to reach a running cluster. A command embeds them.
type serverFlags struct {
	Server   string        `default:"http://127.0.0.1:8080" placeholder:"URL" help:"Any node (default: ${default})."`
	Admin    adminFlags    `embed:""`
	RetryFor time.Duration `default:"1m" help:"How long to keep trying while the cluster says to try again."`
}

func (f *serverFlags) client() (*api.Client, error) {
	token, err := f.Admin.token()
	if err != nil {
		return nil, err
	}
	client, err := api.NewClient(serverURL(f.Server), token, f.RetryFor)
	if err != nil {
		return nil, badUsage("--server %w", err)
	}
	return client, nil
}

// serverURL takes a bare HOST:PORT, as --listen has it, for plain HTTP.
func serverURL(server string) string {
	if strings.Contains(server, "://") {
		return server
	}
	return "http://" + server
}

// blame makes a refusal of what the user gave into bad usage.
func blame(err error) error {
	problem, ok := errors.AsType[*api.Problem](err)
	switch {
	case ok && problem.BadInput():
		return usageError{err}
	case ok && problem.Status == http.StatusUnauthorized:
		return errors.New(problem.Detail + " (see --admin-token)")
	}
	return err
}

// worldPath returns the path of a world's routes. With no name, it is the preferred one if the cluster has that, or
// else its only one.
func worldPath(ctx context.Context, client *api.Client, name, preferred string) (string, error) {
	var served api.Worlds
	if err := client.Do(ctx, api.Call{Method: http.MethodGet, Path: "/v1/worlds"}, &served); err != nil {
		return "", blame(err)
	}
	var names []string
	for _, w := range served.Worlds {
		if w.Name == name || name == "" && (w.Name == preferred || len(served.Worlds) == 1) {
			return "/v1/worlds/" + url.PathEscape(w.Name), nil
		}
		names = append(names, w.Name)
	}
	if name == "" {
		return "", badUsage("choose a world with --world: the cluster has %s", strings.Join(names, ", "))
	}
	return "", badUsage("--world: there is no world %q: the cluster has %s", name, strings.Join(names, ", "))
}
