package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/worldmesh/worldmesh/internal/base/waiting"
)

const (
	// redisClusterGeneration never changes: a Redis Cluster does not go back as a whole, so it halts instead.
	redisClusterGeneration = 1
	// redisWatchInterval is how often a node asks a Redis Cluster whether another node has halted it.
	redisWatchInterval = 500 * time.Millisecond
)

// greet runs on every new connection before it carries a command. A restart or a failover breaks every connection, so
// no commit reaches a server that may have lost writes until the generation has changed.
func (s *redisStorage) greet(ctx context.Context, address string, conn *redis.Conn) error {
	if err := s.vet(ctx, address, conn); err != nil || s.clustered {
		return err
	}
	return redisRenewScript.Eval(ctx, conn, []string{s.rootKey("store")}, s.freshGeneration(), "").Err()
}

func (s *redisStorage) freshGeneration() uint64 {
	if s.clustered {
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
	if !s.clustered {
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
	if err != nil && !s.clustered {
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
	listed             uint64 // the number of changes to the list of regions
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
	root := redisRoot{reply.number(0), reply.number(1), reply.number(3), reply[2] != ""}
	if err := checkStorageFormat(root.format); err != nil {
		return redisRoot{}, redisMismatch{err}
	}
	if root.halted {
		s.noteHalted(reply[2])
	} else if s.clustered && root.listed < known && s.Halted() == nil {
		err = s.countRegions(ctx)
	}
	return root, err
}

// countRegions counts the changes to the list as a write, which waits for replicas. A plain read proves nothing: it
// sees writes that failed their wait and may vanish in a failover, and is answered by a master that has been replaced.
func (s *redisStorage) countRegions(ctx context.Context) error {
	known := s.enrolled.Load()
	reply, err := s.run(ctx, redisCall{
		script: redisCountScript, keys: []string{s.rootKey("store"), s.rootKey("regions")},
		args: []any{s.waitReplicas > 0}, writes: true,
	})
	if err == nil {
		s.weighListing(known, reply.number(0))
		s.noteEnrolled(reply.number(0))
	}
	return err
}

// weighListing halts a Redis Cluster whose list of regions has had fewer changes than were known before it was asked.
func (s *redisStorage) weighListing(known, listed uint64) {
	if s.clustered && listed < known {
		s.noteHalted(fmt.Sprintf("the list of regions had changed %d times, and now has %d", known, listed))
	}
}

func (s *redisStorage) noteEnrolled(n uint64) {
	for known := s.enrolled.Load(); known < n && !s.enrolled.CompareAndSwap(known, n); {
		known = s.enrolled.Load()
	}
}

// startWatching keeps this node's idea of a halt and the stored one alike, whichever came first. It also counts the
// regions that other nodes enrol, so that their loss shows when those nodes are gone.
func (s *redisStorage) startWatching() {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	s.stop = func() { cancel(); <-done }
	go func() {
		defer close(done)
		for waiting.Sleep(ctx, redisWatchInterval) {
			root, err := s.readRoot(ctx)
			if reason := s.halted.Load(); err == nil && reason != nil && !root.halted {
				_ = s.Halt(ctx, *reason) // the next round tries again
			} else if err == nil && reason == nil && root.listed > s.enrolled.Load() {
				_ = s.countRegions(ctx) // likewise
			}
		}
	}()
}
