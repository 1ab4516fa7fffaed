package cli

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"github.com/worldmesh/worldmesh/internal/app/api"
	"github.com/worldmesh/worldmesh/internal/app/worldfile"
	"github.com/worldmesh/worldmesh/internal/wire/verbatim"
)

// A group of players is sent once it has this many, or this many bytes. Logins wait while the server writes it.
const groupPlayers, groupBytes = 20_000, 16 << 20

// playerGroup is the players of one request: a line for each, and the files that they came from.
type playerGroup struct {
	lines []byte
	paths []string
}

// storePlayers reads each group while the one before is being stored.
func (m *importer) storePlayers(ctx context.Context, sources []iter.Seq2[worldfile.Player, error]) error {
	sending, live := errgroup.WithContext(ctx)
	sending.SetLimit(1)
	var unread error
	for group, err := range m.playerGroups(sources) {
		if unread = err; err != nil || live.Err() != nil {
			break
		}
		sending.Go(func() error {
			count, err := m.storeGroup(live, group)
			m.stored += count
			return err
		})
	}
	err := cmp.Or(sending.Wait(), unread, ctx.Err())
	fmt.Fprintf(m.app.stdout, "imported %s\n", counted(int64(m.stored), "player", "players"))
	if err != nil {
		return fmt.Errorf("%w; the import of players stopped partway, and more may be in than were counted. "+
			"Run it again to store the rest: those who are in are listed and left alone, unless --replace is given", err)
	}
	return nil
}

// playerGroups reads the files, and lists those that are bad.
func (m *importer) playerGroups(sources []iter.Seq2[worldfile.Player, error]) iter.Seq2[playerGroup, error] {
	return func(yield func(playerGroup, error) bool) {
		var g playerGroup
		for _, source := range sources {
			for player, err := range source {
				if err == nil {
					m.warn(player.Warnings)
					g.lines = append(append(g.lines, verbatim.Player(m.app.game.Components(), player.Holder)...), '\n')
					g.paths = append(g.paths, player.Path)
				} else if err = m.excuse(err); err != nil {
					yield(playerGroup{}, err)
					return
				}
				if len(g.paths) >= groupPlayers || len(g.lines) >= groupBytes {
					if !yield(g, nil) {
						return
					}
					g = playerGroup{}
				}
			}
		}
		if len(g.paths) > 0 {
			yield(g, nil)
		}
	}
}

func (m *importer) storeGroup(ctx context.Context, g playerGroup) (stored int, _ error) {
	var done api.Imported
	if err := m.client.Do(ctx, api.Call{
		Method: http.MethodPost, Path: "/v1/import/players", Query: url.Values{"replace": {fmt.Sprint(m.Replace)}},
		Body: api.BytesBody(g.lines), Bulk: true,
	}, &done); err != nil {
		return 0, err
	}
	for _, refused := range done.Refused {
		if refused.Line < 1 || refused.Line > len(g.paths) {
			return done.Players, fmt.Errorf("the server refused line %d of %d", refused.Line, len(g.paths))
		}
		hint, problem := "", &api.Problem{Status: refused.Status, Detail: refused.Detail}
		if refused.Status == http.StatusConflict && !m.Replace {
			if m.maps.repeated[filepath.Dir(g.paths[refused.Line-1])] {
				m.maps.kept++
				continue
			}
			hint = " (--replace overwrites an offline player)"
		}
		if err := m.excuse(fmt.Errorf("%s: %w%s", g.paths[refused.Line-1], problem, hint)); err != nil {
			return done.Players, err
		}
	}
	return done.Players, nil
}
