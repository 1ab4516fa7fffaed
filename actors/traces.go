package actors

import (
	"context"
	"math/rand/v2"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/shard"
)

// sampleEvery is how many ordinary ticks, or crossings, there are for each that is traced.
const sampleEvery = 10_000

// traceOf returns the traceparent of a context, or "" if it is not being traced.
func (n *Node) traceOf(ctx context.Context) string {
	if !trace.SpanContextFromContext(ctx).IsSampled() {
		return ""
	}
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, carrier)
	return carrier.Get("traceparent")
}

func regionAttribute(key region.Key) trace.SpanStartEventOption {
	return trace.WithAttributes(attribute.String("worldmesh.region", key.String()))
}

// recordSpan records a step that has just ended.
func (n *Node) recordSpan(step shard.Span, at region.Key) {
	ctx := propagation.TraceContext{}.Extract(context.Background(), propagation.MapCarrier{"traceparent": step.Trace})
	_, span := n.config.Telemetry.Tracer().Start(ctx, step.Name, trace.WithTimestamp(step.Start), regionAttribute(at))
	span.End()
}

// sampleCrossing starts a trace for a few crossings.
func (n *Node) sampleCrossing() string {
	if n.meters.crossings.Add(1)%sampleEvery != 1 {
		return ""
	}
	ctx, span := n.config.Telemetry.Tracer().Start(context.Background(), "crossing")
	defer span.End()
	return n.traceOf(ctx)
}

// timeTick measures a tick that has just ended. It traces a few, and at most one a second that took longer than a
// tick may.
func (h *host) timeTick(start time.Time) {
	took, m := time.Since(start), h.node.meters
	h.tickTime += (took - h.tickTime) / 8
	m.tick.Record(context.Background(), took.Seconds())
	record := func(name string) {
		_, span := h.node.config.Telemetry.Tracer().Start(context.Background(), name,
			trace.WithTimestamp(start), regionAttribute(h.key))
		span.End()
	}
	if took > time.Second/time.Duration(h.clock().Rate) {
		m.slowest.Do(func() { record("slow tick") })
	} else if rand.IntN(sampleEvery) == 0 {
		record("tick")
	}
}
