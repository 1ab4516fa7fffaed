package cluster

import (
	"context"
	"log/slog"
	"strconv"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/base/waiting"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

const (
	directoryTTL = 10 * time.Minute
	// directoryBytes bounds keys and values. With its indexes, NATS takes several times as much memory.
	directoryBytes = 32 << 20
	// directoryQueue is the most entities with a note waiting. Notes for others are dropped.
	directoryQueue = 1 << 16
	// directoryBatch is the most entities written before waiting for NATS to catch up.
	directoryBatch = 512
	// directoryDelay is how long notes gather, so that an entity that moves often is written once.
	directoryDelay = 50 * time.Millisecond
	lookupTimeout  = 250 * time.Millisecond
)

// Directory is a cluster's hint of where entities are. An answer may be missing or out of date, and NATS may lose all
// of it, so a caller checks with the region named and has another way to ask. It is safe for concurrent use.
type Directory struct {
	bucket  *bucket
	noted   chan struct{}
	stop    context.CancelFunc
	running sync.WaitGroup

	mu      sync.Mutex
	pending map[ecs.Ref]sighting
}

// sighting is a note that waits to be written. The zero region means that the entity is gone.
type sighting struct {
	networkID uint64
	region    region.Key
}

// OpenDirectory returns a cluster's directory without waiting for NATS.
func OpenDirectory(nc *nats.Conn, cluster string, log *slog.Logger) *Directory {
	ctx, stop := context.WithCancel(context.Background())
	d := &Directory{
		bucket: &bucket{nc: nc, log: loggerOrDiscard(log), config: jetstream.KeyValueConfig{
			Bucket: bucketName(cluster, "directory"), TTL: directoryTTL, MaxBytes: directoryBytes,
		}},
		noted: make(chan struct{}, 1), stop: stop, pending: map[ecs.Ref]sighting{},
	}
	d.running.Go(func() { d.keepWriting(ctx) })
	d.running.Go(func() { d.bucket.keepReplicated(ctx) })
	return d
}

// Close drops the notes that still wait. It leaves the connection open.
func (d *Directory) Close() {
	d.stop()
	d.running.Wait()
}

// Note records that an entity is in a region. It never waits for NATS.
func (d *Directory) Note(id wire.Identity, key region.Key) {
	d.mu.Lock()
	if _, waiting := d.pending[id.Ref]; waiting || len(d.pending) < directoryQueue {
		d.pending[id.Ref] = sighting{id.NetworkID, key}
	}
	d.mu.Unlock()
	waiting.Nudge(d.noted)
}

// Forget records that an entity is gone. It never waits for NATS.
func (d *Directory) Forget(id wire.Identity) { d.Note(id, region.Key{}) }

// Region returns where an entity was last noted. It gives up after a quarter of a second.
func (d *Directory) Region(ctx context.Context, ref ecs.Ref) (region.Key, bool) {
	d.mu.Lock()
	s, waiting := d.pending[ref]
	d.mu.Unlock()
	if waiting {
		return s.region, s.region != region.Key{}
	}
	key, err := region.ParseKey(d.get(ctx, refKey(ref)))
	return key, err == nil
}

// Ref returns the entity that was noted with a network id. It gives up after a quarter of a second.
func (d *Directory) Ref(ctx context.Context, networkID uint64) (ecs.Ref, bool) {
	ref, err := ecs.ParseRef(d.get(ctx, networkIDKey(networkID)))
	return ref, err == nil
}

func refKey(ref ecs.Ref) string     { return "uuid." + ref.String() }
func networkIDKey(id uint64) string { return "id." + strconv.FormatUint(id, 10) }

// get returns a key's value, or nothing for whatever reason.
func (d *Directory) get(ctx context.Context, key string) (value string) {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	_ = d.bucket.use(ctx, func(ctx context.Context, kv jetstream.KeyValue) error {
		entry, err := kv.Get(ctx, key)
		if err == nil {
			value = string(entry.Value())
		}
		return err
	})
	return value
}

func (d *Directory) keepWriting(ctx context.Context) {
	_, _ = d.bucket.open(ctx) // so that the first lookup need not
	var refused sync.Once
	for {
		select {
		case <-ctx.Done():
			return
		case <-d.noted:
		}
		waiting.Sleep(ctx, directoryDelay)
		for batch := d.peek(); len(batch) > 0 && ctx.Err() == nil; batch = d.peek() {
			if err := d.write(ctx, batch); err != nil {
				d.bucket.log.Debug("cannot write to the directory", "cause", err)
				if refusesBucket(d.bucket.nc, err) {
					refused.Do(func() {
						d.bucket.log.Warn("NATS refuses to keep the directory, so lookups are slower", "cause", err)
					})
				}
				waiting.Sleep(ctx, natsTimeout)
				continue
			}
			if d.retire(batch); len(batch) < directoryBatch {
				break
			}
		}
	}
}

// peek copies a batch of notes. They stay in the queue, and so visible to this node, until they are written.
func (d *Directory) peek() map[ecs.Ref]sighting {
	d.mu.Lock()
	defer d.mu.Unlock()
	batch := make(map[ecs.Ref]sighting, min(len(d.pending), directoryBatch))
	for ref, s := range d.pending {
		if batch[ref] = s; len(batch) == directoryBatch {
			break
		}
	}
	return batch
}

func (d *Directory) retire(batch map[ecs.Ref]sighting) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for ref, s := range batch {
		if d.pending[ref] == s {
			delete(d.pending, ref)
		}
	}
}

// write sends a batch with no acknowledgements. One acknowledged write goes first, which shows that the bucket is there
// and has caught up with the batch before.
func (d *Directory) write(ctx context.Context, batch map[ecs.Ref]sighting) error {
	return d.bucket.use(ctx, func(ctx context.Context, kv jetstream.KeyValue) error {
		if _, err := kv.Put(ctx, "barrier", nil); err != nil {
			return err
		}
		for ref, s := range batch {
			gone := s.region == region.Key{}
			if err := d.send(refKey(ref), s.region.String(), gone); err != nil {
				return err
			}
			if s.networkID == 0 {
				continue
			}
			if err := d.send(networkIDKey(s.networkID), ref.String(), gone); err != nil {
				return err
			}
		}
		return nil
	})
}

func (d *Directory) send(key, value string, gone bool) error {
	msg := &nats.Msg{Subject: d.bucket.subject(key), Data: []byte(value)}
	if gone {
		msg.Header, msg.Data = nats.Header{"KV-Operation": {"DEL"}}, nil
	}
	return d.bucket.nc.PublishMsg(msg)
}
