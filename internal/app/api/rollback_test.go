package api

import (
	"net/http"
	"testing"

	"github.com/worldmesh/worldmesh/actors"
	"github.com/worldmesh/worldmesh/internal/app/fleet"
	"github.com/worldmesh/worldmesh/internal/rigs/pouch"
	"github.com/worldmesh/worldmesh/world"
)

func TestNewerDataAndWhatWaitsForItPassThroughAnOlderBuildsBackups(t *testing.T) {
	restore := func(build *pouch.Build, backup string) *rig {
		config := fleet.Config{Node: actors.Config{Game: must(world.NewGame(build.Plugin))}}
		r := newRig(t, config, Guard{}, emptyField).start()
		r.expect("POST /v1/worlds/w/pause", "", http.StatusOK, "")
		if backup != "" {
			r.expect("POST /v1/worlds/w/import", backup, http.StatusOK, "")
		}
		return r
	}
	backUp := func(r *rig) string { return r.expect("GET /v1/worlds/w/export", "", http.StatusOK, "").body }
	tithe := func(r *rig, id, contents string) {
		r.expect("POST /v1/worlds/w/entities", `{"UUID": "`+id+`", "Components": {"Pouch": `+contents+`}}`, 201, "")
		r.expect("POST /v1/entities/"+id+"/messages/Tithe", "", http.StatusNoContent, "")
	}
	r := restore(pouch.New, "")
	tithe(r, ada, `{"Shards": 25}`)
	r.expect("PUT /v1/worlds/w/blocks/1/1/1", `{"Name": "Chest", "Components": {"Pouch": {"Shards": 3}}}`, 200, "")

	r = restore(pouch.Old, backUp(r))
	tithe(r, bo, `{"Gems": 1}`)
	r.expect("PUT /v1/entities/"+bo+"/components/Pouch", `{"Version": 2}`, http.StatusUnprocessableEntity, "reads up to 1")
	r = restore(pouch.Old, backUp(r))

	r = restore(pouch.New, backUp(r))
	r.expect("GET /v1/worlds/w/export", "", http.StatusOK, `{"Shared":"Hoard","Value":{"Version":2,"Shards":20}}`)
	r.expect("GET /v1/worlds/w/blocks/1/1/1", "", http.StatusOK, `"Shards":3}`)
	r.expect("POST /v1/entities/"+ada+"/messages/Gather", "", http.StatusNoContent, "")
	r.expect("GET /v1/entities/"+ada, "", http.StatusOK, `{"Pouch":{"Version":2,"Shards":25}}`)
}
