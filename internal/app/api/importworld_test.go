package api

import (
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/app/fleet"
)

func TestLateRepeatOfAnImportLeavesTheWorldThatItMade(t *testing.T) {
	t.Parallel()
	const export = `{"Format":"worldmesh-export","Version":1,"Tick":0,"World":"isle","Map":"unbounded","File":{"Name":"isle"}}
{"UUID":"` + ada + `","Components":{"Transform":{}}}
{"End":{"Lines":1}}`
	config, ctx := fleet.Config{Data: t.TempDir()}, t.Context()
	r := newRig(t, config, Guard{}, emptyField).start()
	r.with(keyHeader, "one").expect("POST /v1/import/world", export, 200, `"Entities":1`)
	must(0, r.fleet.Stop(ctx))
	storage := must(cluster.OpenFile(config.Data))
	for _, name := range must(storage.Names(ctx)) {
		if strings.HasPrefix(name, "imported/") { // The receipt goes, as it would in time.
			must(storage.Swap(ctx, name, must(storage.Get(ctx, name)), nil))
		}
	}
	must(0, storage.Close())

	r = newRig(t, config, Guard{}, emptyField).start()
	r.with(keyHeader, "one").expect("POST /v1/import/world", export, 409, "exists")
	r.expect("GET /v1/entities/"+ada, "", 200, `"World":"isle"`)
}
