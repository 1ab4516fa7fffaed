package cluster

import (
	"context"
	"errors"

	"github.com/redis/go-redis/v9"
)

// redisDurableSettings are those under which Redis keeps every write that it acknowledges.
var redisDurableSettings = [][2]string{
	{"appendonly", "yes"}, {"appendfsync", "always"}, {"no-appendfsync-on-rewrite", "no"},
	{"maxmemory-policy", "noeviction"},
}

// vet warns of weak settings, once for each run of a server. A replica that was promoted has settings of its own, and
// so may a server that was restarted.
func (s *redisStorage) vet(ctx context.Context, address string, conn *redis.Conn) error {
	info := conn.InfoMap(ctx, "server")
	if err := info.Err(); err != nil {
		return err
	}
	run := info.Item("Server", "run_id")
	if _, vetted := s.vetted.LoadOrStore(run, true); vetted {
		return nil
	}
	for _, setting := range redisDurableSettings {
		name, want := setting[0], setting[1]
		values, err := conn.ConfigGet(ctx, name).Result()
		if errors.As(err, new(redis.Error)) {
			s.log.Warn("cannot read Redis's settings: make sure of appendonly yes, appendfsync always and "+
				"maxmemory-policy noeviction", "cause", err)
			return nil
		} else if err != nil {
			s.vetted.Delete(run)
			return err
		}
		if got, ok := values[name]; ok && got != want {
			s.log.Warn("Redis may lose acknowledged writes", "address", address,
				"setting", name, "is", got, "want", want)
		}
	}
	return nil
}
