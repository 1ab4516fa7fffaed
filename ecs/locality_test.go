package ecs

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/worldmesh/worldmesh/codec"
)

var (
	localityScore = Define("Score", codec.Long)
	localityLabel = Define("Label", codec.String)
)

// localityStore has entities of three archetypes, of which one is not flat.
func localityStore(t *testing.T, count int) (*Store, []Entity) {
	r := NewRegistry()
	if err := r.Add(localityScore, localityLabel); err != nil {
		t.Fatal(err)
	}
	s := NewEntityStore(r, EntityStoreConfig{})
	entities := make([]Entity, count)
	for i := range entities {
		h := NewHolder(localityScore.With(int64(i)))
		switch i / 2 % 3 {
		case 1:
			TransformType.In(h).Ensure().Position.X = float64(i)
		case 2:
			localityLabel.In(h).Put(string(rune('a' + i)))
		}
		entities[i] = s.Add(h, Spawn)
	}
	return s, entities
}

func TestArrangeChangesNothingButTheOrder(t *testing.T) {
	s, entities := localityStore(t, 60)
	s.TrackChanges()
	changes := func() (changed []Entity) {
		s.Changes(true, func(e Entity) { changed = append(changed, e) }, func(Ref, uint64) { t.Error("one went") })
		return changed
	}
	changes()
	*localityScore.Get(s, entities[7]) = -1
	edited, before := entities[7], map[Entity][]byte{}
	for _, e := range entities {
		before[e] = s.AppendBinary(nil, e, true)
	}
	random := rand.New(rand.NewPCG(1, 2))
	random.Shuffle(len(entities), func(i, j int) { entities[i], entities[j] = entities[j], entities[i] })
	s.Arrange(entities)
	for b := range s.Batches(All(localityScore)) {
		localityScore.Column(b)
		for i := 1; i < b.Len(); i++ {
			if slices.Index(entities, b.Entity(i-1)) > slices.Index(entities, b.Entity(i)) {
				t.Fatalf("%v comes before %v", b.Entity(i-1), b.Entity(i))
			}
		}
	}
	for e, want := range before {
		if found, _ := s.ByRef(s.Ref(e)); found != e || !bytes.Equal(s.AppendBinary(nil, e, true), want) {
			t.Errorf("%v is not as it was", e)
		}
	}
	if changed := changes(); !slices.Equal(changed, []Entity{edited}) {
		t.Errorf("%v changed, and %v were reported", edited, changed)
	}
}

func TestFlatRowsCrossAsHoldersDo(t *testing.T) {
	from, entities := localityStore(t, 30)
	to, _ := localityStore(t, 0)
	for _, e := range entities {
		want := from.Copy(e).AppendBinary(nil, true)
		if got := from.AppendBinary(nil, e, true); !bytes.Equal(got, want) {
			t.Fatalf("the row gives %x, and its holder %x", got, want)
		}
		for size := range len(want) {
			if _, err := to.AddBinary(want[:size], MigrateIn, true); err == nil {
				t.Fatalf("%d bytes of %d were taken for an entity", size, len(want))
			}
		}
		added, err := to.AddBinary(want, MigrateIn, true)
		if err != nil {
			t.Fatal(err)
		}
		if got := to.Copy(added).AppendBinary(nil, true); !bytes.Equal(got, want) {
			t.Fatalf("%x arrived as %x", want, got)
		}
	}
}
