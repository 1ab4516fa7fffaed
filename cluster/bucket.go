package cluster

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/zeebo/xxh3"

	"github.com/worldmesh/worldmesh/internal/base/waiting"
)

const (
	bucketReplicas = 3
	// bucketTimeout bounds making a bucket, which on a NATS cluster includes an election.
	bucketTimeout = 3 * time.Second
	// A bucket that needs no limit is given requiredBytes in an account that insists on one. No bucket is made smaller
	// than leastBytes to fit an account.
	requiredBytes = 8 << 20
	leastBytes    = 256 << 10
)

// bucket is a NATS key-value bucket that is made on first use, and again whenever it has gone.
type bucket struct {
	nc     *nats.Conn
	config jetstream.KeyValueConfig
	log    *slog.Logger

	opening sync.Mutex
	handle  atomic.Pointer[jetstream.KeyValue] // nil until opened, and after a sign that the bucket has gone
}

// natsToken turns any text into a token that is safe in a subject, a key or a bucket's name, and distinct for
// distinct texts.
func natsToken(text string) string {
	const longest = 96
	var b strings.Builder
	for _, c := range []byte(text) {
		if c == '-' || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' {
			b.WriteByte(c)
		} else {
			fmt.Fprintf(&b, "_%02x", c)
		}
	}
	if b.Len() == 0 || b.Len() > longest {
		return fmt.Sprintf("%.*s__%016x", longest, b.String(), xxh3.HashString(text))
	}
	return b.String()
}

func bucketName(cluster, purpose string) string {
	return "worldmesh-" + natsToken(cluster) + "-" + purpose
}

// subject returns the subject on which a key is written.
func (b *bucket) subject(key string) string { return "$KV." + b.config.Bucket + "." + key }

func (b *bucket) open(ctx context.Context) (jetstream.KeyValue, error) {
	if !b.nc.IsConnected() {
		return nil, nats.ErrDisconnected
	}
	if kv := b.handle.Load(); kv != nil {
		return *kv, nil
	}
	if !b.opening.TryLock() {
		return nil, errors.New("the bucket is being opened")
	}
	defer b.opening.Unlock()
	js, err := jetstream.New(b.nc)
	if err != nil {
		return nil, err
	}
	find, cancel := context.WithTimeout(ctx, natsTimeout)
	defer cancel()
	kv, err := js.KeyValue(find, b.config.Bucket)
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		kv, err = b.create(ctx, js)
	}
	if err != nil {
		return nil, err
	}
	b.handle.Store(&kv)
	return kv, nil
}

// create makes the best bucket that NATS allows: replicated if it is a cluster, then the largest, then in memory.
func (b *bucket) create(ctx context.Context, js jetstream.JetStream) (kv jetstream.KeyValue, err error) {
	ctx, cancel := context.WithTimeout(ctx, bucketTimeout)
	defer cancel()
	account, err := js.AccountInfo(ctx)
	if err != nil {
		return nil, err
	}
	counts := []int{1}
	if b.nc.ConnectedClusterName() != "" {
		counts = []int{bucketReplicas, 1}
	}
	for _, replicas := range counts {
		for _, config := range b.choices(account, replicas) {
			kv, err = js.CreateKeyValue(ctx, config)
			if err == nil && replicas < counts[0] {
				b.log.Warn("too few NATS servers, or too little room, to replicate a bucket yet",
					"bucket", config.Bucket)
			}
			if !lacksRoom(err) {
				return kv, err
			}
		}
	}
	return nil, err
}

// choices returns the bucket in memory and in files, each cut to fit an account's limits, the larger first.
func (b *bucket) choices(account *jetstream.AccountInfo, replicas int) []jetstream.KeyValueConfig {
	// An account has limits for each number of replicas, or else one set, against which every replica counts.
	tier, tiered := account.Tiers[fmt.Sprint("R", replicas)]
	copies := int64(1)
	if !tiered {
		tier, copies = account.Tier, int64(replicas)
	}
	fit := func(storage jetstream.StorageType, total int64, taken uint64, each int64) jetstream.KeyValueConfig {
		config := b.config
		config.Storage, config.Replicas = storage, replicas
		if config.MaxBytes == 0 && tier.Limits.MaxBytesRequired {
			config.MaxBytes = requiredBytes
		}
		if total >= 0 { // Half is left, so that whichever bucket comes second has room too.
			config.MaxBytes = min(config.MaxBytes, max(leastBytes, (total/copies-int64(taken))/2))
		}
		if each > 0 {
			config.MaxBytes = min(config.MaxBytes, each)
		}
		return config
	}
	memory := fit(jetstream.MemoryStorage, tier.Limits.MaxMemory, tier.ReservedMemory, tier.Limits.MemoryMaxStreamBytes)
	files := fit(jetstream.FileStorage, tier.Limits.MaxStore, tier.ReservedStore, tier.Limits.StoreMaxStreamBytes)
	if files.MaxBytes > memory.MaxBytes {
		return []jetstream.KeyValueConfig{files, memory}
	}
	return []jetstream.KeyValueConfig{memory, files}
}

// keepReplicated adds the replicas that a bucket lacks because it was made while its NATS cluster was still starting.
func (b *bucket) keepReplicated(ctx context.Context) {
	for waiting.Sleep(ctx, 30*time.Second) {
		if b.nc.ConnectedClusterName() == "" {
			continue
		}
		if err := b.replicate(ctx); err != nil {
			b.log.Debug("cannot replicate a bucket", "bucket", b.config.Bucket, "cause", err)
		}
	}
}

func (b *bucket) replicate(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, bucketTimeout)
	defer cancel()
	js, err := jetstream.New(b.nc)
	if err != nil {
		return err
	}
	stream, err := js.Stream(ctx, "KV_"+b.config.Bucket)
	if err != nil {
		return err
	}
	if config := stream.CachedInfo().Config; config.Replicas < bucketReplicas {
		config.Replicas = bucketReplicas
		_, err = js.UpdateStream(ctx, config)
	}
	return err
}

// use makes one request of the bucket.
func (b *bucket) use(ctx context.Context, request func(context.Context, jetstream.KeyValue) error) error {
	kv, err := b.open(ctx)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, natsTimeout)
	defer cancel()
	err = request(ctx, kv)
	if errors.Is(err, jetstream.ErrNoStreamResponse) || errors.Is(err, nats.ErrNoResponders) ||
		errors.Is(err, nats.ErrStreamNotFound) || errors.Is(err, context.DeadlineExceeded) {
		b.handle.Store(nil)
	}
	return err
}

// swap writes a key if its revision is still old, which is 0 for an absent key, and returns its new revision.
func (b *bucket) swap(ctx context.Context, key string, value []byte, old uint64) (revision uint64, err error) {
	err = b.use(ctx, func(ctx context.Context, kv jetstream.KeyValue) error {
		revision, err = kv.Update(ctx, key, value, old)
		return err
	})
	return revision, err
}

// latest reads a key from the bucket's leading server, where a plain get may be answered by a replica that lags.
// An absent key has revision 0.
func (b *bucket) latest(ctx context.Context, key string) (value []byte, revision uint64, err error) {
	err = b.use(ctx, func(ctx context.Context, _ jetstream.KeyValue) error {
		js, err := b.nc.JetStream()
		if err != nil {
			return err
		}
		msg, err := js.GetLastMsg("KV_"+b.config.Bucket, b.subject(key), nats.Context(ctx))
		if err == nil {
			value, revision = msg.Data, msg.Sequence
		} else if errors.Is(err, nats.ErrMsgNotFound) {
			return nil
		}
		return err
	})
	return value, revision, err
}
