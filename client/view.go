package client

import (
	"bytes"
	"encoding/json"

	"github.com/google/uuid"

	"github.com/worldmesh/worldmesh/internal/wire/protocol"
)

// View is what a player sees.
type View struct {
	// Self is the player's network id, and Name their username.
	Self uint64
	Name string
	// Node is the one that the client is connected to, and Reconnects how often it has had to connect again.
	Node       string
	Reconnects int

	// Bytes counts those of all the binary frames that the client has been sent.
	Bytes int64

	World World
	// Tick is the world's, as of the last frame. It is zero on version 1 of the protocol.
	Tick int64
	// Entities holds those in view by network id, the player included. In a crowd, far ones may be up to 2 s old.
	Entities map[uint64]*Entity
	// Private holds the player's own private components.
	Private Components
	// Applied is the number of the last input whose effect the view shows.
	Applied int64
	// Doubles counts entities that came into view while they were in it already, by either of their ids, and Strays
	// the records about one that was not in view. Each is a fault of the server's.
	Doubles, Strays int

	worlds []protocol.World
	uuids  map[uuid.UUID]struct{}
	chunks map[chunkPos]map[int32]section
}

// World describes the world that a player is in.
type World struct {
	Name string
	// TickRate is in ticks a second, and RegionWidth in blocks.
	TickRate, RegionWidth int
	// Wrap is set if opposite edges of the bounds are joined. Bounds is nil in a world with no edge.
	Wrap   bool
	Bounds *Bounds
	// Template is the one that the world is an instance of, if it is.
	Template string
}

// Bounds is a rectangle of a map, in blocks. It includes its minimum and not its maximum.
type Bounds struct{ MinX, MinZ, MaxX, MaxZ int64 }

// Entity is one that a player sees.
type Entity struct {
	ID uint64
	// X and Z are exact to 1/2048 of a block.
	X, Y, Z          float64
	Pitch, Yaw, Roll float32
	UUID             uuid.UUID
	Components       Components
	// Tick is the one at which the entity stood and looked as it does here, to interpolate by.
	Tick int64
}

// Components is a JSON object of components, by name.
type Components []byte

// Get decodes one component into value, and reports whether there is such a component and it fits.
func (c Components) Get(name string, value any) bool {
	var all map[string]json.RawMessage
	return json.Unmarshal(c, &all) == nil && json.Unmarshal(all[name], value) == nil
}

// Player returns the player's own entity, or nil while it is not in view.
func (v *View) Player() *Entity { return v.Entities[v.Self] }

func (v *View) welcome(w protocol.Welcome) {
	if v.worlds != nil {
		v.Reconnects++
	}
	v.Self, v.Name, v.Node, v.worlds = w.ID, w.Name, w.Node, w.Worlds
}

func (v *View) reset(world string) {
	v.Entities, v.uuids = map[uint64]*Entity{}, map[uuid.UUID]struct{}{}
	v.chunks, v.World = map[chunkPos]map[int32]section{}, World{Name: world}
	for _, w := range v.worlds {
		if w.Name == world {
			v.World = World{w.Name, w.TickRate, w.RegionWidth, w.Wrap, (*Bounds)(w.Bounds), w.Template}
		}
	}
}

// records reads one frame of version 1 into a view.
type records struct {
	protocol.Reader
	view  *View
	chunk chunkPos
}

func (v *View) apply(frame []byte) error {
	r := records{Reader: protocol.Read(frame), view: v}
	for len(r.Rest) > 0 {
		if tag := r.Tag(); tag == protocol.Reset {
			v.reset(string(r.Bytes()))
		} else if v.Entities == nil {
			r.Fail()
		} else {
			r.apply(tag)
		}
	}
	if r.Err != nil {
		return errMalformed
	}
	return nil
}

func (r *records) apply(tag protocol.Tag) {
	switch v := r.view; tag {
	case protocol.Move:
		r.position(r.entity())
	case protocol.Chunk:
		r.chunk = chunkPos{int32(r.Int()), int32(r.Int())}
	case protocol.Enter:
		r.enter()
	case protocol.Turn:
		r.rotation(r.entity())
	case protocol.Components:
		e := r.entity()
		e.Components = bytes.Clone(r.Bytes())
	case protocol.Exit:
		v.exit(r.entity())
	case protocol.Private:
		v.Private = bytes.Clone(r.Bytes())
	case protocol.Applied:
		v.Applied = int64(r.Uint())
	case protocol.Section:
		v.takeSection(&r.Reader, r.chunk)
	case protocol.Clear:
		delete(v.chunks, r.chunk)
	default:
		r.Fail()
	}
}

func (r *records) entity() *Entity {
	if e := r.view.Entities[r.Uint()]; e != nil {
		return e
	}
	r.view.Strays++
	return new(Entity)
}

func (r *records) enter() {
	e := &Entity{ID: r.Uint(), UUID: uuid.UUID(r.Raw(16))}
	r.position(e)
	r.rotation(e)
	e.Components = bytes.Clone(r.Bytes())
	r.view.enter(e)
}

func (v *View) exit(e *Entity) {
	delete(v.Entities, e.ID)
	delete(v.uuids, e.UUID)
}

func (v *View) enter(e *Entity) {
	if _, known := v.uuids[e.UUID]; known || v.Entities[e.ID] != nil {
		v.Doubles++
	}
	v.Entities[e.ID], v.uuids[e.UUID] = e, struct{}{}
}

func (r *records) position(e *Entity) {
	x, y, z := r.Position()
	e.X, e.Y, e.Z = float64(r.chunk.x)*protocol.ChunkSize+x, y, float64(r.chunk.z)*protocol.ChunkSize+z
}

func (r *records) rotation(e *Entity) { e.Pitch, e.Yaw, e.Roll = r.Float(), r.Float(), r.Float() }
