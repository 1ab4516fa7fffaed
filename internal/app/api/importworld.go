package api

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/app/worldfile"
	"github.com/worldmesh/worldmesh/internal/base/spill"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/export"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

// importWorld makes a lasting world of an export at tick 0, whose header has a world file. It is filled as any made
// world is, so it appears whole or not at all, and its regions go straight to storage.
func importWorld(ctx context.Context, r *request) (reply, error) {
	reader, err := export.NewReader(r.fileName(), r.upload.Reader())
	if err != nil {
		return reply{}, err
	}
	fresh := &newContents{}
	defer fresh.parcels.Close()
	var done Imported
	if done.Warnings, err = fresh.readHeader(reader.Header, r.fileName(), r.node.Game()); err != nil {
		return reply{}, err
	}
	if r.node.World(fresh.spec.Name) == nil { // Otherwise the key alone decides.
		if err := fresh.read(reader, r.fileName()); err != nil {
			return reply{}, err
		}
		r.upload.Close()
		if err := fresh.renameTaken(ctx, r.node.Taken); err != nil {
			return reply{}, err
		}
	}
	key := ""
	if source := r.URL.Query().Get("source"); source != "" {
		key = fmt.Sprintf("source/%x", xxh3.HashString128(source).Bytes())
	} else if r.once.Key != "" {
		key = fmt.Sprintf("%x", xxh3.HashString128Seed(r.once.Key, r.once.Print).Bytes())
	}
	if err := r.node.MakeWorld(ctx, key, fresh, fresh.refs); err != nil {
		return reply{}, err
	}
	done.Entities, done.Renamed = len(fresh.refs), len(fresh.renamed)
	return replyValue(done)
}

// newContents is a world that has been read and checked, and waits on the temporary disk.
type newContents struct {
	spec  world.Spec
	world *world.World
	// parcels has each after its length. It is whole once complete is set.
	parcels  spill.File
	complete bool
	// refs are the UUIDs that the entities will have, and renamed those of them that are new, by the old.
	refs    []ecs.Ref
	renamed map[ecs.Ref]ecs.Ref
}

// readHeader takes those of the header's settings that the game has, since the sender may have been another build.
func (c *newContents) readHeader(header export.Header, name string, game *world.Game) (warnings []string, _ error) {
	if header.File == "" || header.Tick != 0 {
		return nil, wire.Refuse(wire.Invalid, `%s: the first line must have a "File", and the "Tick" 0; `+
			"to restore a world that has run, make it and import the export into it", name)
	}
	file, err := worldfile.ParseText(name+": File", []byte(header.File), game)
	if err != nil {
		return nil, err
	}
	c.spec = file.World.Spec()
	for _, plugin := range worldfile.AddSettings(&c.spec, game, []byte(header.Settings)) {
		warnings = append(warnings, fmt.Sprintf("the game lacks the plugin %.80q, so the map's settings for it are left out", plugin))
	}
	if c.world, err = game.World(c.spec); err != nil {
		return nil, wire.Refuse(wire.Invalid, "%s: %v", name, err)
	}
	return warnings, nil
}

func (c *newContents) read(reader *export.Reader, name string) error {
	var refusal error
	var scratch wire.Writer
	reader.Player = func(*ecs.Holder) {
		refusal = wire.Refuse(wire.Invalid, "%s:%d: a new world can have no players", name, reader.Line())
	}
	reader.Forgetful = true
	err := reader.Parcels(c.world, func(parcel wire.Parcel) {
		if len(c.refs)+len(parcel.Carries) > worldfile.MaxMapEntities {
			refusal = wire.Refuse(wire.TooLarge, "%s has too many entities: the limit is %d", name, worldfile.MaxMapEntities)
			return
		}
		for _, id := range parcel.Carries {
			c.refs = append(c.refs, id.Ref)
		}
		scratch = append(scratch[:0], 0, 0, 0, 0)
		scratch.Parcel(&parcel)
		binary.BigEndian.PutUint32(scratch, uint32(len(scratch)-4))
		_, _ = c.parcels.Write(scratch) // The error sticks.
	})
	slices.SortFunc(c.refs, ecs.Ref.Compare)
	for i := 1; i < len(c.refs) && refusal == nil; i++ {
		if c.refs[i] == c.refs[i-1] {
			refusal = wire.Refuse(wire.Invalid, "%s: the UUID %v is given twice", name, c.refs[i])
		}
	}
	_, unwritten := c.parcels.Write(nil)
	c.complete = true
	return cmp.Or(err, refusal, unwritten)
}

// renameTaken finds other UUIDs for the entities whose own the cluster has, as it does when a world is a copy of another.
func (c *newContents) renameTaken(ctx context.Context, taken func(context.Context, []ecs.Ref) ([]ecs.Ref, error)) error {
	c.renamed = map[ecs.Ref]ecs.Ref{}
	original := map[ecs.Ref]ecs.Ref{}
	for asked := c.refs; len(asked) > 0; {
		clashes, err := taken(ctx, asked)
		if err != nil {
			return err
		}
		asked = nil
		for _, ref := range clashes {
			next, first := engine.DeriveRef(c.world, "Map/"+ref.String(), 0), cmp.Or(original[ref], ref)
			c.renamed[first], original[next], asked = next, first, append(asked, next)
		}
	}
	for i, ref := range c.refs {
		c.refs[i] = cmp.Or(c.renamed[ref], ref)
	}
	return nil
}

func (c *newContents) Spec([]byte) (world.Spec, error) { return c.spec, nil }

func (c *newContents) Populate(made *world.World, emit func(wire.Parcel)) error {
	if !c.complete {
		return errors.New("a world of that name was deleted just now; import this one again")
	}
	in, length := bufio.NewReaderSize(c.parcels.Reader(), 1<<20), make([]byte, 4)
	for {
		if _, err := io.ReadFull(in, length); err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		stored := make([]byte, binary.BigEndian.Uint32(length))
		_, err := io.ReadFull(in, stored)
		parcel := (&wire.Reader{Rest: stored}).ParcelFor(c.spec.Name)
		if parcel.To.World != "" { // The world had no ID yet when the parcel was read.
			parcel.To.World = engine.WorldID(made)
		}
		if err == nil && len(parcel.Carries) == 1 && !c.renamed[parcel.Carries[0].Ref].IsZero() {
			parcel, err = worldfile.Reidentify(made, parcel, c.renamed[parcel.Carries[0].Ref])
		}
		if err != nil {
			return err
		}
		emit(parcel)
	}
}
