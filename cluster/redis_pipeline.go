package cluster

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	// redisTimeout bounds a round trip, beyond the time that its bytes are allowed at redisSlowestRate.
	redisTimeout     = 2 * time.Second
	redisSlowestRate = 8 << 20 // bytes a second
	// redisReplicaTimeout is the part of a round trip that may go on waiting for replicas.
	redisReplicaTimeout = time.Second
	// redisBulkBytes is the size from which a call takes a second connection, to leave small ones a clear way.
	redisBulkBytes = 64 << 10
)

// redisCall is one run of a script.
type redisCall struct {
	script *redis.Script
	keys   []string
	args   []any
	bytes  int // roughly, to send or to receive
	writes bool

	replicas int // that must have it
	reply    *redis.Cmd
}

// redisReply is a script's reply: a list of strings, in which an empty one stands for nothing.
type redisReply []string

func (r redisReply) number(i int) uint64 {
	n, _ := strconv.ParseUint(r[i], 10, 64)
	return n
}

// run sends a call along with whichever others are waiting. It tries again only when the script did not run.
func (s *redisStorage) run(ctx context.Context, call redisCall) (redisReply, error) {
	for deadline := time.Now().Add(redisTimeout); ; {
		reply, err := s.send(ctx, call)
		if err == nil {
			return reply, nil
		}
		misdirected := slices.ContainsFunc([]string{"MOVED", "ASK", "TRYAGAIN", "NOSCRIPT"},
			func(code string) bool { return redis.HasErrorPrefix(err, code) })
		if !misdirected || time.Now().After(deadline) {
			return nil, explainRedisError(err)
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func (s *redisStorage) send(ctx context.Context, call redisCall) (redisReply, error) {
	master, err := s.masters.of(call.keys[0])
	if err != nil {
		return nil, err
	}
	lane := &master.small
	if call.bytes >= redisBulkBytes {
		lane = &master.bulk
	}
	if call.writes {
		call.replicas = s.waitReplicas
	}
	if err := lane.do(ctx, &call, call.bytes); err != nil {
		return nil, err
	}
	return call.reply.StringSlice()
}

// pipeline sends calls in one round trip, and so under one fsync.
func (m *redisMaster) pipeline(calls []*redisCall, bytes int) error {
	ctx, cancel := context.WithTimeout(m.life, redisTimeout+time.Duration(bytes)*(time.Second/redisSlowestRate))
	defer cancel()
	pipe := m.Pipeline()
	var loaded []*redis.Script
	replicas := 0
	for _, call := range calls {
		// A script's first use in a pipeline carries its text, so it matters not whether the server still has it.
		if slices.Contains(loaded, call.script) {
			call.reply = call.script.EvalSha(ctx, pipe, call.keys, call.args...)
		} else {
			call.reply = call.script.Eval(ctx, pipe, call.keys, call.args...)
			loaded = append(loaded, call.script)
		}
		replicas = max(replicas, call.replicas)
	}
	var wait *redis.Cmd
	if replicas > 0 {
		wait = pipe.Do(ctx, "wait", replicas, redisReplicaTimeout.Milliseconds())
	}
	if _, err := pipe.Exec(ctx); err != nil && !errors.As(err, new(redis.Error)) {
		return fmt.Errorf("%s: %w", m.Options().Addr, err)
	}
	if wait != nil {
		requireReplicas(calls, wait, replicas)
	}
	return nil
}

// requireReplicas withdraws the success of writes that too few replicas have.
func requireReplicas(calls []*redisCall, wait *redis.Cmd, replicas int) {
	n, err := wait.Int()
	if err == nil && n < replicas {
		err = fmt.Errorf("the write reached %d of the %d replicas that it must", n, replicas)
	}
	for _, call := range calls {
		if err != nil && call.writes && call.reply.Err() == nil {
			call.reply.SetErr(err)
		}
	}
}

func explainRedisError(err error) error {
	switch text := err.Error(); {
	case strings.Contains(text, "OOM command not allowed"):
		return fmt.Errorf("%w: Redis is out of memory: raise its maxmemory", ErrFull)
	case strings.Contains(text, "MISCONF"):
		return fmt.Errorf("%w: Redis cannot write to its disk: %w", ErrFull, err)
	case strings.HasPrefix(text, "DAMAGED "):
		return fmt.Errorf("%w: %s", ErrDamaged, strings.TrimPrefix(text, "DAMAGED "))
	case strings.HasPrefix(text, "WRONGTYPE "):
		return fmt.Errorf("%w: %w", ErrDamaged, err)
	case strings.HasPrefix(text, "REWOUND "):
		return ErrRewound
	case strings.HasPrefix(text, "FORMAT "):
		return redisMismatch{plainRedisError{errors.New(strings.TrimPrefix(text, "FORMAT "))}}
	}
	return fmt.Errorf("calling Redis: %w", plainRedisError{err})
}

// plainRedisError leaves out what Redis adds to the error of a script: its digest, and the line at which it stopped.
type plainRedisError struct{ error }

var redisScriptPlace = regexp.MustCompile(` script: [0-9a-f]{40}, on .*`)

func (e plainRedisError) Unwrap() error { return e.error }
func (e plainRedisError) Error() string {
	return redisScriptPlace.ReplaceAllString(e.error.Error(), "")
}
