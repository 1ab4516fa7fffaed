package cli

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"go.opentelemetry.io/otel"
)

// logTelemetryTrouble sends OpenTelemetry's complaints to the log. It would print them to standard error as plain text.
func logTelemetryTrouble(log *slog.Logger) {
	trouble := &telemetryTrouble{log: log}
	otel.SetErrorHandler(trouble)
	otel.SetLogger(logr.FromSlogHandler(sdkLog{log.Handler()}))
}

// telemetryTrouble logs each error once a minute, since every node and every export would repeat it.
type telemetryTrouble struct {
	log *slog.Logger

	mu     sync.Mutex
	logged map[string]bool
	since  time.Time
}

func (t *telemetryTrouble) Handle(err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if time.Since(t.since) > time.Minute {
		t.logged, t.since = map[string]bool{}, time.Now()
	}
	if !t.logged[err.Error()] {
		t.logged[err.Error()] = true
		t.log.Warn("OpenTelemetry reports a problem", "cause", err)
	}
}

// sdkLog passes on the SDK's warnings and errors, all as warnings, since none stops a node.
type sdkLog struct{ slog.Handler }

// sdkWarning is the level at which the SDK's warnings arrive.
const sdkWarning slog.Level = -1

func (l sdkLog) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= sdkWarning && l.Handler.Enabled(ctx, slog.LevelWarn)
}

func (l sdkLog) Handle(ctx context.Context, record slog.Record) error {
	// The exporters say this of an endpoint such as 10.0.0.5:4317, which they are then given in another way.
	if record.Message == "parse url" {
		return nil
	}
	record.Level, record.Message = slog.LevelWarn, "OpenTelemetry: "+record.Message
	return l.Handler.Handle(ctx, record)
}
