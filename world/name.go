package world

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/patch/seed"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// NameType lets code find an entity that it has never met, such as "guild/Wolves", or refer to one before it exists.
// An entity that is spawned with this component gets the UUID that [World.RefOf] gives for the name.
//
// A world has at most one entity of a name, which is free again when that is removed. Of those who spawn it in one
// tick, the first in the order of messages succeeds, and the others get [NameTaken].
//
// A name is 1 to 256 bytes of UTF-8, in which letter case and spaces count. Do not change it afterwards.
var NameType = ecs.Define("world.Name", codec.String.With(codec.Check(checkName)))

// NameTaken comes, with the name, to an entity whose [Entity.Spawn] came to nothing. A game need not handle it.
var NameTaken = DefineMessage("world.NameTaken", codec.String)

const maxNameBytes = 256

func checkName(name string) error {
	if name == "" || len(name) > maxNameBytes || !utf8.ValidString(name) {
		return fmt.Errorf("must be 1 to %d bytes of UTF-8, got %.80q", maxNameBytes, name)
	}
	return nil
}

// RefOf returns the UUID of the entity with a name, whether or not there is one. It follows from that name and the
// world's, whatever the seed. No two instances share one, even if they have had the same name.
func (w *World) RefOf(name string) ecs.Ref { return seed.RefOfName(w.label(), name) }

// namedRef returns the UUID that a holder's name gives it, and false if it has no name.
func (w *World) namedRef(h *ecs.Holder) (ecs.Ref, bool) {
	name := NameType.In(h).Get()
	if name == nil {
		return ecs.Ref{}, false
	}
	if err := checkName(*name); err != nil {
		panic("world: the name of an entity " + err.Error())
	}
	return w.RefOf(*name), true
}

// One region decides who has a name: the home of its UUID. A name is taken if its entity lives in that home, or is
// listed there as away.

// nameWrite is what a name's home is told.
type nameWrite struct {
	verb nameVerb
	ref  ecs.Ref
	// A spawn has the stamp of its sender, and the new entity in binary.
	stamp
	entity []byte
}

// nameVerb is what a [nameWrite] does. Those that land together do so in this order.
type nameVerb byte

const (
	nameAway  nameVerb = iota // a world is being filled, and the entity starts elsewhere
	nameFreed                 // the entity was removed elsewhere
	nameSpawn
)

func (w *World) nameParcel(write nameWrite) wire.Parcel {
	body := wire.Writer{writeName, byte(write.verb)}
	body.Ref(write.ref)
	write.write(&body)
	return wire.Parcel{Kind: wire.Write, To: w.key(region.HomeOf(write.ref[:])), Body: append(body, write.entity...)}
}

func readNameWrite(body []byte) (nameWrite, error) {
	r := wire.Reader{Rest: body}
	r.Byte()
	write := nameWrite{verb: nameVerb(r.Byte()), ref: r.Ref(), stamp: readStamp(&r)}
	if write.entity = slices.Clone(r.Rest); r.Err != nil || write.verb > nameSpawn {
		return write, fmt.Errorf("a write to a name: %w", wire.ErrMalformed)
	}
	return write, nil
}

// spawnNamed asks a name's home to spawn a copy of a holder.
func (e Entity) spawnNamed(h *ecs.Holder, ref ecs.Ref) {
	w := e.worker
	child := w.world.child(h, ref)
	w.out.send(w.world.nameParcel(nameWrite{nameSpawn, ref, e.stamp(), child.AppendBinary(nil, true)}))
}

// listAway returns the parcel that must go with an Arrival which fills a world, if that has a name and a position.
func (w *World) listAway(arrival *wire.Parcel) (wire.Parcel, bool) {
	if ref := arrival.Carries[0].Ref; seed.IsName(ref) && !arrival.To.ID.IsHome() {
		return w.nameParcel(nameWrite{verb: nameAway, ref: ref}), true
	}
	return wire.Parcel{}, false
}

// nameLine is the export line of a write that has not reached its home.
type nameLine struct{ NameWrite []byte }

func exportNameWrite(body []byte) wire.Line {
	line, _ := json.Marshal(nameLine{body}) // it holds nothing that JSON cannot
	return wire.Line{Key: slices.Clone(body), JSON: line}
}

func (w *World) importNameWrite(text []byte) ([]wire.Parcel, error) {
	var line nameLine
	if err := json.Unmarshal(text, &line); err != nil {
		return nil, err
	}
	write, err := readNameWrite(line.NameWrite)
	return []wire.Parcel{w.nameParcel(write)}, err
}

// names is a region's part in keeping names unique. It is empty but in a home.
type names struct {
	*contents
	// away holds the names of this home whose entities are elsewhere, or on their way. An export has no need of it,
	// since it follows from the entities.
	away map[ecs.Ref]struct{}
	// unsaved holds those that have come or gone since the last Changes or Save.
	unsaved map[ecs.Ref]struct{}
	writes  []nameWrite
}

func (ns *names) decides(ref ecs.Ref) bool { return seed.IsName(ref) && region.HomeOf(ref[:]) == ns.id }

func (ns *names) taken(ref ecs.Ref) bool {
	_, away := ns.away[ref]
	return away || ns.Has(ref)
}

// setAway notes that any entity has left the region, or is no longer elsewhere.
func (ns *names) setAway(ref ecs.Ref, away bool) {
	if !ns.decides(ref) {
		return
	}
	if _, was := ns.away[ref]; was != away && ns.durable {
		mark(&ns.unsaved, ref)
	}
	if away {
		mark(&ns.away, ref)
	} else {
		delete(ns.away, ref)
	}
}

// free follows the removal of any entity.
func (ns *names) free(ref ecs.Ref) {
	if seed.IsName(ref) && !ns.decides(ref) {
		ns.out.send(ns.world.nameParcel(nameWrite{verb: nameFreed, ref: ref}))
	}
}

// checkSpawn refuses a caller's spawn that could give a name twice, or an entity that its name would not find.
func (ns *names) checkSpawn(h *ecs.Holder) error {
	if ref, named := ns.world.namedRef(h); named && ref != h.Ref {
		return wire.Refuse(wire.Invalid, "an entity with that name must have the UUID %v", ref)
	}
	switch {
	case !seed.IsName(h.Ref):
	case !ns.decides(h.Ref):
		return wire.Refuse(wire.Invalid, "only the home of a name can spawn it")
	case ns.taken(h.Ref):
		return wire.Refuse(wire.Exists, "entity %v already exists", h.Ref)
	}
	return nil
}

// accept keeps a write until Land.
func (ns *names) accept(body []byte) error {
	write, err := readNameWrite(body)
	if err == nil {
		ns.writes = append(ns.writes, write)
	}
	return err
}

func (ns *names) land() {
	if len(ns.writes) == 0 {
		return
	}
	lots := ns.order()
	slices.SortFunc(ns.writes, func(a, b nameWrite) int {
		if a.verb != b.verb {
			return int(a.verb) - int(b.verb)
		}
		return a.compare(b.stamp, lots)
	})
	for i := range ns.writes {
		if write := &ns.writes[i]; write.verb == nameSpawn {
			ns.spawn(write)
		} else {
			ns.setAway(write.ref, write.verb == nameAway && !ns.Has(write.ref))
		}
	}
	ns.writes = nil
}

func (ns *names) spawn(write *nameWrite) {
	game := ns.world.game
	h, err := game.components.DecodeBinary(write.entity, true)
	switch {
	case err != nil:
		ns.faults.report(fmt.Errorf("the spawn of %v by entity %v: %w", write.ref, write.from, err))
	case !ns.taken(write.ref):
		ns.setAway(write.ref, true)
		arrival := ns.world.arrival(h, ecs.Spawn)
		arrival.Tick = write.tick
		ns.out.send(arrival)
	case game.messages[NameTaken.name] != nil:
		value := NameTaken.codec.AppendBinary(nil, NameType.In(h).Ensure(), nil)
		ns.out.sendMessage(&message{stamp: write.stamp, to: write.from, name: NameTaken.name, value: value})
	}
}

func (ns *names) save(all bool, visit func(wire.Row)) {
	refs := ns.unsaved
	if all {
		refs = ns.away
	}
	for _, ref := range slices.SortedFunc(maps.Keys(refs), ecs.Ref.Compare) {
		row := wire.Row{Key: append([]byte{keyName}, ref[:]...)}
		if _, away := ns.away[ref]; away {
			row.Value = []byte{byte(nameAway)}
		}
		visit(row)
	}
	ns.unsaved = nil
}

func (ns *names) restore(ref []byte) error {
	if len(ref) != len(ecs.Ref{}) {
		return fmt.Errorf("name: %w", wire.ErrMalformed)
	}
	mark(&ns.away, ecs.Ref(ref))
	return nil
}
