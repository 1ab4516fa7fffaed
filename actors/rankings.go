package actors

import (
	"bytes"
	"maps"
	"sync"
	"time"

	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

const (
	standingsListener = "standings"
	// rankEvery is how often rankings are merged, and a home's standings are taken, at most.
	rankEvery = 200 * time.Millisecond
	// standingsLife is how long those of a silent home still count.
	standingsLife = 10 * time.Second
)

// rankings is what a node knows of the game's rankings across the cluster. Each world's part comes with its figures.
// That of the offline players comes from the cluster's homes, each of which tells every node.
type rankings struct {
	game   *world.Game
	worlds *registry

	mu       sync.Mutex
	homes    map[region.ID]standings
	merged   []byte
	mergedAt time.Time
}

type standings struct {
	part []byte
	at   time.Time
}

// all returns the merged rankings.
func (r *rankings) all() []byte {
	r.mu.Lock()
	defer r.mu.Unlock()
	if now := time.Now(); now.Sub(r.mergedAt) >= rankEvery {
		maps.DeleteFunc(r.homes, func(_ region.ID, s standings) bool { return now.Sub(s.at) > standingsLife })
		var parts [][]byte
		for _, s := range r.homes {
			parts = append(parts, s.part)
		}
		for _, w := range r.worlds.all() {
			parts = append(parts, w.board.view().Figures)
		}
		r.merged, r.mergedAt = engine.MergeRankings(r.game, parts), now
	}
	return r.merged
}

func (r *rankings) receive(_ string, payload []byte) {
	in := wire.Reader{Rest: payload}
	if home := in.Key(); in.Err == nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.homes[home.ID] = standings{bytes.Clone(in.Rest), time.Now()}
	}
}

// tellStandings has one of the cluster's homes tell every node of its own, when they change and now and then.
func (h *host) tellStandings(now time.Time) {
	r := &h.reporter
	if h.key.World != "" || !engine.Ranks(h.shard.Game) || now.Sub(r.ranked) < rankEvery {
		return
	}
	r.ranked = now
	if part := h.region.Standings(); !bytes.Equal(part, r.told.part) || now.Sub(r.told.at) >= repeatEvery {
		r.told = standings{part, now}
		var payload wire.Writer
		payload.Key(h.key)
		payload = append(payload, part...)
		h.rankings.receive("", payload)
		h.peers.tellOthers(standingsListener, payload)
	}
}
