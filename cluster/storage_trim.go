package cluster

import (
	"context"
	"encoding/binary"

	"github.com/redis/go-redis/v9"

	"github.com/worldmesh/worldmesh/internal/table"
)

// This file makes both stores a [table.Trimmer].

func (s *fileStorage) Trim(ctx context.Context, trim table.Trim) error {
	key, fence := trim.Fence.Region, trim.Fence
	return s.write(ctx, 0, func(t fileTx) (func() error, error) {
		head, generation, err := t.head(key)
		if err != nil || generation != fence.Generation || head.incarnation != fence.Incarnation ||
			head.timeline != fence.Timeline || trim.Seq <= head.folded+1 || trim.Seq > head.seq {
			return nil, err
		}
		return func() error {
			pieces := t.Bucket(fileLogsBucket).Bucket([]byte(key.String())).Cursor()
			var serials [][]byte
			for serial, piece := pieces.First(); len(piece) > 0 && head.folded+1 < trim.Seq; serial, piece = pieces.Next() {
				if serials = append(serials, serial); piece[0] == pieceEnds {
					head.folded++
				}
			}
			for _, serial := range serials {
				if err := pieces.Bucket().Delete(serial); err != nil {
					return err
				}
			}
			return t.setHead(key, head)
		}, nil
	})
}

// ARGV: the generation; the incarnation and the timeline, as a head has them; the first commit to keep.
// Reply: the generation, the head as it was found.
var redisTrimScript = redis.NewScript(redisRegionLua + `
if generation ~= ARGV[1] or head:sub(51, 66) ~= ARGV[2] then return {generation, head} end
local first, seq, folded = tonumber(ARGV[3]), struct.unpack('>I8', head, 17), struct.unpack('>I8', head, 34)
if first <= folded + 1 or first > seq then return {generation, head} end
local dropped = first - 1 - folded
if pieces ~= seq - folded then -- Some record has several pieces.
	local records = dropped
	dropped = 0
	while records > 0 do
		if redis.call('LINDEX', KEYS[2], dropped):byte(1) == 46 then records = records - 1 end
		dropped = dropped + 1
	end
end
redis.call('LTRIM', KEYS[2], dropped, -1) -- Redis allows this when out of memory, and then the write after it
redis.call('SET', KEYS[1], head:sub(1, 33) .. struct.pack('>I8', first - 1) .. head:sub(42))
return {generation, head}`)

// Trim does not wait for replicas, since a log that has its start again is none the worse.
func (s *redisStorage) Trim(ctx context.Context, trim table.Trim) error {
	fence := trim.Fence
	life := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, fence.Incarnation), fence.Timeline)
	_, err := s.runOnRegion(ctx, fence.Region, redisCall{
		script: redisTrimScript, args: []any{fence.Generation, life, trim.Seq},
	})
	return err
}
