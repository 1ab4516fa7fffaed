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
)

const (
	bucketReplicas = 3
	// bucketTimeout bounds making a bucket, which on a NATS cluster includes an election.
	bucketTimeout = 3 * time.Second
)

// The codes with which JetStream declines a bucket that it could hold with fewer replicas or in other storage.
const (
	codeNoPeers     jetstream.ErrorCode = 10005
	codeNoResources jetstream.ErrorCode = 10023
	codeNoMemory    jetstream.ErrorCode = 10028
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

// create makes the best bucket that NATS allows: replicated if it is a cluster, in memory if JetStream may use any.
func (b *bucket) create(ctx context.Context, js jetstream.JetStream) (kv jetstream.KeyValue, err error) {
	ctx, cancel := context.WithTimeout(ctx, bucketTimeout)
	defer cancel()
	counts := []int{1}
	if b.nc.ConnectedClusterName() != "" {
		counts = []int{bucketReplicas, 1}
	}
	config := b.config
	for _, config.Replicas = range counts {
		for _, config.Storage = range []jetstream.StorageType{jetstream.MemoryStorage, jetstream.FileStorage} {
			kv, err = js.CreateKeyValue(ctx, config)
			if err == nil && config.Replicas < counts[0] {
				b.log.Warn("too few NATS servers to replicate a bucket yet", "bucket", config.Bucket)
			}
			if !lacksResources(err) {
				return kv, err
			}
		}
	}
	return nil, err
}

func lacksResources(err error) bool {
	api, ok := errors.AsType[*jetstream.APIError](err)
	return ok && (api.ErrorCode == codeNoPeers || api.ErrorCode == codeNoResources || api.ErrorCode == codeNoMemory)
}

// keepReplicated adds the replicas that a bucket lacks because it was made while its NATS cluster was still starting.
func (b *bucket) keepReplicated(ctx context.Context) {
	for sleepFor(ctx, 30*time.Second) {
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
