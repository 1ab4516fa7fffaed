package api

import (
	"net/http"
	"net/http/pprof"

	"github.com/worldmesh/worldmesh/internal/app/inspector"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// access says who may call a route.
type access uint8

const (
	// admins is the zero value, so that a route is closed unless its row says otherwise.
	admins access = iota
	// anyone is for a route that shows nothing of the cluster, or that checks a token of its own kind.
	anyone
)

type route struct {
	pattern  string
	handler  http.Handler
	access   access
	untraced bool
}

func (s *server) routes() []route {
	const world, entity = " /v1/worlds/{world}", " /v1/entities/{id}"
	act := func(pattern string, kind weight, do action) route {
		return route{pattern: pattern, handler: s.carryOut(kind, do)}
	}
	page := inspector.Handler(http.HandlerFunc(noRoute))
	return []route{
		{pattern: "GET /{$}", handler: page, access: anyone, untraced: true},
		{pattern: "GET /inspector/{file}", handler: page, access: anyone, untraced: true},
		{pattern: "GET /client/browser/{file}", handler: page, access: anyone, untraced: true},
		webRoute(s.Web),

		{pattern: "GET /healthz", handler: http.HandlerFunc(alive), access: anyone, untraced: true},
		{pattern: "GET /readyz", handler: http.HandlerFunc(s.ready), access: anyone, untraced: true},
		{pattern: "GET /metrics", handler: http.HandlerFunc(s.metrics), untraced: true},
		{pattern: "GET /openapi.json", handler: http.HandlerFunc(describe), untraced: true},
		{pattern: "GET /debug/pprof/{$}", handler: http.HandlerFunc(pprof.Index), untraced: true},
		{pattern: "GET /debug/pprof/{profile}", handler: http.HandlerFunc(profile), untraced: true},

		socket("GET /v1/play", s.Gateway.Play),
		socket("GET /v1/watch", s.Gateway.Watch),

		act("GET /v1/cluster", quick, describeCluster),
		act("GET /v1/game", quick, describeGame),
		act("GET /v1/history", quick, getHistory),
		act("POST /v1/nodes", slow, once(addNode)),
		act("DELETE /v1/nodes/{node}", slow, once(killNode)),
		act("POST /v1/rewind", rewinding, rewindCluster),

		act("GET /v1/worlds", quick, listWorlds),
		act("POST /v1/worlds", slow, once(makeWorld)),
		act("DELETE"+world, slow, once(deleteWorld)),
		act("POST"+world+"/pause", slow, once(pause)),
		act("POST"+world+"/resume", slow, once(resume)),
		act("POST"+world+"/step", slow, once(step)),
		act("GET"+world+"/entities", bulk, listEntities),
		act("POST"+world+"/entities", quick, spawn),
		act("GET"+world+"/blocks/{x}/{y}/{z}", quick, editBlock(wire.GetBlock)),
		act("PUT"+world+"/blocks/{x}/{y}/{z}", quick, editBlock(wire.PutBlock)),
		act("GET"+world+"/map", quick, listMap),
		act("GET"+world+"/map/{x}/{z}", slow, getSurface),
		act("GET"+world+"/figures", quick, getFigures),
		act("GET"+world+"/fields", quick, listFields),
		act("GET"+world+"/fields/{name}", bulk, getField),
		act("GET"+world+"/export", stream, exportWorld),
		act("POST"+world+"/import", stream, restoreExport),
		act("POST /v1/import/map", stream, importMap),
		act("POST /v1/import/world", stream, restoreWorld),
		act("POST"+world+"/prefabs", upload, placePrefab),

		act("GET /v1/entities", bulk, queryEntities),
		act("GET"+entity, quick, getEntity),
		act("DELETE"+entity, quick, editEntity(wire.Remove, "")),
		act("GET"+entity+"/components/{name}", quick, getComponent),
		act("PUT"+entity+"/components/{name}", quick, editEntity(wire.PutComponent, "name")),
		act("DELETE"+entity+"/components/{name}", quick, editEntity(wire.RemoveComponent, "name")),
		act("GET"+entity+"/meta/{key}", quick, editEntity(wire.GetMeta, "key")),
		act("PUT"+entity+"/meta/{key}", quick, editEntity(wire.PutMeta, "key")),
		act("DELETE"+entity+"/meta/{key}", quick, editEntity(wire.RemoveMeta, "key")),
		act("POST"+entity+"/messages/{name}", quick, editEntity(wire.Deliver, "name")),
		act("POST"+entity+"/teleport", quick, teleport),

		act("GET /v1/dead-letters", bulk, listDeadLetters),
		act("GET"+world+"/dead-letters", bulk, listDeadLetters),
		act("POST"+world+"/dead-letters/{letter}/redirect", quick, redirectDeadLetter),
		act("DELETE"+world+"/dead-letters/{letter}", quick, dropDeadLetter),

		act("GET /v1/players", bulk, listPlayers),
		act("POST /v1/players", quick, storePlayer),
		act("POST /v1/import/players", upload, importPlayers),
		act("GET /v1/players/{uuid}", quick, getPlayer),
		act("POST /v1/players/{uuid}/kick", quick, kickPlayer),
		act("POST /v1/players/{uuid}/rewind", rewinding, once(rewindPlayer)),
		act("PUT /v1/players/{uuid}/ban", quick, banPlayer),
		act("DELETE /v1/players/{uuid}/ban", quick, pardonPlayer),
	}
}
