package api

import (
	"io/fs"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/contrib/instrumentation/net/http/otelhttp"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/metric/noop"
	untraced "go.opentelemetry.io/otel/trace/noop"
	"golang.org/x/sync/semaphore"

	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/app/figures"
	"github.com/worldmesh/worldmesh/internal/app/fleet"
	"github.com/worldmesh/worldmesh/internal/app/gateway"
)

const (
	// headerTime is how long a client may take to send its headers, and transferTime a body or a reply.
	headerTime   = 10 * time.Second
	transferTime = 30 * time.Second
	idleTime     = 2 * time.Minute
	maxHeader    = 64 << 10
)

// Config describes a server.
type Config struct {
	Fleet     *fleet.Fleet
	Gateway   *gateway.Gateway
	Guard     Guard
	Telemetry *cluster.Telemetry
	Log       *slog.Logger
	// Web, if set, is a game's page.
	Web fs.FS
}

type server struct {
	Config
	// requests holds a share for each action in flight, and more for a large body. bulk holds one for each that may
	// have a whole world in memory.
	requests, bulk *semaphore.Weighted
	durations      metric.Float64Histogram
}

// NewServer returns a server of every route. It answers as soon as it listens, whether or not the fleet has started.
func NewServer(config Config) (*http.Server, error) {
	durations, err := config.Telemetry.Meter().Float64Histogram("worldmesh.request", metric.WithUnit("s"),
		metric.WithDescription("Time that an API request takes, by route and status."))
	if err != nil {
		return nil, err
	}
	s := &server{config, semaphore.NewWeighted(maxRequests), semaphore.NewWeighted(maxBulkRequests), durations}
	if err := figures.Measure(config.Telemetry.Meter(), s.allFigures); err != nil {
		return nil, err
	}
	return s.serve(s.routes(), noRoute), nil
}

func (s *server) serve(routes []route, missing http.HandlerFunc) *http.Server {
	return &http.Server{
		Handler:           s.Guard.local(s.mux(routes, missing)),
		ReadHeaderTimeout: headerTime, ReadTimeout: transferTime, WriteTimeout: transferTime, IdleTimeout: idleTime,
		MaxHeaderBytes: maxHeader,
		ErrorLog:       slog.NewLogLogger(s.Log.Handler(), slog.LevelWarn),
	}
}

func (s *server) mux(routes []route, missing http.HandlerFunc) http.Handler {
	mux, methods := http.NewServeMux(), map[string][]string{}
	for _, route := range routes {
		handler := route.handler
		if route.access == admins {
			handler = s.Guard.admin(handler)
		}
		if !route.untraced {
			handler = s.traced(route.pattern, handler)
		}
		mux.Handle(route.pattern, handler)
		method, path, _ := strings.Cut(route.pattern, " ")
		methods[path] = append(methods[path], method)
	}
	for path, allowed := range methods {
		mux.Handle(path, wrongMethod(allowed))
	}
	mux.HandleFunc("/", missing)
	return mux
}

func noRoute(w http.ResponseWriter, r *http.Request) {
	problemf(http.StatusNotFound, "there is no route %.200q: /openapi.json lists them", r.URL.Path).write(w)
}

func wrongMethod(allowed []string) http.Handler {
	if slices.Contains(allowed, http.MethodGet) {
		allowed = append(allowed, http.MethodHead)
	}
	list := strings.Join(allowed, ", ")
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Allow", list)
		problemf(http.StatusMethodNotAllowed, "this route takes %s, not %.20s", list, r.Method).write(w)
	})
}

// traced gives each request a span, which continues the caller's traceparent. A node that exports no spans only passes
// that on.
func (s *server) traced(pattern string, next http.Handler) http.Handler {
	_, off := s.Telemetry.TracerProvider().(untraced.TracerProvider)
	return otelhttp.NewHandler(next, pattern,
		otelhttp.WithFilter(func(r *http.Request) bool { return !off || r.Header.Get("Traceparent") != "" }),
		otelhttp.WithTracerProvider(s.Telemetry.TracerProvider()), otelhttp.WithPropagators(s.Telemetry.Propagator()),
		otelhttp.WithMeterProvider(noop.NewMeterProvider()),
		otelhttp.WithSpanNameFormatter(func(string, *http.Request) string { return pattern }))
}
