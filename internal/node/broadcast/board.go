// Package broadcast decides what every region knows of its whole world: the figures, and the world-wide state. It does
// no I/O and reads no clock: package actors drives it on a real node, and the simulator in tests.
//
// Once a tick each node adds up its own regions' parts, and sends that [Share] to every node. So the cost does not grow
// with the number of regions, and a share that is lost is made good by the next.
package broadcast

import (
	"maps"
	"time"

	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
)

// shareLife is how long a silent node's figures still count.
const shareLife = 3 * time.Second

// Home returns the region in which a world's world-wide state lives.
func Home(world string) region.Key { return region.Key{World: world, ID: region.Home(0)} }

// Part is what one region contributes. Only a running region's has a Region.
type Part struct {
	Region          region.Key
	Figures, Shared []byte
}

// Share is what one node contributes.
type Share struct {
	World           string
	Figures, Shared []byte
	// HasShared is set by the node that runs the [Home], even if no world-wide state has been written.
	HasShared bool
}

// Encode returns the share as it travels between nodes.
func (s Share) Encode() []byte {
	var w wire.Writer
	w.Text(s.World)
	w.Bytes(s.Figures)
	w.Bytes(s.Shared)
	w.Bool(s.HasShared)
	return w
}

// Decode reverses [Share.Encode].
func Decode(payload []byte) (Share, error) {
	r := wire.Reader{Rest: payload}
	return Share{r.Text(), r.Bytes(), r.Bytes(), r.Bool()}, r.Err
}

// Board is one node's view of one world. The zero value is ready for use.
type Board struct {
	// sent is the node's own last share, and received the figures in the last of each node, by address.
	sent     Share
	received map[string]timedFigures

	figures, shared []byte
	// hasShared is set once the world-wide state is known, even if there is none.
	hasShared bool
}

type timedFigures struct {
	figures []byte
	at      time.Time
}

// Announce returns the node's share, and whether to send it to every node, itself included. A node with nothing to say
// says so once. The hold is that on the node's clock, read after the parts were.
func (b *Board) Announce(w *world.World, hold shard.Hold, parts []Part) (share Share, send bool) {
	share.World = w.ID()
	var figures [][]byte
	for _, part := range parts {
		if part.Figures != nil {
			figures = append(figures, part.Figures)
		}
		if part.Region == Home(share.World) && engine.Shares(w) {
			share.Shared, share.HasShared = part.Shared, true
		}
	}
	if figures != nil {
		share.Figures = engine.MergeFigures(w, figures)
	}
	if hold == shard.HoldWrites {
		// Regions are running one tick of a step, each in its own time. The last must read what the first did.
		if share.Figures = b.sent.Figures; share.HasShared && b.sent.HasShared {
			share.Shared = b.sent.Shared
		}
	}
	send = share.Figures != nil || share.HasShared || b.sent.Figures != nil
	b.sent = share
	return share, send
}

// Receive takes a node's share, in place of its last.
func (b *Board) Receive(w *world.World, from string, share Share, now time.Time) {
	if b.received == nil {
		b.received = map[string]timedFigures{}
	}
	b.received[from] = timedFigures{share.Figures, now}
	maps.DeleteFunc(b.received, func(_ string, f timedFigures) bool {
		return len(f.figures) == 0 || now.Sub(f.at) > shareLife
	})
	var figures [][]byte
	for _, f := range b.received {
		figures = append(figures, f.figures)
	}
	if b.figures = engine.MergeFigures(w, figures); share.HasShared {
		b.shared, b.hasShared = share.Shared, true
	}
}

// Blocks reports whether a region must not start yet, because its systems would read defaults for world-wide state.
func (b *Board) Blocks(w *world.World, key region.Key) bool {
	return !b.hasShared && engine.Shares(w) && key != Home(key.World)
}

// View returns what the node knows now. Later shares do not change it.
func (b *Board) View() View { return View{b.figures, b.shared} }

// View is a world's figures and its world-wide state.
type View struct{ Figures, Shared []byte }

// Show gives a region what its systems will read. The [Home] has newer world-wide state than any broadcast.
func (v View) Show(key region.Key, patch engine.Patch) {
	if key == Home(key.World) {
		v.Shared = patch.Shared()
	}
	patch.Hear(v.Figures, v.Shared)
}
