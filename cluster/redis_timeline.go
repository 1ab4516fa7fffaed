package cluster

import (
	"context"

	"github.com/redis/go-redis/v9"

	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/timeline"
)

// The root hash has the timeline and, during a rewind, its intention. Every script that writes beside the root checks
// both. A region's script cannot, on a Redis Cluster, so it checks the timeline in the head instead: a rewind visits
// every head that is enrolled, and no other can be made without the root.

// redisPassLua begins the scripts of [redisStorage.runOnRoot], and takes the argument that that adds.
const redisPassLua = `
do
	local stage = redis.call('HMGET', KEYS[1], 'timeline', 'rewind')
	if (stage[1] or '0') .. (stage[2] and '!' or '') ~= table.remove(ARGV) then return {err = 'REWOUND since opened'} end
end
`

// redisEarlierLua begins the scripts that act on a region of a timeline before ARGV[1], even one that is damaged. Their
// KEYS are those of [redisRegionLua].
const redisEarlierLua = `
local head = redis.pcall('GET', KEYS[1])
if type(head) ~= 'string' or #head < 41 or head:byte(25) < 1 or head:byte(25) > 4 then head = '' end
if head ~= '' and head:byte(42) ~= 255 then
	head = head:sub(1, 41) .. '\255' .. string.rep('\0', 24) .. head:sub(42)
end
if #head >= 66 and struct.unpack('>I8', head, 59) >= tonumber(ARGV[1]) then return {} end
`

var (
	// KEYS: the root hash. Reply: the timeline, the intention, the generation.
	redisTimelineScript = redis.NewScript(`
local stored = redis.call('HMGET', KEYS[1], 'timeline', 'rewind', 'generation')
return {stored[1] or '', stored[2] or '', stored[3] or ''}`)

	// ARGV: the intention.
	redisIntendScript = redis.NewScript(redisPassLua + `redis.call('HSET', KEYS[1], 'rewind', ARGV[1]) return {}`)

	// ARGV: the new timeline.
	redisClaimScript = redis.NewScript(redisPassLua + redisChangesLua + `
redis.call('HDEL', KEYS[1], 'timeline') -- This gets it past a lack of memory, which the rewind may well cure.
redis.call('HSET', KEYS[1], 'timeline', ARGV[1])
raise(ARGV[1])
return {}`)

	// The head is given a timeline just below the new one, which no handle has.
	redisFenceScript = redis.NewScript(redisEarlierLua + `
redis.call('DEL', KEYS[5])
if #head >= 66 then redis.call('SET', KEYS[1], head:sub(1, 58) .. struct.pack('>I8', ARGV[1] - 1) .. head:sub(67)) end
return {}`)

	redisEraseAllScript = redis.NewScript(redisEarlierLua + `
redis.call('UNLINK', KEYS[1], KEYS[2], KEYS[3], KEYS[5])
return {}`)

	// KEYS: the root hash, the set of regions, and the other keys to delete. ARGV: the timeline.
	redisClearScript = redis.NewScript(redisPassLua + `
if redis.call('HGET', KEYS[1], 'cleared') == ARGV[1] then return {} end
local listed = redis.call('SCARD', KEYS[2])
redis.call('UNLINK', unpack(KEYS, 2))
redis.call('HINCRBY', KEYS[1], 'changes', listed + 1)
redis.call('HSET', KEYS[1], 'cleared', ARGV[1])
return {}`)

	// ARGV: the generation. Reply: not empty if it is open now.
	redisOpenScript = redis.NewScript(redisPassLua + `
if redis.call('HGET', KEYS[1], 'generation') ~= ARGV[1] then return {} end
redis.call('HDEL', KEYS[1], 'rewind', 'cleared')
return {'open'}`)
)

// timeline returns the handle's.
func (s *redisStorage) timeline() uint64 { return s.pass.get().timeline }

// runOnRoot runs a script that writes, and begins with [redisPassLua]. Its KEYS begin with the root hash.
func (s *redisStorage) runOnRoot(ctx context.Context, call redisCall) (redisReply, error) {
	return s.runAtStage(ctx, s.pass.get(), call)
}

func (s *redisStorage) runAtStage(ctx context.Context, stage storageStage, call redisCall) (redisReply, error) {
	if call.keys == nil {
		call.keys = s.rootKeys("store")
	}
	call.args, call.writes = append(call.args, stage.String()), true
	return s.run(ctx, call)
}

func (s *redisStorage) rootKeys(names ...string) []string {
	keys := make([]string, len(names))
	for i, name := range names {
		keys[i] = s.rootKey(name)
	}
	return keys
}

func (s *redisStorage) Timeline(ctx context.Context) (timeline.Status, error) {
	reply, err := s.run(ctx, redisCall{script: redisTimelineScript, keys: s.rootKeys("store")})
	if err != nil {
		return timeline.Status{}, err
	}
	status := timeline.Status{Timeline: reply.number(0), Generation: reply.number(2)}
	if reply[1] != "" {
		status.Intention = []byte(reply[1])
	}
	status.Writable = s.pass.get() == storageStage{status.Timeline, status.Intention != nil}
	return status, nil
}

func (s *redisStorage) Intend(ctx context.Context, intention []byte) error {
	if err := s.Halted(); err != nil {
		return err
	}
	_, err := s.runOnRoot(ctx, redisCall{script: redisIntendScript, args: []any{string(intention)}})
	return err
}

func (s *redisStorage) Claim(ctx context.Context, from, to uint64) error {
	err := checkClaim(from, to)
	if err == nil {
		_, err = s.runAtStage(ctx, storageStage{from, true}, redisCall{script: redisClaimScript, args: []any{to}})
	}
	if err == nil {
		s.pass.set(storageStage{to, true})
	}
	return err
}

func (s *redisStorage) Enrolled(context.Context) ([]region.Key, error) { return s.readRegionKeys() }

func (s *redisStorage) Fence(ctx context.Context, key region.Key) error {
	return s.runOnEarlier(ctx, redisFenceScript, key)
}

func (s *redisStorage) Erase(ctx context.Context, key region.Key) error {
	return s.runOnEarlier(ctx, redisEraseAllScript, key)
}

func (s *redisStorage) runOnEarlier(ctx context.Context, script *redis.Script, key region.Key) error {
	_, err := s.run(ctx, redisCall{script: script, keys: s.regionKeys(key), args: []any{s.timeline()}, writes: true})
	return err
}

func (s *redisStorage) Clear(ctx context.Context) error {
	keys := s.rootKeys("store", "regions", "incarnations", "retiring", "retired", "table", "values")
	_, err := s.runOnRoot(ctx, redisCall{script: redisClearScript, keys: keys, args: []any{s.timeline()}})
	return err
}

func (s *redisStorage) Open(ctx context.Context, generation uint64) error {
	reply, err := s.runOnRoot(ctx, redisCall{script: redisOpenScript, args: []any{generation}})
	if err == nil && len(reply) == 0 {
		return ErrWentBack
	}
	return err
}
