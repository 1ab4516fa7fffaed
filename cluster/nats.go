package cluster

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/worldmesh/worldmesh/internal/base/waiting"
)

const (
	natsRetry = 200 * time.Millisecond
	// natsTimeout bounds one request to NATS. Whatever times out is tried again.
	natsTimeout = time.Second
)

// ErrNATSURL reports an address that no amount of waiting would make usable.
var ErrNATSURL = errors.New("bad NATS URL")

// ConnectNATS connects to one of the comma-separated urls, waiting until ctx ends for a server to come up. Their
// parameters name files: ca, cert and key for TLS, and nkey or creds to sign in, as in tls://host?ca=ca.pem.
//
// A malformed URL or an unusable file ([ErrNATSURL]), refused credentials and a bad certificate fail at once. Once
// made, the connection reconnects for ever; while it is down, publishing fails rather than queues.
func ConnectNATS(ctx context.Context, urls string, log *slog.Logger) (*nats.Conn, error) {
	target, err := parseNATSURLs(urls)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNATSURL, err)
	}
	log = loggerOrDiscard(log).With("nats", target.String())
	if len(target.unknown) > 0 {
		log.Warn("the NATS URL has unknown parameters, which have no effect",
			"unknown", strings.Join(target.unknown, ", "), "known", strings.Join(natsURLParameters, ", "))
	}
	for attempt := 0; ; attempt++ {
		nc, err := nats.Connect(strings.Join(target.urls, ","), append(natsOptions(log), target.options...)...)
		if err == nil {
			// A server that has just come up may have lost a running cluster's plan. Those who remember it go first.
			if attempt > 0 {
				waiting.Sleep(ctx, natsTimeout)
			}
			return nc, nil
		}
		if refusesConnection(err) {
			return nil, fmt.Errorf("cannot connect to NATS at %s: %w", target, err)
		}
		if attempt%25 == 0 {
			log.Info("waiting for NATS", "cause", err)
		}
		if !waiting.Sleep(ctx, natsRetry) {
			return nil, fmt.Errorf("waiting for NATS at %s (%w): %w", target, err, context.Cause(ctx))
		}
	}
}

func natsOptions(log *slog.Logger) []nats.Option {
	return []nats.Option{
		nats.Name("worldmesh"),
		nats.MaxReconnects(-1), nats.IgnoreAuthErrorAbort(), nats.ReconnectBufSize(-1),
		nats.ReconnectWait(natsRetry), nats.ReconnectJitter(natsRetry/4, natsRetry/4),
		nats.PingInterval(2 * time.Second), nats.MaxPingsOutstanding(3), nats.FlusherTimeout(2 * time.Second),
		nats.NoCallbacksAfterClientClose(),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) { log.Warn("lost NATS; reconnecting", "cause", err) }),
		nats.ReconnectHandler(func(*nats.Conn) { log.Info("NATS is back") }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { log.Warn("NATS error", "cause", err) }),
	}
}

func loggerOrDiscard(log *slog.Logger) *slog.Logger {
	if log == nil {
		return slog.New(slog.DiscardHandler)
	}
	return log
}
