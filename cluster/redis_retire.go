package cluster

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/redis/go-redis/v9"

	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/shard"
)

// On a Redis Cluster a region's head and the list of regions are in different shards, so no script can change both.
// A region therefore leaves in four steps. Anyone may repeat any of them, at any later time.
//
//  1. Its last commit, behind its fence, deletes its log and leaves a retired head.
//  2. The root records the retirement. From then on a missing head does not mean that storage went back.
//  3. The head is deleted.
//  4. The name leaves the list, unless the region has been enrolled again since step 2.
//
// A region enters in three: the caller finds no head and notes the vacancy, enrols the region, and writes the head if
// that same vacancy still lasts. So however late the write comes, no region has lived and retired under the key since
// the enrolment. The new head is listed, and its numbers are above those of all before it.

// redisListLua begins the scripts of [redisStorage.runOnList]. Their ARGV begin with a region, its world's lineage, and
// whether to write even if nothing changes.
var redisListLua = redisPassLua + redisRootLua + redisChangesLua + `
local regions, incarnations, retiring, retired = KEYS[2], KEYS[3], KEYS[4], KEYS[5]
local name, world = ARGV[1], ARGV[2]
local epoch, stamp = string.match(redis.call('HGET', retired, world) or '0 0', '(%d+) (%d+)')
local listed, leaving = redis.call('SISMEMBER', regions, name) == 1, redis.call('HGET', retiring, name)
-- This is the incarnation that the region has, or would be given.
local incarnation = listed and not leaving and (redis.call('HGET', incarnations, name) or '0') or stamp
if ARGV[3] == '1' then cover() end
`

var (
	// ARGV: 4 fresh; 5 whether it is for a Create; 6 the stamp of that.
	// Reply: the generation, the number of changes before and after, and the epoch and incarnation to start from.
	redisEnrolScript = redis.NewScript(redisListLua + `
-- Renewing is dear, and a Create starts no fence: it needs only that there is a generation.
local generation = ARGV[5] == '1' and redis.call('HGET', root, 'generation') or renew(ARGV[4])
local before = changes()
if ARGV[5] == '1' and world == '~' then -- one caller fills a made world, before it runs
	incarnation = '0'
elseif ARGV[5] == '1' and stamp ~= '0' then
	return {generation, before, before, epoch, stamp}
end
redis.call('SADD', regions, name)
raise(ARGV[6])
if incarnation ~= '0' then redis.call('HSET', incarnations, name, incarnation) end
if redis.call('HDEL', retiring, name) == 1 then redis.call('HINCRBY', root, 'changes', 1) end
return {generation, before, changes(), epoch, incarnation}`)

	redisIncarnationScript = redis.NewScript(redisListLua + `return {incarnation}`)

	// ARGV: 4 the generation; 5 the incarnation that retires; 6 its epoch; 7 its stamp.
	redisRecordScript = redis.NewScript(redisListLua + `
if redis.call('HGET', root, 'generation') ~= ARGV[4] then return {} end
redis.call('HSET', retired, world, string.format('%.0f %.0f', math.max(epoch, ARGV[6]), math.max(stamp, ARGV[7])))
raise(ARGV[7])
if listed and not leaving and incarnation == ARGV[5] then
	redis.call('HSET', retiring, name, incarnation)
	redis.call('HINCRBY', root, 'changes', 1)
end
return {}`)

	// ARGV: the generation, the incarnation as a head has it. Reply: the generation, the head as it was found.
	redisEraseScript = redis.NewScript(redisRegionLua + `
if generation == ARGV[1] and retired and head:sub(51, 58) == ARGV[2] then redis.call('DEL', KEYS[1]) else cover() end
return {generation, head}`)

	// ARGV: 4 the generation; 5 the incarnation.
	redisUnlistScript = redis.NewScript(redisListLua + `
if redis.call('HGET', root, 'generation') ~= ARGV[4] or leaving ~= ARGV[5] then return {} end
redis.call('SREM', regions, name)
redis.call('HDEL', incarnations, name)
redis.call('HDEL', retiring, name)
redis.call('HINCRBY', root, 'changes', 2)
return {}`)

	// KEYS: the hash of those retiring. Reply: pairs of region and incarnation.
	redisRetiringScript = redis.NewScript(`return redis.call('HGETALL', KEYS[1])`)
)

// runOnList runs a script that begins with [redisListLua].
func (s *redisStorage) runOnList(
	ctx context.Context, script *redis.Script, key region.Key, args ...any,
) (redisReply, error) {
	keys := s.rootKeys("store", "regions", "incarnations", "retiring", "retired")
	args = append([]any{key.String(), region.Lineage(key.World), s.waitReplicas > 0}, args...)
	return s.runOnRoot(ctx, redisCall{script: script, keys: keys, args: args})
}

// retire takes a region whose head is retired through steps 2 to 4.
func (s *redisStorage) retire(ctx context.Context, key region.Key, generation uint64, last storedHead) error {
	r := retirement{}.add(last)
	if _, err := s.runOnList(ctx, redisRecordScript, key, generation, last.incarnation, r.epoch, r.stamp); err != nil {
		return err
	}
	return s.erase(ctx, key, generation, last.incarnation)
}

// erase takes a region whose retirement is recorded through steps 3 and 4.
func (s *redisStorage) erase(ctx context.Context, key region.Key, generation, incarnation uint64) error {
	found, err := s.runOnRegion(ctx, key, redisCall{
		script: redisEraseScript, args: []any{generation, binary.BigEndian.AppendUint64(nil, incarnation)},
		writes: true,
	})
	if err != nil || found.generation != generation {
		return err
	}
	if h := found.head; h.exists() && h.state != shard.Retired && h.incarnation == incarnation {
		return s.actOn(ctx, fmt.Errorf("%w: region %q had retired, and is stored again", ErrWentBack, key), generation)
	}
	_, err = s.runOnList(ctx, redisUnlistScript, key, generation, incarnation)
	return err
}

// finishRetirements erases the regions that a crash left after step 2. It leaves to the next start any that it cannot:
// they hold nothing.
func (s *redisStorage) finishRetirements(ctx context.Context, generation uint64) {
	pairs, err := s.run(ctx, redisCall{script: redisRetiringScript, keys: []string{s.rootKey("retiring")}})
	for i := 0; i+1 < len(pairs) && err == nil; i += 2 {
		if key, bad := region.ParseKey(pairs[i]); bad == nil {
			err = s.erase(ctx, key, generation, pairs.number(i+1))
		}
	}
}

// judge returns the verdict on a fence, given the head that a call found. If there was none, the root knows whether
// the region has retired or been lost.
func (s *redisStorage) judge(ctx context.Context, found redisRegionReply, fence shard.Fence, seq uint64) error {
	verdict := found.head.admit(found.generation, fence, seq)
	if errors.Is(verdict, ErrWentBack) && !found.head.exists() {
		reply, err := s.runOnList(ctx, redisIncarnationScript, fence.Region)
		if err != nil {
			return err
		}
		verdict = storedHead{incarnation: reply.number(0), timeline: s.timeline()}.admit(found.generation, fence, seq)
	}
	return s.actOn(ctx, verdict, found.generation)
}
