package api

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/app/worldfile"
	"github.com/worldmesh/worldmesh/internal/base/spill"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/export"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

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

func (c *newContents) read(reader *export.Reader, name string) error {
	var refusal error
	var scratch wire.Writer
	reader.Player = func(*ecs.Holder) {
		refusal = wire.Refuse(wire.Invalid, "%s:%d: a map can have no players", name, reader.Line())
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

// maxNamed is how many renamed entities a warning lists.
const maxNamed = 20

// renameWarning names those who were renamed. A reference may be in any form, and in a component that this game does not
// know, so none is changed.
func (c *newContents) renameWarning() string {
	var named []string
	for i, old := range slices.SortedFunc(maps.Keys(c.renamed), ecs.Ref.Compare) {
		if i == maxNamed {
			named = append(named, fmt.Sprintf("and %d more", len(c.renamed)-i))
			break
		}
		named = append(named, fmt.Sprintf("%v is now %v", old, c.renamed[old]))
	}
	return fmt.Sprintf("world %q has entities whose UUIDs the cluster had already: %s; whatever refers to an old UUID "+
		"still means the cluster's entity, and not this world's", c.spec.Name, strings.Join(named, ", "))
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
			parcel.To.World = made.ID()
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
