package world

import (
	"fmt"
	"math"
	"slices"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// Signal is a message with no value and no sender, to whoever stands round a place, even beyond Reach. An entity gets
// it once in a tick, however many send it, so a crowd of senders costs little more than one.
type Signal struct{ message *Message[struct{}] }

// DefineSignal returns a kind of signal. Its name must be no message's.
func DefineSignal(name string) *Signal { return &Signal{DefineMessage(name, Empty)} }

// maxSignalDistance bounds the regions that one signal wakes.
const maxSignalDistance = 512

// Handle returns a part that calls handle for each entity that the signal reaches, and that matches a query.
func (s *Signal) Handle(query ecs.Query, handle func(Entity)) Handler {
	h := s.message.Handle(query, func(e Entity, _ ecs.Ref, _ struct{}) { handle(e) })
	h.brings = func(r *registrar) {
		r.calls("the handler of", s.message.name, handle != nil)
		r.game.signalled = append(r.game.signalled, audience{s.message.name, query.All(ecs.TransformType)})
	}
	return h
}

// audience is the entities that one handler of a signal takes.
type audience struct {
	signal string
	query  ecs.Query
}

// SendNear sends the signal to every chunk within a distance of a position, along X and Z. It panics past 512 blocks.
// Those who stand there at the end of this tick handle it at the start of the next, before messages from entities.
func (s *Signal) SendNear(from Entity, at ecs.Vec3, distance float64) {
	worker := from.live()
	s.message.scratch(worker) // which panics if no plugin handles it
	w := worker.world
	if !(distance >= 0 && distance <= maxSignalDistance) {
		panic(fmt.Sprintf("world: signal %q can go from 0 to %d blocks, got %g",
			s.message.name, maxSignalDistance, distance))
	}
	if err := checkPosition(at); err != nil {
		panic(fmt.Sprintf("world: the position of signal %q: %v", s.message.name, err))
	}
	rows := w.chunkRuns(at.Z, distance, w.edge.MinZ, w.edge.MaxZ)
	for _, x := range w.chunkRuns(at.X, distance, w.edge.MinX, w.edge.MaxX) {
		for _, z := range rows {
			body := wire.Writer{writeSignal}
			body.Text(s.message.name)
			for _, n := range [...]int32{x.first, x.last, z.first, z.last} {
				body.Int(int64(n))
			}
			worker.out.send(wire.Parcel{Kind: wire.Write, To: w.key(region.Cell(x.region, z.region)), Body: body})
		}
	}
}

// chunkRun is some columns or rows of chunks, both ends included, within one column or row of regions.
type chunkRun struct{ region, first, last int32 }

// chunkRuns returns the chunks within a distance of a coordinate, on an axis that goes from low to high.
func (w *World) chunkRuns(middle, distance float64, low, high int64) (runs []chunkRun) {
	for s := range w.stretches(int64(math.Floor(middle-distance)), int64(math.Floor(middle+distance))+1, low, high) {
		in, chunk := int32(floorDiv(s.first, w.width)), int32(floorDiv(s.first, chunkWidth))
		if i := len(runs) - 1; i >= 0 && runs[i].region == in && runs[i].last+1 == chunk {
			runs[i].last = chunk
		} else {
			runs = append(runs, chunkRun{in, chunk, chunk})
		}
	}
	return runs
}

// signals turns the signals that reach a region into messages to its residents.
type signals struct {
	*contents
	// reached holds the chunks that each signal has reached from the tick sent: true for those that have yet to land.
	reached map[signalledChunk]bool
	sent    int64
	// waiting names the signals that have such chunks.
	waiting []string
}

type signalledChunk struct {
	signal string
	at     ecs.ChunkPos
}

// accept keeps a signal until land.
func (ss *signals) accept(parcel *wire.Parcel) error {
	r := wire.Reader{Rest: parcel.Body[1:]}
	name, firstX, lastX, firstZ, lastZ := r.Text(), r.Int(), r.Int(), r.Int(), r.Int()
	const widest = 2*maxSignalDistance/chunkWidth + 2
	if r.Err != nil || uint64(lastX-firstX) > widest || uint64(lastZ-firstZ) > widest {
		return fmt.Errorf("a signal: %w", wire.ErrMalformed)
	}
	if ss.reached == nil || parcel.Tick != ss.sent && len(ss.waiting) == 0 {
		ss.reached = map[signalledChunk]bool{}
	}
	if ss.sent = parcel.Tick; !slices.Contains(ss.waiting, name) {
		ss.waiting = append(ss.waiting, name)
	}
	for x := range int32(lastX-firstX) + 1 {
		for z := range int32(lastZ-firstZ) + 1 {
			chunk := signalledChunk{name, ecs.ChunkPos{X: int32(firstX) + x, Z: int32(firstZ) + z}}
			if _, known := ss.reached[chunk]; !known {
				ss.reached[chunk] = true
			}
		}
	}
	return nil
}

func (ss *signals) land() {
	if len(ss.waiting) == 0 {
		return
	}
	for _, name := range ss.waiting {
		for rows := range ss.store.Batches(withPosition) {
			hears := func(a audience) bool { return a.signal == name && rows.Matches(a.query) }
			if slices.ContainsFunc(ss.world.game.signalled, hears) {
				ss.deliver(name, rows)
			}
		}
	}
	for chunk := range ss.reached {
		ss.reached[chunk] = false
	}
	ss.waiting = ss.waiting[:0]
}

func (ss *signals) deliver(name string, rows ecs.Batch) {
	m := message{stamp: stamp{tick: ss.sent}, name: name, value: Empty.AppendBinary(nil, &struct{}{}, nil)}
	for i, t := range ecs.TransformType.PeekColumn(rows) {
		if ss.reached[signalledChunk{name, BlockAt(t.Position).Chunk()}] {
			m.to = rows.Refs()[i]
			ss.out.sendMessage(&m)
		}
	}
}
