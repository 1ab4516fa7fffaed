package cluster

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
)

const (
	natsRetry = 200 * time.Millisecond
	// natsTimeout bounds one request to NATS. Whatever times out is tried again.
	natsTimeout = time.Second
)

// ErrNATSURL reports an address that no amount of waiting would make usable.
var ErrNATSURL = errors.New("bad NATS URL")

// ConnectNATS connects to one of the comma-separated urls, waiting until ctx ends for a server to come up. A malformed
// URL ([ErrNATSURL]), refused credentials and a bad certificate fail at once. Once made, the connection reconnects for
// ever; while it is down, publishing fails rather than queues.
func ConnectNATS(ctx context.Context, urls string, log *slog.Logger) (*nats.Conn, error) {
	hosts, err := natsHosts(urls)
	if err != nil {
		return nil, err
	}
	log = loggerOrDiscard(log).With("nats", hosts)
	for attempt := 0; ; attempt++ {
		nc, err := nats.Connect(urls, natsOptions(log)...)
		if err == nil {
			// A server that has just come up may have lost a running cluster's plan. Those who remember it go first.
			if attempt > 0 {
				sleepFor(ctx, natsTimeout)
			}
			return nc, nil
		}
		if natsRefused(err) {
			return nil, fmt.Errorf("cannot connect to NATS at %s: %w", hosts, err)
		}
		if attempt%25 == 0 {
			log.Info("waiting for NATS", "cause", err)
		}
		if !sleepFor(ctx, natsRetry) {
			return nil, fmt.Errorf("waiting for NATS at %s (%w): %w", hosts, err, context.Cause(ctx))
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

// natsRefused tells an answer of "no" from no answer.
func natsRefused(err error) bool {
	var certificate *tls.CertificateVerificationError
	return errors.As(err, &certificate) || errors.Is(err, nats.ErrAuthorization) ||
		errors.Is(err, nats.ErrSecureConnWanted) || errors.Is(err, nats.ErrMixingWebsocketSchemes) ||
		strings.Contains(strings.ToLower(err.Error()), nats.AUTHORIZATION_ERR)
}

// natsHosts checks urls and returns their hosts alone. Its errors quote nothing, since any part could be a password.
func natsHosts(urls string) (string, error) {
	var hosts []string
	for text := range strings.SplitSeq(urls, ",") {
		if text = strings.TrimSpace(text); !strings.Contains(text, "://") {
			text = "nats://" + text
		}
		u, err := url.Parse(text)
		if err != nil || u.Hostname() == "" || strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") {
			return "", fmt.Errorf("%w: want nats://[user:password@]host[:port], with punctuation in a password "+
				"percent-encoded", ErrNATSURL)
		}
		if u.Scheme != "nats" && u.Scheme != "tls" && u.Scheme != "ws" && u.Scheme != "wss" {
			return "", fmt.Errorf("%w: the scheme must be nats, tls, ws or wss", ErrNATSURL)
		}
		if port, err := strconv.ParseUint(u.Port(), 10, 16); u.Port() != "" && (err != nil || port == 0) {
			return "", fmt.Errorf("%w: the port must be from 1 to 65535", ErrNATSURL)
		}
		hosts = append(hosts, u.Host)
	}
	return strings.Join(hosts, ","), nil
}

// sleepFor reports whether d passed before ctx ended.
func sleepFor(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

func loggerOrDiscard(log *slog.Logger) *slog.Logger {
	if log == nil {
		return slog.New(slog.DiscardHandler)
	}
	return log
}
