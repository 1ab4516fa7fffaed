package cluster

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"

	"github.com/worldmesh/worldmesh/internal/base/waiting"
)

// redisRetry is the pause between attempts to reach a Redis that is not ready.
const redisRetry = 200 * time.Millisecond

// ErrRedisURL reports an address that no amount of waiting would make usable.
var ErrRedisURL = errors.New("bad Redis URL")

// RedisOptions is what a Redis URL does not say.
type RedisOptions struct {
	// Cluster prefixes every key, so that several clusters can share one Redis. The default is "worldmesh".
	Cluster string
	// WaitReplicas is the number of replicas that must have a write before it is acknowledged.
	WaitReplicas int
	Log          *slog.Logger
}

// OpenRedis opens the storage in a Redis server, a Sentinel deployment or a Redis Cluster. It waits for Redis to come
// up until ctx ends, but fails at once where waiting cannot help, as with a wrong password.
func OpenRedis(ctx context.Context, url string, options RedisOptions) (Storage, error) {
	target, err := parseRedisURL(url)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrRedisURL, err)
	}
	if options.WaitReplicas < 0 {
		return nil, fmt.Errorf("cannot wait for %d Redis replicas", options.WaitReplicas)
	}
	s := newRedisStorage(options)
	var said time.Time
	for {
		err := s.connect(ctx, target, false)
		if err == nil {
			return s, nil
		}
		if redisRefused(err) {
			return nil, fmt.Errorf("cannot use Redis at %s: %w", target, err)
		}
		if time.Since(said) > 10*time.Second && ctx.Err() == nil {
			s.log.Info("waiting for Redis", "address", target.String(), "cause", err)
			said = time.Now()
		}
		if !waiting.Sleep(ctx, redisRetry) {
			return nil, fmt.Errorf("gave up waiting for Redis at %s (%w): %w", target, err, ctx.Err())
		}
	}
}

// InspectRedis opens a cluster's storage and changes nothing in it. It waits, until ctx ends, only for a Redis that is
// loading its data, and fails with [ErrNoStore] if Redis holds nothing under the cluster's name.
func InspectRedis(ctx context.Context, url string, options RedisOptions) (StorageReader, error) {
	target, err := parseRedisURL(url)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrRedisURL, err)
	}
	s := newRedisStorage(options)
	err = s.connect(ctx, target, true)
	for redis.HasErrorPrefix(err, "LOADING") && waiting.Sleep(ctx, redisRetry) {
		err = s.connect(ctx, target, true)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read Redis at %s: %w", target, err)
	}
	return s, nil
}

// redisMismatch is a server that answers, and is not what the URL or this build needs.
type redisMismatch struct{ error }

// redisRefused tells a mistake in the set-up from a server that is not ready.
func redisRefused(err error) bool {
	if errors.As(err, new(redis.Error)) {
		return !slices.ContainsFunc(redisNotReady, func(code string) bool {
			return strings.Contains(err.Error(), code)
		})
	}
	var alert *net.OpError
	return errors.As(err, new(redisMismatch)) ||
		errors.As(err, new(*tls.CertificateVerificationError)) || errors.As(err, new(tls.RecordHeaderError)) ||
		errors.As(err, &alert) && alert.Op == "remote error" || // the server refused the handshake
		strings.Contains(err.Error(), "can't parse") // it is not Redis
}

// redisNotReady marks the replies of a server that is starting, failing over or overloaded.
var redisNotReady = []string{
	"LOADING", "BUSY", "READONLY", "MASTERDOWN", "NOREPLICAS", "MISCONF", "CLUSTERDOWN", "MOVED", "ASK", "TRYAGAIN",
	"max number of clients",
}

func newRedisStorage(o RedisOptions) *redisStorage {
	s := &redisStorage{
		prefix: url.QueryEscape(cmp.Or(o.Cluster, "worldmesh")), waitReplicas: o.WaitReplicas,
		log: cmp.Or(o.Log, slog.Default()), stop: func() {},
	}
	s.lists.run = s.listBatch
	return s
}

func (s *redisStorage) connect(ctx context.Context, target *redisTarget, readOnly bool) error {
	options := target.options
	options.Protocol, options.DisableIdentity = 2, true
	options.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	// Callers decide when to try again, and each round trip has a deadline that suits its size.
	options.MaxRetries, options.DialerRetries, options.DialTimeout = -1, 1, redisTimeout
	options.ContextTimeoutEnabled, options.ReadTimeout = true, time.Minute

	mode, err := probeRedis(ctx, target.mode, options)
	if err != nil {
		return err
	}
	if s.clustered = mode == redisCluster; s.clustered {
		options.DB = 0 // Valkey would take another, and a cluster's data has always been in this one
	}
	s.masters = newRedisMasters(s.log, func(address string) *redis.Client {
		o := options.Simple()
		if !readOnly {
			o.OnConnect = func(ctx context.Context, conn *redis.Conn) error { return s.greet(ctx, address, conn) }
		}
		return redisClientAt(address, *o)
	})
	switch mode {
	case redisCluster:
		err = s.masters.follow(ctx, options.Addrs, options.Simple(), askRedisCluster)
	case redisSentinel:
		err = s.masters.follow(ctx, options.Addrs, sentinelOptions(options), askSentinel(options.MasterName))
	default:
		s.masters.adopt(redisLayoutOfOne(options.Addrs[0]))
	}
	if err == nil {
		err = s.begin(ctx, readOnly)
	}
	if err != nil {
		s.masters.close()
	}
	return err
}

func sentinelOptions(o redis.UniversalOptions) *redis.Options {
	o.Username, o.Password, o.DB = o.SentinelUsername, o.SentinelPassword, 0
	return o.Simple()
}

// begin makes sure that there is a store which this build can read.
func (s *redisStorage) begin(ctx context.Context, readOnly bool) error {
	if !readOnly {
		if err := s.renew(ctx, ""); err != nil {
			return err
		}
	}
	root, err := s.readRoot(ctx)
	if err != nil {
		return err
	}
	if root.format == 0 {
		return fmt.Errorf("%w under the cluster name %q", ErrNoStore, s.prefix)
	}
	status, err := s.Timeline(ctx)
	if err != nil {
		return err
	}
	if s.pass.set(storageStage{timeline: status.Timeline}); !readOnly {
		s.finishRetirements(ctx, root.generation)
	}
	if s.clustered && !readOnly {
		s.startWatching()
	}
	return nil
}

// probeRedis asks the first server that answers what kind it is.
func probeRedis(ctx context.Context, want redisMode, options redis.UniversalOptions) (mode redisMode, err error) {
	for _, address := range options.Addrs {
		if mode, err = probeRedisAt(ctx, address, want, options); err == nil || redisRefused(err) {
			break
		}
	}
	switch {
	case err != nil:
		return "", err
	case mode == redisSentinel && want != redisSentinel:
		return "", redisMismatch{errors.New("it is a sentinel: use redis+sentinel:// with the parameter master_name")}
	case want != "" && mode != want:
		return "", redisMismatch{fmt.Errorf("the URL is for %s mode, and the server is in %s mode", want, mode)}
	}
	return mode, nil
}

func probeRedisAt(ctx context.Context, address string, want redisMode, o redis.UniversalOptions) (redisMode, error) {
	ctx, cancel := context.WithTimeout(ctx, redisTimeout)
	defer cancel()
	options := o.Simple()
	if want == redisSentinel {
		options = sentinelOptions(o)
	}
	client := redisClientAt(address, *options)
	defer client.Close()
	mode, err := redisModeOf(ctx, client)
	if errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) {
		return "", fmt.Errorf("%w (if it speaks TLS, the URL must start with rediss)", err)
	}
	if err == nil && mode == redisSentinel && want == redisSentinel {
		err = client.Do(ctx, "sentinel", "master", o.MasterName).Err()
	}
	return mode, err
}

var redisModeLine = regexp.MustCompile(`(?m)^(?:redis|server)_mode:(\w+)`) // Valkey has the second name

func redisModeOf(ctx context.Context, server redis.Cmdable) (redisMode, error) {
	info, err := server.Info(ctx, "server").Result()
	if match := redisModeLine.FindStringSubmatch(info); match != nil {
		return redisMode(match[1]), nil
	}
	return redisStandalone, err
}

// redisLogger takes go-redis's one global log, which repeats on standard error what its calls return.
type redisLogger struct{}

func (redisLogger) Printf(ctx context.Context, format string, values ...any) {
	slog.DebugContext(ctx, fmt.Sprintf(format, values...))
}

func init() { redis.SetLogger(redisLogger{}) }
