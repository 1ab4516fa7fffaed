package cluster

import (
	"fmt"

	"github.com/redis/go-redis/v9"
)

// Redis does not undo a script that fails halfway, so each one checks first and writes last. Running out of memory
// cannot split one: Redis refuses a script's first write or none. Replies are lists of strings.
//
// WAIT covers only what its own connection wrote, and all that came before. A script that finds its work done already
// may be looking at a write that no replica has. So it calls cover, which writes and changes nothing.

// redisRootLua begins the scripts whose KEYS[1] is the root hash.
var redisRootLua = fmt.Sprintf("local format = %d", storageFormat) + `
local root = KEYS[1]

local function cover()
	redis.call('HSET', root, 'cover', '')
	redis.call('HDEL', root, 'cover')
end

-- renew returns the generation. It first starts the one called fresh if the server is not the one that last had the
-- data, or if the generation is the one called ended, or if ended is 'any'.
local function renew(fresh, ended)
	local stored = redis.call('HMGET', root, 'format', 'generation', 'server', 'renewed')
	if stored[1] and (tonumber(stored[1]) or math.huge) > format then
		error({err = 'FORMAT the store has format ' .. stored[1] .. ' and this build reads up to ' .. format ..
			': use a newer build'})
	end
	-- The run id changes with a restart, and the second replication id with a promotion.
	local server = (string.match(redis.call('INFO', 'server'), 'run_id:(%w+)') or '') .. ' ' ..
		(string.match(redis.call('INFO', 'replication'), 'master_replid2:(%w+)') or '')
	if stored[2] and stored[3] == server and stored[2] ~= ended and ended ~= 'any' then
		return stored[2]
	end

	-- The leases that were lost are unknown. Skipping 4,096 ids for each millisecond since the last renewal, or since
	-- 2026, passes them all, even if the same backup is restored twice or nothing at all is left.
	local time = redis.call('TIME')
	local now = time[1] * 1000 + math.floor(time[2] / 1000)
	local skip = 2^30 + 4096 * math.max(0, now - (tonumber(stored[4]) or 1767225600000))
	redis.call('HDEL', root, 'server') -- Redis allows this when out of memory, and then the writes after it
	redis.call('HINCRBY', root, 'ids', string.format('%.0f', skip))
	redis.call('HSET', root, 'format', stored[1] or format, 'generation', fresh, 'server', server,
		'renewed', string.format('%.0f', now))
	return fresh
end
`

// redisChangesLua is for scripts whose first KEYS are the root hash and the set of regions. The number of changes only
// rises, so a fall shows that writes were lost: whatever shrinks the set adds more than that to 'changes'.
// Each change to the table adds to that too.
const redisChangesLua = `
local function changes()
	return string.format('%.0f', redis.call('SCARD', KEYS[2]) + (redis.call('HGET', KEYS[1], 'changes') or 0))
end

-- raise makes storage's stamp at least one.
local function raise(stamp)
	if tonumber(stamp) > tonumber(redis.call('HGET', KEYS[1], 'stamp') or 0) then
		redis.call('HSET', KEYS[1], 'stamp', stamp)
	end
end
`

// redisRegionLua begins the scripts whose KEYS are a region's head, log and meta, an upload, its vacancy, and, except
// on a Redis Cluster, the root hash. The bytes of a head are: epoch 1-8, token 9-16, seq 17-24, state 25, wakeAt 26-33,
// folded 34-41, a mark, stamp 43-50, incarnation 51-58, timeline 59-66, and the owner. One of version 1 is given zeros
// for what it lacks. [redisStorage.runOnRegion] adds a last argument: the timeline that the head must have, if any.
const redisRegionLua = `
local head = redis.call('GET', KEYS[1]) or ''
local pieces = redis.call('LLEN', KEYS[2])
local generation = '1'
if KEYS[6] then generation = redis.call('HGET', KEYS[6], 'generation') or '' end
if #head >= 41 and head:byte(42) ~= 255 then
	head = head:sub(1, 41) .. '\255' .. string.rep('\0', 24) .. head:sub(42)
end
if (head ~= '' or pieces > 0) and (#head < 66 or head:byte(25) < 1 or head:byte(25) > 4) then
	return {err = 'DAMAGED ' .. KEYS[1] .. ' is missing or cannot be read'}
end
local timeline = table.remove(ARGV)
if head ~= '' and timeline ~= '' and head:sub(59, 66) ~= timeline then return {err = 'REWOUND since opened'} end
local retired = head:byte(25) == 4

local function cover()
	redis.call('SET', KEYS[1], head)
	if head == '' then redis.call('DEL', KEYS[1]) end
end

-- vacancy returns the name of the present stretch of time in which the region has no head, which is fresh if it is new.
local function vacancy(fresh)
	local name = redis.call('GET', KEYS[5]) or fresh
	redis.call('SET', KEYS[5], name, 'EX', 60)
	return name
end

-- fill ends the vacancy with a name, and returns false if that has ended already.
local function fill(name)
	if head ~= '' or redis.call('GET', KEYS[5]) ~= name then return false end
	cover() -- Redis refuses this when out of memory, where it would allow a deletion and all that follows
	return redis.call('DEL', KEYS[5]) == 1
end
`

var (
	// ARGV: fresh, ended. Reply: the generation.
	redisRenewScript = redis.NewScript(redisRootLua + `return {renew(ARGV[1], ARGV[2])}`)

	// KEYS[2]: the set of regions. ARGV: whether it must write. Reply: the number of changes to the set.
	redisCountScript = redis.NewScript(redisRootLua + redisChangesLua + `
if ARGV[1] == '1' then cover() end
return {changes()}`)

	// ARGV: fresh, a count. Reply: the last id before those leased, which is more than 2^53 - count if none were.
	redisLeaseScript = redis.NewScript(redisRootLua + `
renew(ARGV[1])
local last = redis.call('HGET', root, 'ids')
if last + ARGV[2] < 2^53 then redis.call('HINCRBY', root, 'ids', ARGV[2]) end
return {last}`)

	// KEYS: the root hash, the set of regions.
	// Reply: the format, the generation, why it is halted, the number of changes to the set.
	redisRootScript = redis.NewScript(redisChangesLua + `
local stored = redis.call('HMGET', KEYS[1], 'format', 'generation', 'halted')
return {stored[1] or '', stored[2] or '', stored[3] or '', changes()}`)

	// KEYS: the root hash. ARGV: the reason. The deletion gets it past a lack of memory.
	redisHaltScript = redis.NewScript(`
local reason = redis.call('HGET', KEYS[1], 'halted') or ARGV[1]
redis.call('HDEL', KEYS[1], 'halted')
redis.call('HSET', KEYS[1], 'halted', reason)
return {}`)

	// KEYS: the hash of records. ARGV: a name. Reply: the record, if there is one.
	redisGetScript = redis.NewScript(`return {redis.call('HGET', KEYS[1], ARGV[1]) or nil}`)

	// KEYS: the hash of records. Reply: their names.
	redisNamesScript = redis.NewScript(`return redis.call('HKEYS', KEYS[1])`)

	// KEYS[2]: the hash of records. ARGV: a name, old, next; a value is '=' and its bytes, or empty for none.
	// Reply: not empty if it now holds next.
	redisSwapScript = redis.NewScript(redisPassLua + `
local stored = redis.call('HGET', KEYS[2], ARGV[1])
stored = stored and '=' .. stored or ''
if stored ~= ARGV[2] and stored ~= ARGV[3] then return {} end
-- A Redis that is full lets a script go on only if its first write makes room.
if ARGV[3] == '' then redis.call('HDEL', KEYS[2], ARGV[1]) end
redis.call('HSET', KEYS[2], ARGV[1], ARGV[3]:sub(2))
if ARGV[3] == '' then redis.call('HDEL', KEYS[2], ARGV[1]) end
return {'swapped'}`)

	// KEYS: a region's meta. ARGV: a cursor. Reply: pairs of UUID and JSON, then the next cursor.
	redisMetaScript = redis.NewScript(`
local page = redis.call('HSCAN', KEYS[1], ARGV[1], 'COUNT', 1000)
table.insert(page[2], page[1])
return page[2]`)

	// KEYS: an upload. ARGV: a piece. An upload that is never committed expires.
	redisUploadScript = redis.NewScript(`
redis.call('RPUSH', KEYS[1], ARGV[1])
redis.call('EXPIRE', KEYS[1], 60)
return {}`)

	// Reply: the generation, the head.
	redisHeadScript        = redis.NewScript(redisRegionLua + `return {generation, head}`)
	redisCoveredHeadScript = redis.NewScript(redisRegionLua + `cover() return {generation, head}`)

	// ARGV: a fresh name. Reply: the generation, the head, and if there is none its vacancy.
	redisVacancyScript = redis.NewScript(redisRegionLua + `
if head == '' then return {generation, head, vacancy(ARGV[1])} end
cover()
return {generation, head}`)

	// ARGV: 1 the generation; 2 a token; 3 the owner; 4 whom to evict; 5 the vacancy that the last try found;
	// 6 a fresh name; 7 the head to start from. Reply: the generation, the head, and if there is none its vacancy.
	redisTakeScript = redis.NewScript(redisRegionLua + `
local owner, running = head:sub(67), '\1'
if generation ~= ARGV[1] or head:sub(25, 25) == running and owner ~= ARGV[3] and owner ~= ARGV[4] then
	return {generation, head}
elseif retired then
	cover()
	return {generation, head}
elseif fill(ARGV[5]) then
	head = ARGV[7]
elseif head == '' then
	return {generation, head, vacancy(ARGV[6])}
end
local epoch = struct.pack('>I8', struct.unpack('>I8', head) + 1)
head = epoch .. ARGV[2] .. head:sub(17, 24) .. running .. head:sub(26, 66) .. ARGV[3]
redis.call('SET', KEYS[1], head)
return {generation, head}`)

	// ARGV: the first piece wanted, a budget in bytes. Reply: the generation, the head, the number of pieces, pieces.
	redisPageScript = redis.NewScript(redisRegionLua + `
local reply, budget = {generation, head, tostring(pieces)}, tonumber(ARGV[2])
for from = tonumber(ARGV[1]), pieces - 1, 8 do
	for _, piece in ipairs(redis.call('LRANGE', KEYS[2], from, from + 7)) do
		reply[#reply + 1], budget = piece, budget - #piece
		if budget <= 0 then return reply end
	end
end
return reply`)

	// ARGV: 1 the generation; 2 the epoch, token and seq expected, or the vacancy for a new region; 3 the new head;
	// 4 whether a repeat must write; 5 the number of pieces uploaded; 6 the last piece; 7 whether it is a snapshot;
	// 8 the number of meta removals; the UUIDs to remove; pairs of UUID and JSON.
	// Reply: the generation, the head as it was found, and something more if it wrote.
	redisCommitScript = redis.NewScript(redisRegionLua + `
if generation ~= ARGV[1] then return {generation, head} end
local new, snapshot, uploaded, removals = ARGV[3], ARGV[7] == '1', tonumber(ARGV[5]), tonumber(ARGV[8])
if uploaded > 0 and redis.call('LLEN', KEYS[4]) ~= uploaded then
	return {err = 'UPLOAD the pieces of a large record were lost before its commit'}
end
redis.call('HLEN', KEYS[3]) -- fails now, not halfway, if the key is of another type
if retired or head:sub(1, 24) ~= ARGV[2] and not fill(ARGV[2]) then
	if ARGV[4] == '1' then cover() end
	return {generation, head}
end

local retires = new:byte(25) == 4
if head ~= '' then
	local folded = (snapshot or retires) and new or head
	new = new:sub(1, 33) .. folded:sub(34, 41) .. new:sub(42, 50) .. head:sub(51)
end
redis.call('SET', KEYS[1], new)
if retires then
	redis.call('UNLINK', KEYS[2], KEYS[3])
	return {generation, head, 'written'}
end
if snapshot then redis.call('UNLINK', KEYS[2]) end
if snapshot and uploaded > 0 then
	redis.call('RENAME', KEYS[4], KEYS[2])
	redis.call('PERSIST', KEYS[2])
else
	for _ = 1, uploaded do redis.call('RPUSH', KEYS[2], redis.call('LPOP', KEYS[4])) end
end
redis.call('RPUSH', KEYS[2], ARGV[6])

local function each(command, first, last) -- unpack takes only a few thousand values
	for from = first, last, 1000 do redis.call(command, KEYS[3], unpack(ARGV, from, math.min(from + 999, last))) end
end
each('HDEL', 9, 8 + removals)
each('HSET', 9 + removals, #ARGV)
return {generation, head, 'written'}`)
)
