package instancing

import (
	"time"

	"github.com/worldmesh/worldmesh/internal/node/worldrecord"
	"github.com/worldmesh/worldmesh/world"
)

// Vacancies is how long the leader has seen worlds stand empty. A successor starts afresh, so a world may close late,
// and never early. The zero value is ready for use.
type Vacancies struct{ since map[string]time.Time }

// Due returns the IDs of the open worlds that have had no connected player for their EmptySeconds. Call it about once a
// second.
func (v *Vacancies) Due(open []*worldrecord.Made, players []world.Presence, now time.Time) (ids []string) {
	occupied, since := map[string]bool{}, map[string]time.Time{}
	for _, player := range players {
		occupied[player.World] = true
	}
	for _, made := range open {
		if made.EmptySeconds == 0 || occupied[made.Spec.Name] {
			continue
		}
		from, known := v.since[made.ID]
		if !known {
			from = now
		}
		if since[made.ID] = from; now.Sub(from) >= time.Duration(made.EmptySeconds)*time.Second {
			ids = append(ids, made.ID)
		}
	}
	v.since = since
	return ids
}
