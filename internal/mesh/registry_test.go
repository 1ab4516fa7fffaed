package mesh

import (
	"log/slog"
	"testing"

	"github.com/asynkron/protoactor-go/actor"
)

func TestANarrowedRegistryKeepsTheSystemsOwnProcesses(t *testing.T) {
	system := actor.NewActorSystem(actor.WithLoggerFactory(func(*actor.ActorSystem) *slog.Logger {
		return slog.New(slog.DiscardHandler)
	}))
	defer system.Shutdown()
	narrowRegistry(system)
	pid := system.Root.Spawn(actor.PropsFromFunc(func(actor.Context) {}))
	for _, name := range []string{"deadletter", "eventstream", pid.Id} {
		if _, found := system.ProcessRegistry.GetLocal(name); !found {
			t.Errorf("%q is not registered", name)
		}
	}
}
