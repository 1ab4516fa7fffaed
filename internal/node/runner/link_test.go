package runner

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/worldmesh/worldmesh/internal/mesh"
)

func startMeshes(t testing.TB, count int) (meshes []*mesh.Mesh, addresses []string) {
	t.Helper()
	for range count {
		m, err := mesh.Start(mesh.Config{})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(m.Close)
		meshes, addresses = append(meshes, m), append(addresses, m.Address())
	}
	return meshes, addresses
}

func TestRoundsSurviveLostFrames(t *testing.T) {
	const nodes, rounds = 3, 20
	meshes, addresses := startMeshes(t, nodes)
	ctx, fail := context.WithCancelCause(t.Context())
	defer fail(nil)
	var running sync.WaitGroup
	for self, m := range meshes {
		link := newLink(m, addresses, fail)
		frames := 0
		m.Listen(listener, func(from string, message []byte) {
			if message[len(message)-1] == kindFrame {
				// Each node loses two frames at different times, one of them in the last round.
				if frames++; frames == 3+7*self || frames == (nodes-1)*rounds {
					return
				}
			}
			for _, peer := range link.peers {
				if peer != nil && peer.address == from {
					link.receive(peer, message)
				}
			}
		})
		running.Go(func() {
			defer link.leave(ctx, nil)
			for round := range rounds {
				out := make([][]byte, nodes)
				for to := range out {
					out[to] = fmt.Append(nil, round, self, to)
				}
				in, err := link.exchange(ctx, out)
				for from, frame := range in {
					if want := fmt.Sprint(round, from, self); err != nil || string(frame) != want {
						t.Errorf("got %q and %v, want %q", frame, err, want)
						return
					}
				}
			}
		})
	}
	running.Wait()
}

func TestFailureReachesEveryNodeWithItsCause(t *testing.T) {
	meshes, addresses := startMeshes(t, 2)
	ctx, fail := context.WithCancelCause(t.Context())
	defer fail(nil)
	survivor := newLink(meshes[0], addresses, fail)
	newLink(meshes[1], addresses, func(error) {}).leave(t.Context(), errors.New("the disk is full"))
	meshes[1].Close()
	_, err := survivor.exchange(ctx, make([][]byte, 2))
	survivor.leave(ctx, err)
	if err == nil || !strings.Contains(err.Error(), addresses[1]) || !strings.Contains(err.Error(), "is full") {
		t.Fatalf("got %v", err)
	}
}
