package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	// redisClusterGeneration never changes: a Redis Cluster does not go back as a whole, so it halts instead.
	redisClusterGeneration = 1
	// redisWatchInterval is how often a node asks a Redis Cluster whether another node has halted it.
	redisWatchInterval = 500 * time.Millisecond
)

// greet runs on every new connection before it carries a command. A restart or a failover breaks every connection, so
// no commit reaches a server that may have lost writes until the generation has changed.
func (s *redisStorage) greet(ctx context.Context, conn *redis.Conn) error {
	if mode, err := redisModeOf(ctx, conn); err != nil || mode == redisSentinel {
		return err
	}
	return redisRenewScript.Eval(ctx, conn, []string{s.rootKey("store")}, s.freshGeneration(), "").Err()
}

func (s *redisStorage) freshGeneration() uint64 {
	if s.shards != nil {
		return redisClusterGeneration
	}
	return randomToken()
}

// renew starts a new generation if there is none, or if it is the one named ended, which may be "any".
func (s *redisStorage) renew(ctx context.Context, ended string) error {
	_, err := s.run(ctx, redisCall{
		script: redisRenewScript, keys: []string{s.rootKey("store")}, args: []any{s.freshGeneration(), ended},
	})
	return err
}

func (s *redisStorage) Halt(ctx context.Context, reason string) error {
	return s.end(ctx, "any", reason)
}

// end deals with a generation in which storage went back. Many regions may find that at once, and it ends only once.
func (s *redisStorage) end(ctx context.Context, generation, reason string) error {
	if s.shards == nil {
		s.log.Warn("Redis went back, so every region reloads", "reason", reason)
		return s.renew(ctx, generation)
	}
	reason = cmp.Or(reason, "no reason was given")
	s.noteHalted(reason)
	_, err := s.run(ctx, redisCall{
		script: redisHaltScript, keys: []string{s.rootKey("store")}, args: []any{reason}, writes: true,
	})
	return err
}

// actOn passes on the verdict on a fence, having first ended its generation if storage went back.
func (s *redisStorage) actOn(ctx context.Context, verdict error, generation uint64) error {
	if !errors.Is(verdict, ErrWentBack) {
		return verdict
	}
	err := s.end(ctx, strconv.FormatUint(generation, 10), verdict.Error())
	if err != nil && s.shards == nil {
		return err // so that the caller asks again, and does not reload within the old generation
	}
	return verdict
}

func (s *redisStorage) noteHalted(reason string) {
	if s.halted.CompareAndSwap(nil, &reason) {
		s.log.Error(ErrHalted.Error(), "reason", reason)
	}
}

func (s *redisStorage) Halted() error {
	if reason := s.halted.Load(); reason != nil {
		return fmt.Errorf("%w (%s)", ErrHalted, *reason)
	}
	return nil
}

type redisRoot struct {
	format, generation uint64
	halted             bool
}

// readRoot also learns of a halt, and of a loss in the shard that lists the regions, which no fence would show.
func (s *redisStorage) readRoot(ctx context.Context) (redisRoot, error) {
	known := s.enrolled.Load()
	reply, err := s.run(ctx, redisCall{
		script: redisRootScript, keys: []string{s.rootKey("store"), s.rootKey("regions")},
	})
	if err != nil {
		return redisRoot{}, err
	}
	root := redisRoot{format: reply.number(0), generation: reply.number(1), halted: reply[2] != ""}
	if err := checkStorageFormat(root.format); err != nil {
		return redisRoot{}, redisMismatch{err}
	}
	if root.halted {
		s.noteHalted(reply[2])
	} else if listed := reply.number(3); s.shards != nil && listed < known {
		s.noteHalted(fmt.Sprintf("Redis listed %d regions, and now lists %d", known, listed))
	}
	s.noteEnrolled(reply.number(3))
	return root, nil
}

func (s *redisStorage) noteEnrolled(n uint64) {
	for known := s.enrolled.Load(); known < n && !s.enrolled.CompareAndSwap(known, n); {
		known = s.enrolled.Load()
	}
}

// startWatching keeps this node's idea of a halt and the stored one alike, whichever came first.
func (s *redisStorage) startWatching() {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	s.stop = func() { cancel(); <-done }
	go func() {
		defer close(done)
		for sleepFor(ctx, redisWatchInterval) {
			root, err := s.readRoot(ctx)
			if reason := s.halted.Load(); err == nil && reason != nil && !root.halted {
				_ = s.Halt(ctx, *reason) // the next round tries again
			}
		}
	}()
}
