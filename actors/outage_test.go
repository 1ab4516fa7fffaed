package actors_test

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/actors"
	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/testrig"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
)

// unwritable is real storage that can be made to refuse commits.
type unwritable struct {
	cluster.Storage
	refusing atomic.Bool
}

func (s *unwritable) Commit(ctx context.Context, c *shard.Commit) error {
	if s.refusing.Load() {
		return errors.New("no room")
	}
	return s.Storage.Commit(ctx, c)
}

func TestRequestIsToldOfAnOutageThatOnlyAnotherNodeMet(t *testing.T) {
	t.Parallel()
	r := plainRig(t)
	asked, storage := r.start("a")[0], &unwritable{}
	r.wrap = func(s cluster.Storage) cluster.Storage { storage.Storage = s; return storage }
	r.start("b")
	storage.refusing.Store(true)
	n := 0
	testrig.Until(t, "a refusal that gives the cause", func() bool {
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		defer cancel()
		n++
		edit := wire.Edit{Verb: wire.PutMeta, Name: "player_title", Body: []byte(`"late"`)}
		_, err := asked.Write(ctx, actors.Once{}, id(n%traders), edit)
		return err != nil && strings.Contains(err.Error(), `storage is failing for node "b": no room`)
	})
}
