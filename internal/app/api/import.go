package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/app/worldfile"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

const (
	// importTime bounds all the attempts at one import. It is less than the life of the keys that keep them from
	// doubling each other's writes.
	importTime = 9 * time.Minute
	// importWindow is how many of its writes are in flight, and so can share a commit.
	importWindow = 1024
)

// Imported is the reply to an import.
type Imported struct {
	Entities int
	// Cells counts the blocks and fluids of a prefab, and Players the offline players of an export.
	Cells, Players int      `json:",omitempty"`
	Warnings       []string `json:",omitempty"`
}

// importPlan is what the first attempt at an import found. Later ones go by it, since they find its writes too.
type importPlan struct {
	Began time.Time
	// Refusal says why nothing may be written, if so.
	Refusal string
	// Resume is set if the world was running.
	Resume bool
}

// agree replaces the plan with that of the first attempt, and returns the context for writing. That outlives the
// caller, because an import that was left half done would be worse than one that was not waited for.
func (p *importPlan) agree(ctx context.Context, r *request) (context.Context, context.CancelFunc, error) {
	p.Began = time.Now()
	plan, err := json.Marshal(p)
	if err == nil {
		plan, err = r.node.Remember(ctx, r.part("plan", 0), plan)
	}
	if err == nil {
		err = json.Unmarshal(plan, p)
	}
	switch {
	case err != nil:
		return nil, nil, err
	case p.Refusal != "":
		return nil, nil, wire.Refuse(wire.Exists, "%s", p.Refusal)
	}
	ctx, cancel := context.WithDeadline(context.WithoutCancel(ctx), p.Began.Add(importTime))
	return ctx, cancel, nil
}

// inject puts parcels into the request's world, many at once. Writes to one region keep their order within each
// tick, since a later one replaces an earlier. The nth entity goes after all those of a lower tier(n), and messages go
// last, so that they find their targets.
func (r *request) inject(ctx context.Context, parcels []wire.Parcel, tier func(n int) int, progress *importProgress,
) error {
	stages, entities := map[int][][]int{}, 0
	writesTo := map[region.Key][]int{}
	for i, parcel := range parcels {
		stage := math.MaxInt
		switch {
		case parcel.Kind == wire.Write:
			writesTo[parcel.To] = append(writesTo[parcel.To], i)
			continue
		case parcel.Kind == wire.Arrival && parcel.Target.IsZero():
			stage, entities = tier(entities), entities+1
		}
		stages[stage] = append(stages[stage], []int{i})
	}
	for _, writes := range writesTo {
		slices.SortStableFunc(writes, func(a, b int) int { return cmp.Compare(parcels[a].Tick, parcels[b].Tick) })
		stages[0] = append(stages[0], writes)
	}
	for _, stage := range slices.Sorted(maps.Keys(stages)) {
		if err := r.injectRuns(ctx, parcels, stages[stage], progress); err != nil {
			return err
		}
	}
	return nil
}

// injectRuns injects each run of parcels, given by their indexes, in its order.
func (r *request) injectRuns(ctx context.Context, parcels []wire.Parcel, runs [][]int, progress *importProgress) error {
	return inWindow(ctx, len(runs), func(ctx context.Context, run int) error {
		for _, i := range runs[run] {
			if err := r.node.Inject(ctx, r.part("parcel", i), r.PathValue("world"), parcels[i]); err != nil {
				return err
			}
			progress.of(&parcels[i]).done.Add(1)
		}
		return nil
	})
}

// inWindow makes count writes, importWindow at a time, and stops at the first that fails.
func inWindow(ctx context.Context, count int, write func(context.Context, int) error) error {
	group, writing := errgroup.WithContext(ctx)
	group.SetLimit(importWindow)
	for i := 0; i < count && writing.Err() == nil; i++ {
		group.Go(func() error { return write(writing, i) })
	}
	return cmp.Or(group.Wait(), ctx.Err())
}

// fileName returns what errors should call the body.
func (r *request) fileName() string {
	return fmt.Sprintf("%.1000s", cmp.Or(r.URL.Query().Get("name"), "body"))
}

// ParsePosition reads X,Y,Z.
func ParsePosition(text string) (at ecs.BlockPos, err error) {
	parts := strings.Split(text, ",")
	for i, axis := range []*int32{&at.X, &at.Y, &at.Z} {
		var n int64
		if len(parts) == 3 {
			n, err = strconv.ParseInt(strings.TrimSpace(parts[i]), 10, 32)
		}
		if *axis = int32(n); err != nil || len(parts) != 3 {
			return at, fmt.Errorf("must be three whole numbers, such as 100,64,-20, got %.60q", text)
		}
	}
	return at, nil
}

func placePrefab(ctx context.Context, r *request) (reply, error) {
	w, err := r.world()
	if err != nil {
		return reply{}, err
	}
	at, err := ParsePosition(cmp.Or(r.URL.Query().Get("at"), "0,0,0"))
	if err != nil {
		return reply{}, badRequest("the parameter at %v", err)
	}
	prefab, err := worldfile.ReadPrefab(r.fileName(), bytes.NewReader(r.body), w)
	if err != nil {
		return reply{}, err
	}
	r.body = nil
	var parcels []wire.Parcel
	fresh := func() ecs.Ref { return ecs.Ref(uuid.New()) }
	if err := prefab.Place(at, fresh, func(p wire.Parcel) { parcels = append(parcels, p) }); err != nil {
		return reply{}, wire.Refuse(wire.Invalid, "%s: %v", r.fileName(), err)
	}
	plan, progress := new(importPlan), progressOf(parcels, 0)
	ctx, cancel, err := plan.agree(ctx, r)
	if err != nil {
		return reply{}, err
	}
	defer cancel()
	if err := r.inject(ctx, parcels, prefab.Tier, progress); err != nil {
		return reply{}, r.stopped(plan, err, progress.String(), PrefabAdvice)
	}
	return replyValue(Imported{Entities: prefab.Entities(), Cells: prefab.Cells(), Warnings: prefab.Warnings})
}
