package cluster

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/propagation"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	metricspb "go.opentelemetry.io/proto/otlp/collector/metrics/v1"
	tracepb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
)

const callerTrace = "0af7651916cd43dd8448eb211c80319c"

// otlpReceiver takes OTLP over HTTP and gRPC, with the protocol's own generated types.
type otlpReceiver struct {
	tracepb.UnimplementedTraceServiceServer
	traces chan *tracepb.ExportTraceServiceRequest
	otlpMetrics
}

type otlpMetrics struct {
	metricspb.UnimplementedMetricsServiceServer
	metrics chan *metricspb.ExportMetricsServiceRequest
}

func (r *otlpReceiver) Export(
	_ context.Context, request *tracepb.ExportTraceServiceRequest,
) (*tracepb.ExportTraceServiceResponse, error) {
	r.traces <- request
	return &tracepb.ExportTraceServiceResponse{}, nil
}

func (r *otlpMetrics) Export(
	_ context.Context, request *metricspb.ExportMetricsServiceRequest,
) (*metricspb.ExportMetricsServiceResponse, error) {
	r.metrics <- request
	return &metricspb.ExportMetricsServiceResponse{}, nil
}

func (r *otlpReceiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body)
	traces, metrics := &tracepb.ExportTraceServiceRequest{}, &metricspb.ExportMetricsServiceRequest{}
	switch {
	case request.URL.Path == "/v1/traces" && proto.Unmarshal(body, traces) == nil:
		r.traces <- traces
	case request.URL.Path == "/v1/metrics" && proto.Unmarshal(body, metrics) == nil:
		r.metrics <- metrics
	default:
		w.WriteHeader(http.StatusBadRequest)
	}
}

func loopbackListener(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return listener
}

func setOTEL(t *testing.T, endpoint, protocol string) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "OTEL_") {
			t.Setenv(name, "")
		}
	}
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", endpoint)
	t.Setenv("OTEL_EXPORTER_OTLP_PROTOCOL", protocol)
}

func startTelemetry(t *testing.T) *Telemetry {
	telemetry, err := StartTelemetry(t.Context(), "n1", "v1")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(telemetry.Close)
	return telemetry
}

func fromCaller(telemetry *Telemetry, flags string) context.Context {
	header := propagation.MapCarrier{"traceparent": "00-" + callerTrace + "-b7ad6b7169203331-" + flags}
	return telemetry.Propagator().Extract(context.Background(), header)
}

func TestSpansAndMetricsReachACollector(t *testing.T) {
	for _, c := range []struct{ protocol, host string }{
		{overHTTP, "http://127.0.0.1"}, {"HTTP/Protobuf", "http://127.0.0.1"}, {overGRPC, "http://127.0.0.1"},
		{overGRPC, "127.0.0.1"}, {"GRPC", "localhost"}, {overGRPC, "dns:///127.0.0.1"},
	} {
		t.Run(c.protocol+" "+c.host, func(t *testing.T) {
			r, listener := &otlpReceiver{traces: make(chan *tracepb.ExportTraceServiceRequest, 64)}, loopbackListener(t)
			r.metrics = make(chan *metricspb.ExportMetricsServiceRequest, 64)
			if strings.EqualFold(c.protocol, overHTTP) {
				go func() { _ = http.Serve(listener, r) }()
			} else {
				server := grpc.NewServer()
				tracepb.RegisterTraceServiceServer(server, r)
				metricspb.RegisterMetricsServiceServer(server, &r.otlpMetrics)
				go func() { _ = server.Serve(listener) }()
				t.Cleanup(server.Stop)
			}
			_, port, _ := net.SplitHostPort(listener.Addr().String())
			setOTEL(t, c.host+":"+port, c.protocol)
			t.Setenv("OTEL_EXPORTER_OTLP_INSECURE", "true")
			t.Setenv("OTEL_TRACES_EXPORTER", "OTLP")
			t.Setenv("OTEL_METRICS_EXPORTER", "prometheus, otlp")
			t.Setenv("OTEL_RESOURCE_ATTRIBUTES", "team=blue,")
			t.Setenv("OTEL_SERVICE_NAME", "my-game")
			t.Setenv("OTEL_BSP_SCHEDULE_DELAY", "50")
			t.Setenv("OTEL_METRIC_EXPORT_INTERVAL", "200")
			telemetry := startTelemetry(t)
			counter, _ := telemetry.Meter().Int64Counter("worldmesh.migrations")
			counter.Add(t.Context(), 1)
			for _, flags := range []string{"00", "01"} {
				_, span := telemetry.Tracer().Start(fromCaller(telemetry, flags), "flags "+flags)
				span.End()
			}

			sent := receive(t, r.traces).ResourceSpans[0]
			spans := sent.ScopeSpans[0].Spans
			if len(spans) != 1 || spans[0].Name != "flags 01" || spans[0].TraceId[0] != 0x0a {
				t.Errorf("want the one span that the caller sampled, in its trace; got %v", spans)
			}
			for _, want := range []string{"my-game", `"n1"`, "blue"} {
				if !strings.Contains(sent.Resource.String(), want) {
					t.Errorf("the resource lacks %s: %s", want, sent.Resource)
				}
			}
			exported := receive(t, r.metrics).String()
			for _, want := range []string{"worldmesh_build_info", "process_start_time_seconds", "go_goroutines"} {
				if !strings.Contains(exported, want) {
					t.Errorf("%s was not exported", want)
				}
			}
			for !strings.Contains(receive(t, r.metrics).String(), "worldmesh.migrations") {
				t.Log("an export came before the first count")
			}
		})
	}
}

func receive[T any](t *testing.T, c <-chan T) (v T) {
	t.Helper()
	select {
	case v = <-c:
	case <-time.After(time.Minute):
		t.Fatal("nothing arrived")
	}
	return v
}

func TestSilentCollectorHoldsUpNeitherSpansNorClose(t *testing.T) {
	for _, protocol := range []string{overHTTP, overGRPC} {
		setOTEL(t, "http://"+loopbackListener(t).Addr().String(), protocol) // listens, and never answers
		t.Setenv("OTEL_EXPORTER_OTLP_TIMEOUT", "600000")
		t.Setenv("OTEL_BSP_EXPORT_TIMEOUT", "600000")
		telemetry, began := startTelemetry(t), time.Now()
		for range 10_000 { // several times the queue
			_, span := telemetry.Tracer().Start(t.Context(), "tick")
			span.End()
		}
		if telemetry.Close(); time.Since(began) > 5*flushTimeout {
			t.Errorf("%s: waited %v for the collector", protocol, time.Since(began))
		}
	}
}

func TestWithNoEndpointACallersTraceStillPassesAndIsLogged(t *testing.T) {
	setOTEL(t, "", "")
	telemetry := startTelemetry(t)
	ctx, span := telemetry.Tracer().Start(fromCaller(telemetry, "01"), "request")
	onward := propagation.MapCarrier{}
	telemetry.Propagator().Inject(ctx, onward)
	if span.IsRecording() || !strings.Contains(onward["traceparent"], callerTrace) {
		t.Errorf("recording %v, passing on %v", span.IsRecording(), onward)
	}
	var out bytes.Buffer
	log := slog.New(WithTraceIDs(slog.NewTextHandler(&out, nil))).With("node", "n1")
	log.InfoContext(ctx, "traced")
	log.Info("plain")
	if strings.Count(out.String(), "trace_id") != 1 || !strings.Contains(out.String(), "trace_id="+callerTrace) {
		t.Errorf("logged %s", &out)
	}
}

func TestEachNodeServesItsOwnMetrics(t *testing.T) {
	setOTEL(t, "", "")
	busy, idle := startTelemetry(t), startTelemetry(t)
	counter, _ := busy.Meter().Int64Counter("worldmesh.migrations")
	counter.Add(t.Context(), 3)
	ticks, _ := busy.Meter().Float64Histogram("worldmesh.tick", metric.WithUnit("s"))
	ticks.Record(t.Context(), 0.002)
	scrape := func(telemetry *Telemetry) string {
		page := httptest.NewRecorder()
		telemetry.Metrics().ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/metrics", nil))
		return page.Body.String()
	}
	for _, want := range []string{
		"\nworldmesh_migrations_total 3\n", "\ngo_goroutines ", "\nworldmesh_build_info{",
		`worldmesh_tick_seconds_bucket{le="0.001"} 0`, `worldmesh_tick_seconds_bucket{le="0.0025"} 1`,
	} {
		if !strings.Contains(scrape(busy), want) {
			t.Errorf("no %q", want)
		}
	}
	if strings.Contains(scrape(idle), "worldmesh_migrations") {
		t.Error("one node serves another's metric")
	}
}

func TestBadOTELSettingIsRefusedByName(t *testing.T) {
	address := loopbackListener(t).Addr().String()
	for _, bad := range [][3]string{
		{address, overHTTP, "OTLP_ENDPOINT"}, {"tcp://" + address, overGRPC, "OTLP_ENDPOINT"},
		{address + "0000", overGRPC, "OTLP_ENDPOINT"}, {"http://" + address, "thrift", "OTLP_PROTOCOL"},
	} {
		setOTEL(t, bad[0], bad[1])
		if _, err := StartTelemetry(t.Context(), "n1", "v1"); err == nil || strings.Count(err.Error(), bad[2]) != 1 {
			t.Errorf("%v: got %v", bad, err)
		}
	}
}
