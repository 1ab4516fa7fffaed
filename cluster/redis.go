package cluster

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/table"
	"github.com/worldmesh/worldmesh/shard"
)

const (
	// redisPieceSize is the most of a record that one call carries. A larger record is uploaded, then committed.
	redisPieceSize = 2 << 20
	// redisPageSize is about the most of a log that one call reads.
	redisPageSize = 4 << 20
)

// redisStorage keeps the contract in Redis.
type redisStorage struct {
	masters      *redisMasters
	clustered    bool // it is a Redis Cluster
	prefix       string
	waitReplicas int
	log          *slog.Logger

	vetted   sync.Map // the run ids of the servers whose settings have been read
	lists    storageBatcher[*[]Info]
	halted   atomic.Pointer[string] // the reason
	enrolled atomic.Uint64          // the most changes to the list of regions that an acknowledged write has found
	pass     storagePass
	stop     func()
}

// rootKey names one of the keys that belong to no region. They share a slot.
func (s *redisStorage) rootKey(name string) string { return s.prefix + ":{root}:" + name }

// regionPrefix begins a region's keys. Escaping keeps braces, colons and wildcards in a world's name out of them.
func (s *redisStorage) regionPrefix(key region.Key) string {
	return s.prefix + ":{" + url.QueryEscape(key.World) + "/" + key.ID.String() + "}:"
}

// regionKeys returns the KEYS of a script that begins with [redisRegionLua].
func (s *redisStorage) regionKeys(key region.Key) []string {
	prefix := s.regionPrefix(key)
	keys := []string{
		prefix + "head", prefix + "log", prefix + "meta", prefix + "upload", prefix + "vacancy", s.rootKey("store"),
	}
	if s.clustered {
		return keys[:5]
	}
	return keys
}

// redisRegionReply is the reply of a script that begins with [redisRegionLua].
type redisRegionReply struct {
	generation uint64
	head       storedHead
	rest       redisReply
}

func (s *redisStorage) runOnRegion(ctx context.Context, key region.Key, call redisCall) (redisRegionReply, error) {
	if call.keys == nil {
		call.keys = s.regionKeys(key)
	}
	var timeline []byte
	if call.writes {
		timeline = binary.BigEndian.AppendUint64(nil, s.timeline())
	}
	call.args = append(call.args, timeline)
	reply, err := s.run(ctx, call)
	if err != nil {
		return redisRegionReply{}, err
	}
	head, err := decodeStoredHead(key, []byte(reply[1]))
	if !head.exists() {
		head.timeline = s.timeline()
	}
	return redisRegionReply{reply.number(0), head, reply[2:]}, err
}

// enrol lists a region, which must come before its first write. It returns the generation in which it did, and the head
// from which the region starts if it has none. For a Create, which gives its first commit, it lists nothing in a world
// where a region has retired.
func (s *redisStorage) enrol(ctx context.Context, key region.Key, first *shard.Commit) (uint64, storedHead, error) {
	if err := errors.Join(checkStorageName(key.World), s.Halted()); err != nil {
		return 0, storedHead{}, err
	}
	known, stamp := s.enrolled.Load(), uint64(0)
	if first != nil {
		stamp = first.Stamp
	}
	reply, err := s.runOnList(ctx, redisEnrolScript, key, s.freshGeneration(), first != nil, stamp)
	if err != nil {
		return 0, storedHead{}, err
	}
	s.weighListing(known, reply.number(1))
	s.noteEnrolled(reply.number(2))
	return reply.number(0), retirement{reply.number(3), reply.number(4)}.successor(s.timeline()), s.Halted()
}

var errRedisChanged = errors.New("the region or its generation changed during the call")

func (s *redisStorage) Create(ctx context.Context, first *shard.Commit) error {
	c := asFirstCommit(*first)
	c.Snapshot = true // so that the whole head is written
	key := c.Fence.Region
	if err := errors.Join(checkStorageName(key.World), s.Halted()); err != nil {
		return err
	}
	found, err := s.runOnRegion(ctx, key, redisCall{
		script: redisVacancyScript, args: []any{randomToken()}, writes: true,
	})
	if err != nil || found.head.exists() {
		return err
	}
	generation, successor, err := s.enrol(ctx, key, c)
	if err != nil || successor.incarnation > 0 {
		return err
	}
	c.Fence.Generation = generation
	found, err = s.commit(ctx, c, []byte(found.rest[0]))
	if err == nil && (found.generation != generation || !found.head.exists() && len(found.rest) == 0) {
		return errRedisChanged
	}
	return err
}

func (s *redisStorage) Take(ctx context.Context, key region.Key, owner, evict string) (Stored, error) {
	token := randomToken()
	taken, err := s.takeHead(ctx, key, token, owner, evict)
	if err != nil {
		return Stored{}, err
	}
	info := taken.head.info(key, taken.generation)
	switch {
	case taken.head.token != token:
		return Stored{Info: info}, ErrOwned
	case taken.head.seq == 0:
		return Stored{Info: info}, nil
	}
	stored, err := s.Read(ctx, key)
	if err == nil && stored.Info != info {
		return Stored{}, errRedisChanged
	}
	return stored, err
}

// takeHead takes a region's head unless another owner has it, and returns it. It goes round again if there is none
// yet, or a retired one is in the way.
func (s *redisStorage) takeHead(
	ctx context.Context, key region.Key, token uint64, owner, evict string,
) (redisRegionReply, error) {
	for vacancy := ""; ; {
		generation, successor, err := s.enrol(ctx, key, nil)
		if err != nil {
			return redisRegionReply{}, err
		}
		found, err := s.runOnRegion(ctx, key, redisCall{script: redisTakeScript, writes: true, args: []any{
			generation, binary.BigEndian.AppendUint64(nil, token), owner, evict,
			vacancy, randomToken(), successor.encode(),
		}})
		switch {
		case err != nil:
		case found.generation != generation:
			err = errRedisChanged
		case found.head.state == shard.Retired:
			err = s.retire(ctx, key, generation, found.head)
		case !found.head.exists():
			vacancy = found.rest[0]
		default:
			return found, nil
		}
		if err != nil {
			return redisRegionReply{}, err
		}
	}
}

func (s *redisStorage) Commit(ctx context.Context, c *shard.Commit) error {
	if err := errors.Join(checkStoredCommit(c), s.Halted()); err != nil {
		return err
	}
	expected := storedHead{epoch: c.Fence.Epoch, token: c.Fence.Token, seq: c.Seq - 1}
	found, err := s.commit(ctx, c, expected.encode()[:24])
	if err != nil {
		return err
	}
	verdict := s.judge(ctx, found, c.Fence, c.Seq-1)
	switch key, written := c.Fence.Region, len(found.rest) > 0; {
	case c.State != shard.Retired:
	case written:
		err = s.retire(ctx, key, found.generation, found.head.after(c))
	case found.head.state == shard.Retired: // This case and the next are repeats, which finish what was cut short.
		err = s.retire(ctx, key, found.generation, found.head)
	case !found.head.exists() && errors.Is(verdict, ErrFenced):
		err = s.erase(ctx, key, c.Fence.Generation, c.Fence.Incarnation)
	}
	return cmp.Or(err, verdict)
}

// commit writes c if the head begins with expected, or if there is none and expected is its vacancy. It returns the
// head that it found, and something more if it wrote. It sends copies of c's bytes, since a call can outlive a caller
// who gave up.
func (s *redisStorage) commit(ctx context.Context, c *shard.Commit, expected []byte) (redisRegionReply, error) {
	keys, pieces := s.regionKeys(c.Fence.Region), cutIntoPieces(c.Record, redisPieceSize)
	uploads, last := pieces[:len(pieces)-1], pieces[len(pieces)-1]
	if len(uploads) > 0 {
		keys[3] += ":" + strconv.FormatUint(randomToken(), 10)
		defer s.discardUpload(ctx, keys[3])
	}
	for _, piece := range uploads {
		call := redisCall{script: redisUploadScript, keys: keys[3:4], args: []any{piece}, bytes: len(piece)}
		if _, err := s.run(ctx, call); err != nil {
			return redisRegionReply{}, err
		}
	}
	head := storedHead{timeline: s.timeline()}.after(c).encode()
	args := []any{c.Fence.Generation, expected, head, s.waitReplicas > 0, len(uploads), last, c.Snapshot}
	args, metaBytes := appendRedisMeta(args, c.Meta)
	return s.runOnRegion(ctx, c.Fence.Region, redisCall{
		script: redisCommitScript, keys: keys, args: args, bytes: len(c.Record) + metaBytes, writes: true,
	})
}

// discardUpload frees an upload that no commit used. If it fails, the upload expires.
func (s *redisStorage) discardUpload(ctx context.Context, key string) {
	ctx, cancel := context.WithTimeout(ctx, redisTimeout/10)
	defer cancel()
	if master, err := s.masters.of(key); err == nil {
		master.Unlink(ctx, key)
	}
}

// appendRedisMeta appends the number of removals, the removals, and the pairs to set. An entity's last change wins.
func appendRedisMeta(args []any, changes []shard.MetaChange) (_ []any, bytes int) {
	latest := make(map[ecs.Ref][]byte, len(changes))
	for _, change := range changes {
		latest[change.Ref] = change.JSON
	}
	var removals, pairs []any
	for ref, json := range latest {
		if json == nil {
			removals = append(removals, ref.String())
		} else {
			pairs = append(pairs, ref.String(), string(json))
		}
		bytes += 64 + len(json)
	}
	return append(append(append(args, len(removals)), removals...), pairs...), bytes
}

func (s *redisStorage) Check(ctx context.Context, fence shard.Fence, seq uint64) error {
	if err := s.Halted(); err != nil {
		return err
	}
	found, err := s.runOnRegion(ctx, fence.Region, redisCall{script: redisHeadScript})
	if err == nil && s.waitReplicas > 0 && errors.Is(found.head.admit(found.generation, fence, seq), ErrWentBack) {
		// A master that has been replaced lacks later writes too, but no replica would vouch for it.
		found, err = s.runOnRegion(ctx, fence.Region, redisCall{script: redisCoveredHeadScript, writes: true})
	}
	if err != nil {
		return err
	}
	return s.judge(ctx, found, fence, seq)
}

// Read takes a long log in pages. The reading starts again if a snapshot replaces the log, or if a failover drops
// its end.
func (s *redisStorage) Read(ctx context.Context, key region.Key) (Stored, error) {
	var pieces []string
	var previous redisRegionReply
	for {
		page, err := s.runOnRegion(ctx, key, redisCall{
			script: redisPageScript, args: []any{len(pieces), redisPageSize}, bytes: redisBulkBytes,
		})
		if err != nil {
			return Stored{}, err
		}
		if len(pieces) > 0 && (page.generation != previous.generation || page.head.folded != previous.head.folded ||
			page.head.token != previous.head.token || page.head.seq < previous.head.seq) {
			pieces = nil
			continue
		}
		pieces, previous = append(pieces, page.rest[1:]...), page
		if uint64(len(pieces)) >= page.rest.number(0) {
			records, err := joinPieces(key, page.head, pieces)
			return Stored{Info: page.head.info(key, page.generation), Records: records}, err
		}
	}
}

func (s *redisStorage) Meta(ctx context.Context, key region.Key) (map[ecs.Ref][]byte, error) {
	name, meta := s.regionPrefix(key)+"meta", map[ecs.Ref][]byte{}
	for cursor := "0"; ; {
		reply, err := s.run(ctx, redisCall{
			script: redisMetaScript, keys: []string{name}, args: []any{cursor}, bytes: redisBulkBytes,
		})
		if err != nil {
			return nil, err
		}
		for i := 0; i+1 < len(reply); i += 2 {
			ref, err := ecs.ParseRef(reply[i])
			if err != nil {
				return nil, fmt.Errorf("%w: %s: %w", ErrDamaged, name, err)
			}
			meta[ref] = []byte(reply[i+1])
		}
		if cursor = reply[len(reply)-1]; cursor == "0" {
			return meta, nil
		}
	}
}

func (s *redisStorage) Get(ctx context.Context, name string) ([]byte, error) {
	table.Offer(name, s)
	reply, err := s.run(ctx, redisCall{script: redisGetScript, keys: []string{s.rootKey("records")}, args: []any{name}})
	if err != nil || len(reply) == 0 {
		return nil, err
	}
	return []byte(reply[0]), nil
}

func (s *redisStorage) Names(ctx context.Context) ([]string, error) {
	reply, err := s.run(ctx, redisCall{script: redisNamesScript, keys: []string{s.rootKey("records")}})
	return slices.Sorted(slices.Values(reply)), err
}

func (s *redisStorage) Swap(ctx context.Context, name string, old, next []byte) (bool, error) {
	if err := errors.Join(checkStorageName(name), s.Halted()); err != nil {
		return false, err
	}
	optional := func(value []byte) string {
		if value == nil {
			return ""
		}
		return "=" + string(value)
	}
	reply, err := s.runOnRoot(ctx, redisCall{
		script: redisSwapScript, keys: s.rootKeys("store", "records"), args: []any{name, optional(old), optional(next)},
		bytes: len(old) + len(next),
	})
	return len(reply) > 0, err
}

func (s *redisStorage) LeaseIDs(ctx context.Context, n uint64) (uint64, error) {
	if err := errors.Join(checkLease(0, n), s.Halted()); err != nil {
		return 0, err
	}
	reply, err := s.run(ctx, redisCall{
		script: redisLeaseScript, keys: []string{s.rootKey("store")}, args: []any{s.freshGeneration(), n}, writes: true,
	})
	if err != nil {
		return 0, err
	}
	if err := checkLease(reply.number(0), n); err != nil {
		return 0, err
	}
	return reply.number(0) + 1, nil
}

func (s *redisStorage) Close() error {
	s.stop()
	s.masters.close()
	return nil
}
