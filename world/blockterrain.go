package world

import (
	"math/rand/v2"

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

// ChunkRand returns the stream of random numbers that belongs to a chunk, for [Terrain].
func (w *World) ChunkRand(at ecs.ChunkPos) *rand.Rand {
	return w.Rand("world.Terrain", uint64(uint32(at.X))<<32|uint64(uint32(at.Z)))
}

// terrainChunks is how many generated chunks a patch keeps, at the least.
const terrainChunks = 256

// terrainCache keeps generated chunks in two generations, and drops the older when the newer is full.
type terrainCache struct {
	recent, older map[ecs.ChunkPos]*ecs.BlockChunk
}

// ground returns the terrain at a position in the world.
func (b *blocks) ground(at ecs.BlockPos) ecs.Cell {
	if b.rules.terrain == nil {
		return ecs.Cell{}
	}
	return plainCell(b.generated(at.Chunk()).Get(at))
}

func (b *blocks) generated(at ecs.ChunkPos) *ecs.BlockChunk {
	p, cache := b.patch, &b.terrain
	chunk := cache.recent[at]
	if chunk != nil {
		return chunk
	}
	if chunk = cache.older[at]; chunk == nil {
		chunk = new(ecs.BlockChunk)
		p.guard(b.rules.terrainPlace, ecs.Ref{}, func() { b.rules.terrain(p.world, at, chunk) })
	}
	// Every tick may read the whole region and its rim, and would find nothing in a cache that was smaller.
	side := p.world.spec.RegionChunks + 2*int(p.world.blockReach()/ecs.ChunkSize+1)
	if cache.recent == nil || len(cache.recent) >= max(terrainChunks, min(side*side, 16*terrainChunks)) {
		cache.older, cache.recent = cache.recent, map[ecs.ChunkPos]*ecs.BlockChunk{}
	}
	cache.recent[at] = chunk
	return chunk
}
