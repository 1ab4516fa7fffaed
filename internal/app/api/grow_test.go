package api

import "testing"

func TestNodeThatStartedAloneCanBeReplaced(t *testing.T) {
	r := serve(t, field+`, "Spawns": [{"Count": 40, "Speed": 10}]}`)
	for range 2 {
		r.expect("POST /v1/nodes", "", 201, "")
	}
	r.expect("POST /v1/worlds/w/entities", `{"Components": {"Transform": {}}}`, 201, "")
	r.expect("DELETE /v1/nodes/node-1", "", 204, "")
	if got := r.count(); got != 41 {
		t.Errorf("41 entities became %d", got)
	}
}
