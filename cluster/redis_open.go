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
	options.Log = cmp.Or(options.Log, slog.Default())
	var said time.Time
	for {
		s, err := connectRedis(ctx, target, options, false)
		if err == nil {
			s.warnOfWeakSettings(ctx)
			return s, nil
		}
		if redisRefused(err) {
			return nil, fmt.Errorf("cannot use Redis at %s: %w", target, err)
		}
		if time.Since(said) > 10*time.Second && ctx.Err() == nil {
			options.Log.Info("waiting for Redis", "address", target.String(), "cause", err)
			said = time.Now()
		}
		if !sleepFor(ctx, redisRetry) {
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
	options.Log = cmp.Or(options.Log, slog.Default())
	s, err := connectRedis(ctx, target, options, true)
	for redis.HasErrorPrefix(err, "LOADING") && sleepFor(ctx, redisRetry) {
		s, err = connectRedis(ctx, target, options, true)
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

func connectRedis(ctx context.Context, target *redisTarget, o RedisOptions, readOnly bool) (*redisStorage, error) {
	options := target.options
	options.Protocol, options.DisableIdentity = 2, true
	options.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	// Callers decide when to try again, and each round trip has a deadline that suits its size.
	options.MaxRetries, options.DialerRetries, options.DialTimeout = -1, 1, redisTimeout
	options.ContextTimeoutEnabled, options.ReadTimeout = true, time.Minute

	mode, err := probeRedis(ctx, target.mode, options)
	if err != nil {
		return nil, err
	}
	s := &redisStorage{
		prefix: url.QueryEscape(cmp.Or(o.Cluster, "worldmesh")), waitReplicas: o.WaitReplicas, log: o.Log,
		stop: func() {},
	}
	s.lists.run = s.listBatch
	if mode != redisCluster && !readOnly {
		options.OnConnect = s.greet
	}
	switch mode {
	case redisCluster:
		s.shards = redis.NewClusterClient(options.Cluster())
		s.client = s.shards
	case redisSentinel:
		s.client = redis.NewFailoverClient(options.Failover())
	default:
		s.client = redis.NewClient(options.Simple())
	}
	if err := s.begin(ctx, readOnly); err != nil {
		s.client.Close()
		return nil, err
	}
	return s, nil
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
	if s.shards != nil && !readOnly {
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
	options.Addr = address
	if want == redisSentinel {
		options.Username, options.Password, options.DB = o.SentinelUsername, o.SentinelPassword, 0
	}
	client := redis.NewClient(options)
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

// redisDurableSettings are those under which Redis keeps every write that it acknowledges.
var redisDurableSettings = [][2]string{
	{"appendonly", "yes"}, {"appendfsync", "always"}, {"no-appendfsync-on-rewrite", "no"},
	{"maxmemory-policy", "noeviction"},
}

func (s *redisStorage) warnOfWeakSettings(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, redisTimeout)
	defer cancel()
	warn := func(ctx context.Context, server *redis.Client) error {
		for _, setting := range redisDurableSettings {
			name, want := setting[0], setting[1]
			values, err := server.ConfigGet(ctx, name).Result()
			if err != nil {
				return err
			}
			if got, ok := values[name]; ok && got != want {
				s.log.Warn("Redis may lose acknowledged writes", "address", server.Options().Addr,
					"setting", name, "is", got, "want", want)
			}
		}
		return nil
	}
	var err error
	if s.shards != nil {
		err = s.shards.ForEachMaster(ctx, warn)
	} else {
		err = warn(ctx, s.client.(*redis.Client))
	}
	if err != nil {
		s.log.Warn("cannot read Redis's settings: make sure of appendonly yes, appendfsync always and "+
			"maxmemory-policy noeviction", "cause", err)
	}
}

// redisLogger takes go-redis's one global log, which repeats on standard error what its calls return.
type redisLogger struct{}

func (redisLogger) Printf(ctx context.Context, format string, values ...any) {
	slog.DebugContext(ctx, fmt.Sprintf(format, values...))
}

func init() { redis.SetLogger(redisLogger{}) }
