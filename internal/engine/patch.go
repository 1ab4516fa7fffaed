package engine

import (
	"iter"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/patch/door"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

// Patch is the contents of one region, and their simulation. It has no goroutine, I/O or wall clock, and is for one
// goroutine at a time.
//
// Everything that crosses between entities or ticks is a parcel. The caller takes them from Drain, finds where each
// belongs, which may be this same patch, and gives it to Accept there.
type Patch interface {
	// Time.
	Tick(n int64)
	CatchUp(arrivals []wire.Parcel)
	SetTick(n int64)
	SetPaused(bool)
	SetStepping(bool)
	Handle()
	Idle() (idle bool, wakeAt int64)
	Faults() []error
	Unreadable() error

	// Ticks that are put off, in lockstep.
	Coasts() bool
	Coast(n int64) (crossings int64)
	Sweep()
	AwaitsMounts() bool

	// Parcels.
	Accept(wire.Parcel) (bool, error)
	AcceptMessages(batches []*wire.Messages, missed *wire.Messages) (accepted int)
	Bounce(wire.Parcel)
	Land()
	Drain() []wire.Parcel
	Recycle(drained []wire.Parcel)
	SendTravellers()
	DeadLetters() int
	Undelivered() int64

	// Services.
	TakeCalls() []*wire.Call
	Answer(key ecs.Ref, reply []byte)

	// What regions show each other.
	Ghosts() []wire.Ghosts
	GhostsFor(region.ID) wire.Ghosts
	See(from region.ID, body []byte) error
	Rest()
	Unwatched() bool
	Figures() []byte
	AllFigures() []byte
	SetUnobserved(bool)
	Shared() []byte
	Hear(figures, shared []byte)
	SetUniverse(*world.Universe)

	// Residents.
	Len() int
	Has(ecs.Ref) bool
	Identify(networkID uint64) (ecs.Ref, bool)
	Residents(visit func(wire.Identity))
	Documents(visit func(json []byte))
	Batches(ecs.Query) iter.Seq[ecs.Batch]
	Store() *ecs.EntityStore
	Blocks() iter.Seq2[ecs.BlockPos, ecs.Cell]
	AppendDensity(dst []byte) []byte
	Apply(*wire.Edit) ([]byte, error)

	// Saving.
	Changes(continuous, transient bool, visit func(wire.Row))
	Save(transient bool, visit func(wire.Row))
	Restore(key, value []byte, transient bool) error
	Export(visit func(wire.Line))

	// Players.
	NewFeed() Feed
	Connect(world.PlayerRef) (_ world.Presence, networkID uint64, _ error)
	Disconnect(player ecs.Ref, session wire.Session)
	Input(*wire.Input) error
	Act(*wire.Input) error
	HasPlayers() bool
	Whereabouts(player ecs.Ref) (wire.Notice, bool)
	Members(visit func(player ecs.Ref, session wire.Session, groups []string))
	CountSilence(limit int) (loggedOut bool)
}

// PatchConfig is what a [Patch] needs from the clock that drives it.
type PatchConfig = door.PatchConfig

// Cores is the parallel loop that a [Patch] is lent.
type Cores = door.Cores

// Feed encodes what a patch shows to players.
type Feed = door.Feed

// NewPatch returns an empty patch for a region.
func NewPatch(w *world.World, id region.ID, config PatchConfig) Patch {
	return internals.NewPatch(w, id, config)
}
