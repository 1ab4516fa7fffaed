package world

import (
	"math/rand/v2"
	"sync"

	"github.com/worldmesh/worldmesh/ecs"
)

// Terrain returns a part that generates the blocks of each chunk, so that only what differs from them is stored and
// exported. A game has at most one.
//
// It is called whenever and wherever a chunk is needed, again and again, from many goroutines, so it must be a pure
// function of the world's seed and settings and the chunk. Terrain is inert: systems run only for blocks that were
// placed, or an endless world would have endless work.
func Terrain(generate func(w *World, at ecs.ChunkPos, blocks *ecs.BlockChunk)) Part {
	return part(func(r *registrar) {
		rules := &r.game.blocks
		switch {
		case generate == nil:
			r.refuse("its Terrain is nil")
		case rules.terrain != nil:
			r.refuse("there is already %s, and a game has only one; call one from the other", rules.terrainPlace)
		default:
			rules.terrain, rules.terrainPlace = generate, r.place("the hook", "Terrain")
		}
	})
}

func (w *World) hasTerrain() bool { return w.game.blocks.terrain != nil && !w.spec.NoTerrain }

// ChunkRand returns the stream of random numbers that belongs to a chunk, for [Terrain].
func (w *World) ChunkRand(at ecs.ChunkPos) *rand.Rand {
	return w.Rand("world.Terrain", uint64(uint32(at.X))<<32|uint64(uint32(at.Z)))
}

// terrainChunks is how many generated chunks a patch keeps, at the least.
const terrainChunks = 256

// terrainCache keeps a patch's generated chunks in two halves, and drops the older when the newer is full. Its workers
// share it.
type terrainCache struct {
	world         *World
	mu            sync.Mutex
	recent, older map[ecs.ChunkPos]*ecs.BlockChunk
}

// chunk returns a chunk that nobody may change. A panic in generating it goes to faults.
func (c *terrainCache) chunk(at ecs.ChunkPos, faults *faults) *ecs.BlockChunk {
	c.mu.Lock()
	defer c.mu.Unlock()
	w, chunk := c.world, c.recent[at]
	if chunk != nil {
		return chunk
	}
	if chunk = c.older[at]; chunk == nil {
		chunk = new(ecs.BlockChunk)
		faults.guard(w.game.blocks.terrainPlace, ecs.Ref{}, func() { w.game.blocks.terrain(w, at, chunk) })
	}
	// Every tick may read the whole region and its rim, and would find nothing in a cache that was smaller.
	side := w.spec.RegionChunks + 2*int(w.blockReach()/ecs.ChunkSize+1)
	if c.recent == nil || len(c.recent) >= max(terrainChunks, min(side*side, 16*terrainChunks)) {
		c.older, c.recent = c.recent, map[ecs.ChunkPos]*ecs.BlockChunk{}
	}
	c.recent[at] = chunk
	return chunk
}

// terrainReader reads terrain for one goroutine. It remembers the last chunk, so that it seldom takes the cache's lock.
type terrainReader struct {
	cache  *terrainCache
	faults *faults
	at     ecs.ChunkPos
	chunk  *ecs.BlockChunk
}

// cell returns the terrain at a position in the world.
func (r *terrainReader) cell(at ecs.BlockPos) ecs.Cell { return overlay(nil, r.section(at), at) }

// section returns the terrain of the section that a position is in, or nil if it has none.
func (r *terrainReader) section(at ecs.BlockPos) *ecs.BlockSection {
	if !r.cache.world.hasTerrain() {
		return nil
	}
	if r.chunk == nil || r.at != at.Chunk() {
		r.at, r.chunk = at.Chunk(), r.cache.chunk(at.Chunk(), r.faults)
	}
	return r.chunk.Section(at.Section().Y)
}
