package ecs_test

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/meta"
)

type (
	Velocity struct{ Velocity ecs.Vec3 }
	Health   struct {
		Value float32 `codec:"Value,min=0"`
		Max   float32
	}
	Purse    struct{ Coins int64 }
	Backpack struct{ Items []string }
	Frozen   struct{}
	Stunned  struct{ Ticks int32 }
	Route    struct{ Steps []int32 }
)

var (
	VelocityType = ecs.Define("Velocity", codec.Derive(Velocity{}), ecs.Continuous)
	HealthType   = ecs.Define("Health", codec.Derive(Health{Value: 100, Max: 100}))
	PurseType    = ecs.Define("Purse", codec.Derive(Purse{}))
	BackpackType = ecs.Define("Backpack", codec.Derive(Backpack{Items: []string{"bread"}}))
	FrozenType   = ecs.Define("Frozen", codec.Derive(Frozen{}))
	StunnedType  = ecs.Define("Stunned", codec.Derive(Stunned{}), ecs.Transient)
	RouteType    = ecs.Define("Route", codec.Derive(Route{}), ecs.Local)

	badgesKey = meta.RegisterPersistent(ecs.EntityMeta, "badges", codec.StringArray, nil)
	moodKey   = meta.Register(ecs.EntityMeta, func(ecs.Ref) string { return "calm" }, meta.Named("mood"))

	components = registryOf(VelocityType, HealthType, PurseType, BackpackType, FrozenType, StunnedType, RouteType)
)

func registryOf(types ...ecs.Component) *ecs.Registry {
	r := ecs.NewRegistry()
	if err := r.Add(types...); err != nil {
		panic(err)
	}
	return r
}

// countingStore returns an entity store whose Refs count up from 1.
func countingStore(r *ecs.Registry) *ecs.EntityStore {
	var n uint64
	return ecs.NewEntityStore(r, ecs.EntityStoreConfig{NewRef: func() ecs.Ref { n++; return numberedRef(n) }})
}

func numberedRef(n uint64) (ref ecs.Ref) {
	binary.BigEndian.PutUint64(ref[8:], n)
	return ref
}

func drifter() *ecs.Holder {
	return ecs.NewHolder(ecs.TransformType.With(ecs.Transform{Position: ecs.Vec3{X: 1234.5678, Y: 64, Z: -87.6543}}),
		VelocityType.With(Velocity{ecs.Vec3{X: 3.1415, Z: -2.4762}}))
}

func expectPanic(t *testing.T, want string, f func()) {
	t.Helper()
	defer func() {
		t.Helper()
		if got := fmt.Sprint(recover()); !strings.Contains(got, want) {
			t.Errorf("panic is %q, want it to mention %q", got, want)
		}
	}()
	f()
}

func holderFrom(t testing.TB, r *ecs.Registry, document string) *ecs.Holder {
	t.Helper()
	h, _, err := r.DecodeDocument([]byte(document))
	if err != nil {
		t.Fatal(err)
	}
	return h
}

func addBinary(t testing.TB, s *ecs.Store, src []byte, transient bool) ecs.Entity {
	t.Helper()
	e, err := s.AddBinary(src, ecs.Load, transient)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func expectText(t *testing.T, got []byte, want string) {
	t.Helper()
	if string(got) != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
