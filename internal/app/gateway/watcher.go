package gateway

import (
	"math"
	"slices"
	"time"

	"github.com/coder/websocket"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/internal/wire/protocol"
)

const (
	// A watcher is sent entities while there are at most fewEntities in at most fewRegions. Past that it is sent
	// density, until they are a fifth fewer.
	fewEntities = 5000
	fewRegions  = 256
	// maxRegions bounds the regions that one watcher keeps awake.
	maxRegions = 4096
	// maxGrid is how many cells of density span a view, before they are aligned.
	maxGrid = 256
	// Blocks are sent for up to maxBlockChunks, and for at most blockTime in one frame.
	maxBlockChunks = 4096
	blockTime      = 5 * time.Millisecond
)

// watcher is what one admin has been shown.
type watcher struct {
	conn  *conn
	scene *scene
	// area is in blocks, and within the world.
	area   protocol.Bounds
	blocks bool
	// begun is set once the scene's Reset has been sent, and detailed while entities are wanted.
	begun, detailed bool
	// held has the version that was sent of each chunk's blocks.
	held map[*chunk]uint64
	// regions are those of the scene that existed when they were listed.
	regions []region.ID
	listed  time.Duration
	// frames counts the hub's, of which a watcher gets only some.
	frames int

	followed uint64
	// found is set while the followed entity is in the scene.
	found bool
}

func (w *watcher) look(s *scene, gaze protocol.Gaze) {
	if w.scene != s {
		w.leaveScene()
	}
	within := func(a axis, x float64) int64 {
		return int64(min(max(x, float64(a.low)), float64(a.high)))
	}
	w.scene, w.blocks, w.area = s, gaze.Blocks, protocol.Bounds{
		MinX: within(s.x, math.Floor(gaze.MinX)), MinZ: within(s.z, math.Floor(gaze.MinZ)),
		MaxX: within(s.x, math.Ceil(gaze.MaxX)), MaxZ: within(s.z, math.Ceil(gaze.MaxZ)),
	}
}

func (w *watcher) leaveScene() {
	for c := range w.held {
		w.scene.release(c)
	}
	clear(w.held)
	w.scene, w.begun, w.detailed, w.listed = nil, false, false, 0
}

// overlaps reports whether any of a square is in view.
func (w *watcher) overlaps(x, z, width int64) bool {
	return x < w.area.MaxX && x+width > w.area.MinX && z < w.area.MaxZ && z+width > w.area.MinZ
}

// show sends a frame if one is due. A watcher that is behind misses frames, since each replaces the last.
func (w *watcher) show(out *frame) {
	s := w.scene
	if w.frames++; s == nil || w.frames%2 != 0 || !w.detailed && w.frames%4 != 0 || w.conn.behind() {
		return
	}
	if out.reset(); !w.begun {
		w.begun = true
		out.Tag(protocol.Reset)
		out.Bytes([]byte(s.name))
	}
	regions := w.regionsInView()
	grid := w.count(regions)
	limit := fewEntities * 4 / 5
	if w.detailed {
		limit = fewEntities
	}
	// Detail is asked for only once the regions have said how much it would be, and shown once most of it has come.
	w.detailed = grid.total <= limit && len(regions) <= fewRegions && (w.detailed || 2*grid.waiting <= len(regions))
	waiting := 0
	for i := 0; w.detailed && i < len(regions); i++ {
		if s.need(s.topic(regions[i])).snapshots == 0 {
			waiting++
		}
	}
	if w.writeBlocks(out); w.detailed && 2*waiting <= len(regions) {
		w.writeEntities(out)
	} else {
		grid.write(out)
	}
	w.conn.send(websocket.MessageBinary, out.Records)
	e := s.entities[w.followed]
	if w.found = e != nil; w.found {
		w.conn.sendJSON(followed(e.id, s.name, e.Position))
	}
}

func (w *watcher) regionWidth() int64 {
	return int64(w.scene.world.Spec().RegionChunks) * ecs.ChunkSize
}

func (w *watcher) regionsInView() (ids []region.ID) {
	s, width := w.scene, w.regionWidth()
	if s.now-w.listed >= 500*time.Millisecond {
		w.regions, w.listed = s.feeds.Regions(s.world.ID()), s.now
	}
	for _, id := range w.regions {
		if x, z := id.Cell(); len(ids) < maxRegions && w.overlaps(int64(x)*width, int64(z)*width, width) {
			ids = append(ids, id)
		}
	}
	return ids
}

// grid is the density of a view. Its cells are aligned to the origin, so they stand still while the view pans.
type grid struct {
	x, z, cell, columns, rows int64
	counts                    []uint32
	// total is the number of entities, and waiting that of the regions which have yet to say.
	total, waiting int
}

func (w *watcher) count(regions []region.ID) grid {
	s, a, width := w.scene, w.area, w.regionWidth()
	fine := width / wire.DensitySide
	g := grid{cell: fine}
	for g.cell*maxGrid < max(a.MaxX-a.MinX, a.MaxZ-a.MinZ) {
		g.cell *= 2
	}
	align := func(x int64) int64 { return x - (x%g.cell+g.cell)%g.cell }
	g.x, g.z = align(a.MinX), align(a.MinZ)
	g.columns, g.rows = (a.MaxX-g.x+g.cell-1)/g.cell, (a.MaxZ-g.z+g.cell-1)/g.cell
	g.counts = make([]uint32, g.columns*g.rows)
	for _, id := range regions {
		topic := s.topic(id)
		topic.Density = true
		r := wire.Reader{Rest: s.need(topic).density}
		if r.Rest == nil {
			g.waiting++
		}
		column, row := id.Cell()
		for i := int64(0); len(r.Rest) > 0; i++ {
			count := r.Uint()
			x, z := int64(column)*width+i%wire.DensitySide*fine, int64(row)*width+i/wire.DensitySide*fine
			if count > 0 && w.overlaps(x, z, fine) {
				g.counts[(z-g.z)/g.cell*g.columns+(x-g.x)/g.cell] += uint32(count)
				g.total += int(count)
			}
		}
	}
	return g
}

func (g *grid) write(out *frame) {
	out.Tag(protocol.Density)
	out.Int(g.x)
	out.Int(g.z)
	for _, n := range [...]int64{g.cell, g.columns, g.rows} {
		out.Uint(uint64(n))
	}
	for _, count := range g.counts {
		out.Uint(uint64(count))
	}
}

func (w *watcher) writeEntities(out *frame) {
	var kinds []string
	var rows protocol.Records
	count := 0
	for _, e := range w.scene.entities {
		at := e.Position
		if !w.overlaps(int64(math.Floor(at.X)), int64(math.Floor(at.Z)), 1) {
			continue
		}
		kind := slices.Index(kinds, e.kind)
		if kind < 0 {
			kind, kinds = len(kinds), append(kinds, e.kind)
		}
		rows.Uint(e.id)
		rows.Uint(uint64(kind))
		rows.Float(float32(at.X - float64(w.area.MinX)))
		rows.Float(float32(at.Y))
		rows.Float(float32(at.Z - float64(w.area.MinZ)))
		count++
	}
	out.Tag(protocol.Entities)
	out.Int(w.area.MinX)
	out.Int(w.area.MinZ)
	out.Uint(uint64(len(kinds)))
	for _, kind := range kinds {
		out.Bytes([]byte(kind))
	}
	out.Uint(uint64(count))
	out.Raw(rows)
}

func (w *watcher) writeBlocks(out *frame) {
	s, a := w.scene, w.area
	first := chunkAt(ecs.Vec3{X: float64(a.MinX), Z: float64(a.MinZ)})
	last := chunkAt(ecs.Vec3{X: float64(a.MaxX - 1), Z: float64(a.MaxZ - 1)})
	wanted := w.blocks && w.detailed && int64(last.X-first.X+1)*int64(last.Z-first.Z+1) <= maxBlockChunks
	for c, version := range w.held {
		if wanted && c.at.X >= first.X && c.at.X <= last.X && c.at.Z >= first.Z && c.at.Z <= last.Z {
			continue
		}
		delete(w.held, c)
		out.clearBlocks(c, version)
		s.release(c)
	}
	for z := first.Z; wanted && z <= last.Z; z++ {
		for x := first.X; x <= last.X; x++ {
			c := s.chunk(ecs.ChunkPos{X: x, Z: z})
			if _, held := w.held[c]; !held {
				w.held[s.hold(c.at)] = 0
			}
		}
	}
	// A map's order is random, so no chunk is always the one that there is no time for.
	deadline := time.Now().Add(blockTime)
	for c, version := range w.held {
		if c.isDense() && s.world.Spec().NoTerrain { // It is too much to send. A watcher reads the stored map.
			continue
		}
		if c.stale && time.Now().Before(deadline) {
			s.render(c)
		}
		if !c.stale && len(out.Records) < maxBacklog/4 {
			w.held[c] = s.writeBlocks(out, c, version)
		}
	}
}
