package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/shard"
)

// redisHeadsPerRead is the number of heads in one round trip. Between two, Redis serves commits.
const redisHeadsPerRead = 2000

// List shares one reading among the calls that wait, so its cost to Redis does not grow with their number.
func (s *redisStorage) List(ctx context.Context) ([]Info, error) {
	infos := new([]Info)
	if err := s.lists.do(ctx, infos, 0); err != nil {
		return nil, err
	}
	return slices.Clone(*infos), nil
}

func (s *redisStorage) listBatch(results []*[]Info, _ int) error {
	root, err := s.readRoot(context.Background())
	if err != nil {
		return err
	}
	keys, err := s.readRegionKeys()
	if err != nil {
		return err
	}
	infos := make([]Info, 0, len(keys))
	for some := range slices.Chunk(keys, redisHeadsPerRead) {
		heads, err := s.readHeads(some)
		if err != nil {
			return explainRedisError(err)
		}
		for i, key := range some {
			value, _ := heads[i].(string)
			head, err := decodeStoredHead(key, []byte(value))
			if err == nil && !head.exists() {
				// Either it is enrolled and not yet created, or its head is lost. The script tells which.
				var found redisRegionReply
				found, err = s.runOnRegion(context.Background(), key, redisCall{script: redisHeadScript})
				head = found.head
			}
			if errors.Is(err, ErrDamaged) {
				head = storedHead{state: shard.Released}
			} else if err != nil {
				return err
			}
			if head.exists() {
				infos = append(infos, head.info(key, root.generation))
			}
		}
	}
	sortStoredInfos(infos)
	for _, result := range results {
		*result = infos
	}
	return nil
}

func (s *redisStorage) readRegionKeys() ([]region.Key, error) {
	const perRegion = 10 * time.Microsecond
	ctx, cancel := context.WithTimeout(context.Background(), redisTimeout+time.Duration(s.enrolled.Load())*perRegion)
	defer cancel()
	names, err := s.client.SMembers(ctx, s.rootKey("regions")).Result()
	if err != nil {
		return nil, explainRedisError(err)
	}
	keys := make([]region.Key, len(names))
	for i, name := range names {
		if keys[i], err = region.ParseKey(name); err != nil {
			return nil, fmt.Errorf("%w: %s: %w", ErrDamaged, s.rootKey("regions"), err)
		}
	}
	return keys, nil
}

// readHeads returns a string for each region that has a head, and nil for the others.
func (s *redisStorage) readHeads(keys []region.Key) ([]any, error) {
	ctx, cancel := context.WithTimeout(context.Background(), redisTimeout)
	defer cancel()
	names := make([]string, len(keys))
	for i, key := range keys {
		names[i] = s.regionPrefix(key) + "head"
	}
	if s.shards == nil {
		return s.client.MGet(ctx, names...).Result()
	}
	pipe := s.shards.Pipeline()
	gets := make([]*redis.StringCmd, len(names))
	for i, name := range names {
		gets[i] = pipe.Get(ctx, name)
	}
	if _, err := pipe.Exec(ctx); err != nil && !errors.As(err, new(redis.Error)) {
		return nil, err
	}
	heads := make([]any, len(names))
	for i, get := range gets {
		if err := get.Err(); err == nil {
			heads[i] = get.Val()
		} else if !errors.Is(err, redis.Nil) && !redis.HasErrorPrefix(err, "WRONGTYPE") {
			return nil, err
		}
	}
	return heads, nil
}
