package actors

import (
	"context"
	"log/slog"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
	"golang.org/x/time/rate"

	"github.com/worldmesh/worldmesh/internal/engine/service"
	"github.com/worldmesh/worldmesh/shard"
)

// services makes the calls of a node's regions to the game's services.
type services struct {
	// base is what the context of every call is derived from.
	base      context.Context
	log       *slog.Logger
	telemetry *telemetry
	caller    service.Caller
	logging   rate.Sometimes
}

func newServices(base context.Context, log *slog.Logger, t *telemetry) *services {
	s := &services{base: base, log: log, telemetry: t, logging: rate.Sometimes{First: 10, Interval: time.Second}}
	s.caller.Attempted = s.attempted
	return s
}

// calling is the calls of one owner of a region, which end when it lets go. The next owner makes them again.
type calling struct {
	ctx context.Context
	end context.CancelFunc
}

func (c *calling) stop() {
	if c.end != nil {
		c.end()
	}
	*c = calling{}
}

// call starts a call of the region's.
func (h *host) call(call shard.Call) {
	if h.calling.ctx == nil {
		h.calling.ctx, h.calling.end = context.WithCancel(h.services.base)
	}
	ctx, caller := h.calling.ctx, h.region
	go func() {
		if reply := h.services.make(ctx, call); reply != nil {
			h.tell(visit(func(r *shard.Region) {
				if r == caller {
					r.Answer(call, reply)
				}
			}))
		}
	}()
}

// make returns a call's reply, or nil if ctx has ended first.
func (s *services) make(ctx context.Context, call shard.Call) []byte {
	ctx = propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{"traceparent": call.Trace})
	ctx, span := s.telemetry.tracer.Start(ctx, "service "+call.Service, trace.WithSpanKind(trace.SpanKindClient),
		trace.WithAttributes(attribute.String("worldmesh.call", call.Key.String())))
	defer span.End()
	reply, err := s.caller.Do(ctx, call.Service, call.Job)
	if err != nil && reply != nil {
		span.SetStatus(codes.Error, err.Error())
		s.telemetry.serviceFailures.Add(ctx, 1, metric.WithAttributes(attribute.String("service", call.Service)))
		s.logging.Do(func() {
			s.log.WarnContext(ctx, "a call was given up", "service", call.Service, "key", call.Key.String(), "error", err)
		})
	}
	return reply
}

func (s *services) attempted(ctx context.Context, service string, took time.Duration, err error) {
	if err != nil {
		trace.SpanFromContext(ctx).RecordError(err)
	}
	s.telemetry.serviceAttempt.Record(ctx, took.Seconds(),
		metric.WithAttributes(attribute.String("service", service), attribute.Bool("failed", err != nil)))
}
