// Package bulk holds an import on its way into a cluster, in bounded memory. Package actors drives it.
//
// A file is first read whole into a [Draft], on the temporary disk of one node. That changes nothing in the cluster.
// The node then checks the draft's UUIDs against the cluster's, and stores its contents as [Page]s. One write of the
// world's clock commits the import. From then on any node can finish it, with a [Job] that gives the pages' parts to
// their regions.
package bulk

import (
	"bytes"
	"encoding/binary"
	"iter"
	"math"
	"time"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/base/spill"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/node/catalog"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/internal/wire/jsonfile"
)

// Kind says what is imported. The numbers are stored.
type Kind uint8

const (
	// Export goes in whole or not at all, while its world is held.
	Export Kind = iota + 1
	// Prefab goes in whole or not at all, while its world runs. Its UUIDs must be new ones, and are not checked.
	Prefab
	// Players are offline players, each of whom goes in or is refused.
	Players
)

// Draft is the contents of an import, and what is to be done with them. The caller closes it.
type Draft struct {
	Kind Kind
	// World is the ID of the world, or empty for [Players]. File is what errors call the input.
	World, File string
	// Tick is an export's, and SameName is set if it was made of a world with this one's name.
	Tick     int64
	SameName bool
	// Replace allows overwriting what exists, and Clear asks for the world to be emptied whatever it holds.
	Replace, Clear bool

	// contents is in the order in which it must go in, and subjects in that of their terms in the catalog.
	contents, subjects spill.Sorter
	entities           int
	key, value         wire.Writer
}

// Contents go in phase by phase. Blocks and entities come first, in one phase for each tier.
const (
	playersPhase = math.MaxUint32 - 1 + iota
	// lastPhase has what must find its entities in place: messages, and their claims to cells.
	lastPhase
)

// Add takes a parcel from a line of the file. An entity goes in after all those of lower tiers.
func (d *Draft) Add(parcel wire.Parcel, tier, line int) {
	phase, order := uint32(tier), uint64(math.MaxUint64)
	switch {
	case !parcel.Target.IsZero() || parcel.IsClaim():
		phase = lastPhase
	case parcel.Kind == wire.Write: // A later write replaces an earlier one.
		order = uint64(parcel.Tick) ^ 1<<63
	}
	d.value = d.value[:0]
	d.value.Parcel(&parcel)
	d.put(phase, parcel.Site(d.World).ID, order)
	for _, id := range parcel.Carries {
		if d.entities++; d.Kind == Export {
			d.addSubject(Subject{Ref: id.Ref, Line: line})
		}
	}
}

func (d *Draft) put(phase uint32, id region.ID, order uint64) {
	d.key = binary.BigEndian.AppendUint32(d.key[:0], phase)
	d.key = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(d.key, uint64(id)), order)
	d.contents.Add(d.key, d.value)
}

// AddPlayer takes an offline player from a line of the file. They go in only if they are given to [Draft.Admit].
func (d *Draft) AddPlayer(player *ecs.Holder, line int) {
	engine.StartBan(player, time.Now())
	d.addSubject(Subject{player.Ref, line, player.AppendBinary(nil, false)})
}

// Admit makes a player a part of the contents, for the home that keeps them.
func (d *Draft) Admit(player Subject, home region.Key) {
	d.value = player.AppendPlayer(d.value[:0])
	d.put(playersPhase, home.ID, 0)
}

// Entities returns how many have been added.
func (d *Draft) Entities() int { return d.entities }

// Close frees its disk and memory.
func (d *Draft) Close() {
	d.contents.Close()
	d.subjects.Close()
}

// Subject is an entity or a player whose UUID the cluster may have already.
type Subject struct {
	Ref  ecs.Ref
	Line int
	// Player is a player's binary form, and is empty for an entity.
	Player []byte
}

// AppendPlayer appends a player as the body of a [wire.Batch] has them.
func (s *Subject) AppendPlayer(w wire.Writer) wire.Writer {
	w.Ref(s.Ref)
	w.Bytes(s.Player)
	return w
}

func (d *Draft) addSubject(s Subject) {
	d.key = binary.BigEndian.AppendUint64(d.key[:0], uint64(catalog.TermOf(wire.Identity{Ref: s.Ref})))
	d.key.Ref(s.Ref)
	d.value = d.value[:0]
	d.value.Count(s.Line)
	d.subjects.Add(d.key, append(d.value, s.Player...))
}

func readSubject(key, value []byte) Subject {
	r := wire.Reader{Rest: value}
	line := int(r.Uint())
	return Subject{ecs.Ref(key[8:]), line, r.Rest}
}

// CheckUnique refuses an export that has one UUID twice.
func (d *Draft) CheckUnique() error {
	if d.Kind != Export {
		return nil
	}
	var last Subject
	for key, value := range d.subjects.All() {
		s := readSubject(key, value)
		if s.Ref == last.Ref {
			return d.Place(s).Refuse("UUID", "%v is given twice: first on line %d", s.Ref, last.Line)
		}
		last = s
	}
	return d.subjects.Err()
}

// Place returns where the file has a subject.
func (d *Draft) Place(s Subject) jsonfile.Place {
	return jsonfile.Place{File: d.File, Line: s.Line, Column: 1}
}

// These bound the subjects that are checked together.
const groupSubjects, groupBytes = 8192, 4 << 20

// Subjects yields them in groups, in the order of their terms. Those with one UUID come together, in the file's order.
func (d *Draft) Subjects() iter.Seq2[[]Subject, error] {
	return func(yield func([]Subject, error) bool) {
		var group []Subject
		size := 0
		for key, value := range d.subjects.All() {
			s := readSubject(key, value)
			s.Player = bytes.Clone(s.Player)
			if group, size = append(group, s), size+len(value); len(group) < groupSubjects && size < groupBytes {
				continue
			}
			if !yield(group, nil) {
				return
			}
			group, size = nil, 0
		}
		if err := d.subjects.Err(); err != nil || len(group) > 0 {
			yield(group, err)
		}
	}
}

// Outcome is what an import did.
type Outcome struct {
	// Players counts those who were stored, or were there already just as the export has them.
	Entities, Players int
	// Replaced is set if the world was emptied first, and Joined if an export was added to entities that it had.
	Replaced, Joined bool `json:",omitzero"`
	// Refused lists the [Players] who exist already.
	Refused []Refusal `json:",omitempty"`
	// Lack is the text of [Job.Lack], for a repeat of the request.
	Lack string `json:",omitempty"`
}

// Refusal is a player who was left out, by their line.
type Refusal struct {
	Line int
	// World is the name of the one that has their UUID, or empty for an offline player.
	World string `json:",omitempty"`
}
