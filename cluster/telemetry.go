package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	bridge "go.opentelemetry.io/contrib/bridges/prometheus"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetricgrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetrichttp"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	otelprometheus "go.opentelemetry.io/otel/exporters/prometheus"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/propagation"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"
)

const (
	telemetryScope = "github.com/worldmesh/worldmesh"
	// flushTimeout is how long Close waits for a collector.
	flushTimeout = 1500 * time.Millisecond
)

// Telemetry is one node's traces and metrics. It sets no global, so several nodes can share a process.
type Telemetry struct {
	node   string
	traces trace.TracerProvider
	meters *sdkmetric.MeterProvider
	// process holds what all the nodes of a process have in common, and own this one's instruments.
	process, own *prometheus.Registry
	shutdown     []func(context.Context) error
	// gauges holds the latest callbacks of each, by name.
	gauges sync.Map
}

// StartTelemetry reads the standard OTEL_* variables. A signal with no OTLP endpoint is not exported; the tracer then
// records nothing but still carries a caller's trace along. It does not wait for the collector, and no span or
// measurement ever does: what a slow collector cannot take is dropped. Failed exports, and settings that are passed
// over, go to OpenTelemetry's global error handler.
func StartTelemetry(ctx context.Context, node, version string) (*Telemetry, error) {
	self, err := resource.New(ctx, resource.WithTelemetrySDK(), resource.WithAttributes(
		attribute.String("service.name", "worldmesh"),
		attribute.String("service.version", version),
		attribute.String("service.instance.id", node),
	), resource.WithFromEnv())
	// A partial resource has the attributes that could be read, and the SDK reports the rest.
	if err != nil && !errors.Is(err, resource.ErrPartialResource) {
		return nil, fmt.Errorf("OTEL_RESOURCE_ATTRIBUTES: %w", err)
	}
	reportUnsupported("OTEL_PROPAGATORS", "tracecontext", "baggage")
	t := &Telemetry{node: node, traces: noop.NewTracerProvider()}
	if err = t.startTraces(ctx, self); err == nil {
		err = t.startMetrics(ctx, self, version)
	}
	if err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

func (t *Telemetry) startTraces(ctx context.Context, self *resource.Resource) error {
	var exporter sdktrace.SpanExporter
	route, err := otlpRouteOf("TRACES")
	switch route.protocol {
	case overHTTP:
		exporter, err = otlptracehttp.New(ctx)
	case overGRPC:
		exporter, err = otlptracegrpc.New(ctx, otlptracegrpc.WithEndpoint(route.target))
	}
	if exporter == nil || err != nil {
		return err
	}
	// The SDK reads OTEL_TRACES_SAMPLER, and by default follows the parent and keeps every root.
	provider := sdktrace.NewTracerProvider(sdktrace.WithResource(self), sdktrace.WithBatcher(exporter))
	t.traces, t.shutdown = provider, append(t.shutdown, provider.Shutdown)
	return nil
}

func (t *Telemetry) startMetrics(ctx context.Context, self *resource.Resource, version string) error {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector())
	registry.MustRegister(collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	build := prometheus.NewGauge(prometheus.GaugeOpts{
		Name: "worldmesh_build_info", Help: "Always 1, with the build's version.",
		ConstLabels: prometheus.Labels{"version": strings.ToValidUTF8(version, "?")},
	})
	build.Set(1)
	registry.MustRegister(build)
	t.process, t.own = registry, prometheus.NewRegistry()
	scraped, err := otelprometheus.New(otelprometheus.WithRegisterer(t.own), otelprometheus.WithoutScopeInfo())
	if err != nil {
		return err
	}
	var exporter sdkmetric.Exporter
	route, err := otlpRouteOf("METRICS", "prometheus")
	switch route.protocol {
	case overHTTP:
		exporter, err = otlpmetrichttp.New(ctx)
	case overGRPC:
		exporter, err = otlpmetricgrpc.New(ctx, otlpmetricgrpc.WithEndpoint(route.target))
	}
	if err != nil {
		return err
	}
	options := []sdkmetric.Option{
		sdkmetric.WithResource(self), sdkmetric.WithReader(scraped), sdkmetric.WithView(inSeconds),
	}
	if exporter != nil {
		// The alerts and the dashboard need the build's and the process's metrics, however they are collected.
		process := sdkmetric.WithProducer(bridge.NewMetricProducer(bridge.WithGatherer(t.process)))
		options = append(options, sdkmetric.WithReader(sdkmetric.NewPeriodicReader(exporter, process)))
	}
	t.meters = sdkmetric.NewMeterProvider(options...)
	t.shutdown = append(t.shutdown, t.meters.Shutdown)
	return nil
}

// inSeconds gives histograms of seconds buckets that suit ticks and commits. The SDK's own are for milliseconds.
var inSeconds = sdkmetric.NewView(
	sdkmetric.Instrument{Kind: sdkmetric.InstrumentKindHistogram, Unit: "s"},
	sdkmetric.Stream{Aggregation: sdkmetric.AggregationExplicitBucketHistogram{
		Boundaries: []float64{.0001, .00025, .0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10},
	}},
)

// Tracer returns the node's tracer. Every root span is kept by default, so callers thin out frequent ones themselves.
func (t *Telemetry) Tracer() trace.Tracer { return t.traces.Tracer(telemetryScope) }

// TracerProvider returns the source of [Telemetry.Tracer], for libraries that want one.
func (t *Telemetry) TracerProvider() trace.TracerProvider { return t.traces }

// Propagator reads and writes the traceparent and tracestate headers.
func (t *Telemetry) Propagator() propagation.TextMapPropagator { return propagation.TraceContext{} }

// Meter returns the node's meter. To Prometheus, a counter "worldmesh.migrations" is worldmesh_migrations_total, and a
// histogram "worldmesh.tick" with the unit "s" is worldmesh_tick_seconds.
func (t *Telemetry) Meter() metric.Meter {
	return latestMeter{t.meters.Meter(telemetryScope), &t.gauges}
}

// latestMeter reads a gauge by the callbacks that it was last made with, where the SDK would keep the first. A process
// starts its node again after a rewind.
type latestMeter struct {
	metric.Meter
	gauges *sync.Map
}

func (m latestMeter) Float64ObservableGauge(
	name string, options ...metric.Float64ObservableGaugeOption,
) (metric.Float64ObservableGauge, error) {
	config := metric.NewFloat64ObservableGaugeConfig(options...)
	description, unit := metric.WithDescription(config.Description()), metric.WithUnit(config.Unit())
	if _, known := m.gauges.Swap(name, config.Callbacks()); known { // The SDK would warn of a second callback.
		return m.Meter.Float64ObservableGauge(name, description, unit)
	}
	return m.Meter.Float64ObservableGauge(name, description, unit,
		metric.WithFloat64Callback(func(ctx context.Context, o metric.Float64Observer) (err error) {
			latest, _ := m.gauges.Load(name)
			for _, callback := range latest.([]metric.Float64Callback) {
				err = errors.Join(err, callback(ctx, o))
			}
			return err
		}))
}

// Metrics serves the meter's instruments, and those of the Go runtime and the process, to Prometheus. It adds the
// instruments of other nodes in this process, each under the label "node".
func (t *Telemetry) Metrics(others ...*Telemetry) http.Handler {
	labelled := prometheus.NewRegistry()
	for _, other := range others {
		prometheus.WrapRegistererWith(prometheus.Labels{"node": other.node}, labelled).MustRegister(other.own)
	}
	return promhttp.HandlerFor(prometheus.Gatherers{t.process, t.own, labelled},
		promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})
}

// Close sends what is still queued, and returns within two seconds whatever the collector does.
func (t *Telemetry) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), flushTimeout)
	defer cancel()
	var flushing sync.WaitGroup
	for _, shutdown := range t.shutdown {
		flushing.Go(func() { _ = shutdown(ctx) })
	}
	go func() {
		flushing.Wait()
		cancel()
	}()
	<-ctx.Done()
}
