package cluster

import (
	"context"

	"github.com/redis/go-redis/v9"

	"github.com/worldmesh/worldmesh/internal/table"
)

// The [table.Table] is a sorted set of its keys, all with one score so that they sort as text, and a hash of the values
// that are not empty. Both share the root's slot, so one script can read or write any rows at once.
//
// The KEYS of its scripts are the root hash, the set of regions, and those two. Each reply begins with the number of
// changes.
var (
	// ARGV, for each range: from, to, the limit or -1, and whether to read only firsts.
	// Reply: the count, the generation, the stamp, and for each range its number of rows and their keys and values.
	redisScanScript = redis.NewScript(redisChangesLua + `
local root = redis.call('HMGET', KEYS[1], 'generation', 'stamp')
local reply = {changes(), root[1] or '', root[2] or ''}
for i = 1, #ARGV, 4 do
	local from, to, limit, keys = '[' .. ARGV[i], '(' .. ARGV[i + 1], tonumber(ARGV[i + 2]), {}
	if ARGV[i + 3] == '0' then
		keys = redis.call('ZRANGE', KEYS[3], from, to, 'BYLEX', 'LIMIT', 0, limit)
	else
		while #keys ~= limit do
			local key = redis.call('ZRANGE', KEYS[3], from, to, 'BYLEX', 'LIMIT', 0, 1)[1]
			if not key then break end
			keys[#keys + 1], from = key, '[' .. key:sub(1, key:find('/', 1, true) - 1) .. '0' -- '0' follows '/'
		end
	end
	reply[#reply + 1] = tostring(#keys)
	for first = 1, #keys, 1000 do -- unpack takes only a few thousand values
		local values = redis.call('HMGET', KEYS[4], unpack(keys, first, math.min(first + 999, #keys)))
		for j, value in ipairs(values) do
			reply[#reply + 1] = keys[first + j - 1]
			reply[#reply + 1] = value or ''
		end
	end
end
return reply`)

	// ARGV: the generation, the numbers of conditions and of deletions, and then the conditions' keys and values, the
	// keys to delete, the keys and values to put, and the stamp.
	// Reply: the count before, and after if the conditions held.
	redisChangeScript = redis.NewScript(redisPassLua + redisChangesLua + `
local stamp = table.remove(ARGV)
local before, deletions = changes(), 4 + 2 * ARGV[2]
local puts = deletions + ARGV[3]
redis.call('ZCARD', KEYS[3]) -- these fail now, not halfway, if a key is of another type
redis.call('HLEN', KEYS[4])
if (redis.call('HGET', KEYS[1], 'generation') or '0') ~= ARGV[1] then return {before} end
for i = 4, deletions - 1, 2 do
	if (redis.call('HGET', KEYS[4], ARGV[i]) or '') ~= ARGV[i + 1] then return {before} end
end
redis.call('HINCRBY', KEYS[1], 'changes', 1)
raise(stamp)
for first = deletions, puts - 1, 1000 do -- unpack takes only a few thousand values
	local last = math.min(first + 999, puts - 1)
	redis.call('ZREM', KEYS[3], unpack(ARGV, first, last))
	redis.call('HDEL', KEYS[4], unpack(ARGV, first, last))
end
for first = puts, #ARGV, 1000 do
	local last, members = math.min(first + 999, #ARGV), {}
	for i = first, last, 2 do members[i - first + 1], members[i - first + 2] = '0', ARGV[i] end
	local replaces = redis.call('ZADD', KEYS[3], unpack(members)) < #members / 2
	for i = first, last, 2 do
		if ARGV[i + 1] ~= '' then
			redis.call('HSET', KEYS[4], ARGV[i], ARGV[i + 1])
		elseif replaces then
			redis.call('HDEL', KEYS[4], ARGV[i])
		end
	end
end
return {before, changes()}`)

	// ARGV: fresh.
	redisUpgradeScript = redis.NewScript(redisRootLua + `
renew(ARGV[1])
redis.call('HSET', root, 'format', format)
return {}`)
)

func (s *redisStorage) tableKeys() []string {
	return s.rootKeys("store", "regions", "table", "values")
}

func (s *redisStorage) Scan(ctx context.Context, ranges ...table.Range) (table.Snapshot, error) {
	args, known := make([]any, 0, 4*len(ranges)), s.enrolled.Load()
	for _, r := range ranges {
		if r.Limit == 0 {
			r.Limit = -1
		}
		args = append(args, r.From, r.To, r.Limit, r.Firsts)
	}
	reply, err := s.run(ctx, redisCall{script: redisScanScript, keys: s.tableKeys(), args: args})
	if err != nil {
		return table.Snapshot{}, err
	}
	if s.clustered && reply.number(0) < known && s.Halted() == nil {
		return table.Snapshot{}, errRedisChanged // The watcher will tell a loss from a master that has been replaced.
	}
	found := table.Snapshot{Generation: reply.number(1), Stamp: reply.number(2), Rows: make([][]table.Row, len(ranges))}
	at := 3
	for i := range found.Rows {
		n := reply.number(at)
		for at++; n > 0; n, at = n-1, at+2 {
			found.Rows[i] = append(found.Rows[i], table.Row{Key: reply[at], Value: reply[at+1]})
		}
	}
	return found, nil
}

func (s *redisStorage) Change(ctx context.Context, c table.Change) (bool, error) {
	if err := s.Halted(); err != nil {
		return false, err
	}
	args, known := []any{c.Generation, len(c.If), len(c.Delete)}, s.enrolled.Load()
	for _, row := range c.If {
		args = append(args, row.Key, row.Value)
	}
	for _, key := range c.Delete {
		args = append(args, key)
	}
	for _, row := range c.Put {
		args = append(args, row.Key, row.Value)
	}
	reply, err := s.runOnRoot(ctx, redisCall{
		script: redisChangeScript, keys: s.tableKeys(), args: append(args, c.Stamp), bytes: c.Size(),
	})
	if err != nil || len(reply) < 2 {
		return false, err
	}
	s.weighListing(known, reply.number(0))
	s.noteEnrolled(reply.number(1))
	return true, s.Halted()
}

func (s *redisStorage) Outdated(ctx context.Context) (bool, error) {
	root, err := s.readRoot(ctx)
	return root.format != 0 && root.format < storageFormat, err
}

func (s *redisStorage) Upgrade(ctx context.Context) error {
	_, err := s.run(ctx, redisCall{
		script: redisUpgradeScript, keys: []string{s.rootKey("store")}, args: []any{s.freshGeneration()}, writes: true,
	})
	return err
}
