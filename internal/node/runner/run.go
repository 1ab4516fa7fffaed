// Package runner drives one process's nodes through a lockstep run. It gives package lockstep what that leaves out:
// goroutines for the regions, reliable rounds over the mesh, and a way for processes to find each other.
package runner

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"

	"github.com/worldmesh/worldmesh/internal/base/cores"
	"github.com/worldmesh/worldmesh/internal/base/tabular"
	"github.com/worldmesh/worldmesh/internal/engine/lockstep"
	"github.com/worldmesh/worldmesh/internal/export"
	"github.com/worldmesh/worldmesh/internal/mesh"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

// Run describes one process's part in a lockstep run.
type Run struct {
	World    *world.World
	Populate lockstep.Population
	// From is the last tick that has run, and To the last that will.
	From, To int64
	// Until, if set, ends the run early, at the first tick for which it holds, From included. Every node asks it, so it
	// must be safe for concurrent use, and the same in every process.
	Until func(tick int64, figures []byte) (bool, error)

	// Meshes has one mesh for each node in this process.
	Meshes []*mesh.Mesh
	// Peers lists the address of every node of the run, in an order that all agree on. Nil means those of Meshes.
	Peers []string

	// Settled, if set, is called at From and after each tick, with the world's figures.
	Settled func(tick int64, figures []byte) error
	// Unobserved says that Settled has no use for the figures. If nothing in any process may read them, those
	// that are on demand are not measured.
	Unobserved bool
	// Ending, if set, is told which tick is the last, before any export of it.
	Ending func(tick int64)
	// Export is given the whole world, in order, at the ticks that Exports names. Processes may name different ones.
	Export  func(tick int64, lines iter.Seq[wire.Line]) error
	Exports Schedule
	// Sample is given the fields that Samples names, of the whole world. It must not keep the table.
	Sample  func(tick int64, taken *tabular.Table) error
	Samples Sampling
	// Between, if set, is called after all of those, with the nodes of this process. They stand still until it returns,
	// and it may read them. After a run that succeeds they can be read for good.
	Between func(ctx context.Context, nodes []*lockstep.Node) error
}

// Schedule names ticks of a run.
type Schedule struct {
	// Every names the multiples of each of its numbers.
	Every []int64
	Last  bool
}

// Result sums up a whole run. Every process gets the same.
type Result struct {
	lockstep.Counts
	// Tick is the last that ran.
	Tick int64
	Hash export.Hash
}

// Run runs the world. If it fails on any node, or a node falls silent, it fails on every node with that cause.
func (run Run) Run(ctx context.Context) (Result, error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	if run.Peers == nil {
		for _, m := range run.Meshes {
			run.Peers = append(run.Peers, m.Address())
		}
	}
	pool := newDispatcher()
	defer pool.close()
	drivers, halt := make([]*driver, len(run.Meshes)), &halt{arrive: make(chan struct{}), leave: make(chan struct{})}
	for i, m := range run.Meshes {
		drivers[i] = &driver{
			run: &run, observes: i == 0, link: newLink(m, run.Peers, fail),
			regions: newRegionActors(m.System(), pool), halt: halt,
		}
	}
	// Game code may be busy for long, or for ever, and must not keep a failure from being reported.
	finished := make(chan struct{})
	go func() {
		defer close(finished)
		if err := run.drive(ctx, drivers, fail); err != nil {
			fail(err)
		}
	}()
	select {
	case <-finished:
	case <-ctx.Done():
	}
	err := context.Cause(ctx)
	var leaving sync.WaitGroup
	for _, d := range drivers {
		leaving.Go(func() { d.leave(ctx, err) })
	}
	leaving.Wait()
	if err != nil {
		return Result{}, err
	}
	for _, d := range drivers {
		d.regions.retired = true
	}
	return drivers[0].result, nil
}

// drive populates this process's nodes in one pass, and then runs each of them.
func (run *Run) drive(ctx context.Context, drivers []*driver, fail func(error)) error {
	plan, err := lockstep.NewPlan(len(run.Peers), run.Populate)
	if err != nil {
		return err
	}
	nodes := make([]*lockstep.Node, len(drivers))
	for i, d := range drivers {
		d.node = lockstep.NewNode(lockstep.Config{
			World: run.World, Plan: plan, Index: d.link.self, Tick: run.From, Last: run.To, Cores: cores.Process,
			Each:    func(regions []*lockstep.Region) error { return d.regions.each(ctx, regions) },
			Stopped: d.regions.release, Context: ctx,
		})
		nodes[i], d.halt.nodes = d.node, nodes
	}
	if err := ahead(run.Populate).Fill(nodes); err != nil {
		return err
	}
	run.Populate = nil // It may hold a whole export.
	var running sync.WaitGroup
	for _, d := range drivers {
		running.Go(func() {
			if err := d.drive(ctx); err != nil {
				fail(err)
			}
		})
	}
	running.Wait()
	return nil
}

// ahead makes a population on a goroutine of its own, so that this goes on while regions take parcels in.
func ahead(populate lockstep.Population) lockstep.Population {
	const batchSize, depth = 2048, 16
	return func(yield func(wire.Parcel)) (err error) {
		full, empty := make(chan []wire.Parcel, depth), make(chan []wire.Parcel, depth)
		for range depth {
			empty <- nil
		}
		go func() {
			defer close(full)
			batch := <-empty
			err = populate(func(p wire.Parcel) {
				if batch = append(batch, p); len(batch) == batchSize {
					full <- batch
					batch = <-empty
				}
			})
			full <- batch
		}()
		for batch := range full {
			for i := range batch {
				yield(batch[i])
			}
			empty <- batch[:0]
		}
		return err
	}
}

// driver takes one node through the run's ticks, exports and final sums.
type driver struct {
	run     *Run
	node    *lockstep.Node
	link    *link
	regions *regionActors
	halt    *halt
	// observes is set on the one node of a process that makes the run's calls.
	observes  bool
	schedules []Schedule // by node
	samplers  []*sampler // by node; nil for one that wants no samples
	result    Result

	// calling is held during each of the run's calls, so that none outlasts the run.
	calling sync.Mutex
}

func (d *driver) drive(ctx context.Context) error {
	if err := d.agree(ctx); err != nil {
		return err
	}
	transport := func(frames [][]byte) ([][]byte, error) { return d.link.exchange(ctx, frames) }
	for {
		if err := d.node.Advance(transport); err != nil {
			return err
		}
		last, err := d.observe(ctx, d.node.Tick())
		if err != nil {
			return err
		}
		if last {
			return d.sum(ctx)
		}
	}
}

// observe shows a tick to whatever follows the run, and reports whether it is the last.
func (d *driver) observe(ctx context.Context, tick int64) (last bool, err error) {
	if d.run.Until != nil {
		if last, err = d.run.Until(tick, d.node.Figures()); err != nil {
			return false, err
		}
	}
	if last = last || tick == d.run.To; last && d.observes && d.run.Ending != nil {
		d.run.Ending(tick)
	}
	if d.observes && d.run.Settled != nil {
		if err := d.call(ctx, func() error { return d.run.Settled(tick, d.node.Figures()) }); err != nil {
			return false, err
		}
	}
	if err := d.sample(ctx, tick, last); err != nil {
		return false, err
	}
	if err := d.export(ctx, tick, last); err != nil || d.run.Between == nil {
		return last, err
	}
	return last, d.standStill(ctx)
}

func (d *driver) call(ctx context.Context, callback func() error) error {
	d.calling.Lock()
	defer d.calling.Unlock()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return callback()
}

func (d *driver) leave(ctx context.Context, failure error) {
	d.link.leave(ctx, failure)
	d.calling.Lock()
	defer d.calling.Unlock()
	d.regions.stop()
}

// agree checks that every node has the same peers, and learns which of them want exports and samples when.
func (d *driver) agree(ctx context.Context) error {
	var own Schedule
	var samples Sampling
	if d.observes {
		own, samples = d.run.Exports, d.run.Samples
	}
	var w wire.Writer
	roster := fmt.Sprint(d.run.Peers)
	w.Text(roster)
	w.Bool(d.run.Unobserved && d.run.Until == nil && d.run.Between == nil)
	w.Bool(own.Last)
	w.Count(len(own.Every))
	for _, every := range own.Every {
		w.Int(every)
	}
	samples.write(&w)
	unobserved := true
	return d.link.share(ctx, w, func(r *wire.Reader) error {
		if r.Text() != roster {
			return errors.New("more processes were started than the run has nodes, and they met in different groups")
		}
		unobserved = r.Bool() && unobserved
		d.node.SetUnobserved(unobserved)
		schedule := Schedule{Last: r.Bool()}
		for range r.Count() {
			schedule.Every = append(schedule.Every, max(r.Int(), 1))
		}
		sampler, err := readSampler(r, d.run.World)
		d.schedules, d.samplers = append(d.schedules, schedule), append(d.samplers, sampler)
		return err
	})
}

// export brings the world to each node that wants it at this tick. After the last tick it also hashes it.
func (d *driver) export(ctx context.Context, tick int64, last bool) error {
	wanted := make([]bool, len(d.schedules))
	for i, s := range d.schedules {
		wanted[i] = last && s.Last || slices.ContainsFunc(s.Every, func(every int64) bool { return tick%every == 0 })
	}
	gather := slices.Contains(wanted, true)
	if !gather && !last {
		return nil
	}
	var own exportPart
	if err := d.node.Export(func(line wire.Line) { own.add(line, gather) }); err != nil {
		return err
	}
	if d.result.Hash = own.hash; !gather {
		return nil
	}
	var lines export.Lines
	err := own.pages.gather(ctx, d.link, wanted, func(r *wire.Reader) {
		lines.Add(wire.Line{Key: r.Bytes(), JSON: r.Bytes()})
	})
	if err != nil || !wanted[d.link.self] {
		return err
	}
	return d.call(ctx, func() error { return d.run.Export(tick, lines.Sorted()) })
}

func (d *driver) sum(ctx context.Context) error {
	var w wire.Writer
	counts, hash := d.node.Counts(), d.result.Hash
	w.Int(counts.Entities)
	w.Int(counts.Regions)
	w.Int(counts.Migrations)
	w.Int(counts.DeadLetters)
	w.Int(counts.Undelivered)
	w.Fixed(hash.Hi)
	w.Fixed(hash.Lo)
	d.result = Result{Tick: d.node.Tick()}
	return d.link.share(ctx, w, func(r *wire.Reader) error {
		d.result.Add(lockstep.Counts{
			Entities: r.Int(), Regions: r.Int(), Migrations: r.Int(), DeadLetters: r.Int(), Undelivered: r.Int(),
		})
		d.result.Hash.Merge(export.Hash{Hi: r.Fixed(), Lo: r.Fixed()})
		return nil
	})
}
