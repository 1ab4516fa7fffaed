package api

import (
	"context"
	_ "embed"
	"io"
	"net/http"
	"net/http/pprof"
	"strings"

	"github.com/worldmesh/worldmesh/actors"
)

//go:embed openapi.json
var openAPI []byte

func describe(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", jsonType)
	_, _ = w.Write(openAPI)
}

func alive(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") }

func (s *server) ready(w http.ResponseWriter, r *http.Request) {
	if err := s.Fleet.Ready(); err != nil {
		s.explain(problemf(http.StatusServiceUnavailable, "%v", err)).write(w)
	} else if cause := s.Fleet.Outage(); cause != nil {
		_, _ = io.WriteString(w, cause.Error()+"\n")
	} else {
		alive(w, r)
	}
}

// explain adds to a 503 that storage is failing, if it is. Much can go wrong for that one reason.
func (s *server) explain(p *Problem) *Problem {
	cause := s.Fleet.Outage()
	if p.Status != http.StatusServiceUnavailable || cause == nil || strings.Contains(p.Detail, "storage is failing") {
		return p
	}
	return problemf(p.Status, "%s; %v", p.Detail, cause)
}

func (s *server) metrics(w http.ResponseWriter, r *http.Request) { s.Fleet.Metrics().ServeHTTP(w, r) }

// profile serves the runtime's profiles. The command line is left out, since it may hold secrets.
func profile(w http.ResponseWriter, r *http.Request) {
	switch name := r.PathValue("profile"); name {
	case "profile":
		pprof.Profile(w, r)
	case "trace":
		pprof.Trace(w, r)
	case "allocs", "block", "goroutine", "heap", "mutex", "threadcreate":
		pprof.Handler(name).ServeHTTP(w, r)
	default:
		problemf(http.StatusNotFound, "there is no profile %.40q", name).write(w)
	}
}

// clusterReply is the reply of GET /v1/cluster.
type clusterReply struct {
	actors.Status
	// Embedded is set if nodes can be added and killed through the API.
	Embedded bool
	// Outage says why storage is failing, while it is.
	Outage string `json:",omitempty"`
}

func describeCluster(ctx context.Context, r *request) (reply, error) {
	cluster := clusterReply{Status: r.node.Status(ctx), Embedded: r.fleet.Embedded()}
	if cause := r.fleet.Outage(); cause != nil {
		cluster.Outage = cause.Error()
	}
	return replyValue(cluster)
}

func addNode(ctx context.Context, r *request) (reply, error) {
	name, err := r.fleet.Add(ctx)
	if err != nil {
		return reply{}, err
	}
	result, err := replyValue(struct{ Name string }{name})
	result.Status = http.StatusCreated
	return result, err
}

func killNode(_ context.Context, r *request) (reply, error) {
	return replyJSON(nil, r.fleet.Kill(r.PathValue("node")))
}
