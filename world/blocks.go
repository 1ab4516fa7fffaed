package world

import (
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// blockRules is what a game's plugins declare about blocks.
type blockRules struct{}

// finish is called once every plugin is registered, before systems are ordered.
func (*blockRules) finish(*Game) error { return nil }

// looks reports whether blocks need ghosts.
func (*blockRules) looks() bool { return false }

// blocks is the part of a patch that holds its blocks.
type blocks struct{ patch *Patch }

func newBlocks(p *Patch) *blocks { return &blocks{patch: p} }

var errNoBlocks = wire.Refuse(wire.Invalid, "this build has no blocks")

// accept keeps a Write, whose body starts with writeBlocks, until land. It must copy what it keeps.
func (*blocks) accept(wire.Parcel) error { return errNoBlocks }

// land applies the accepted writes.
func (*blocks) land() {}

// begin is called at the start of a tick or a round of handling, before any game code; end is called after all of it.
func (*blocks) begin() {}
func (*blocks) end()   {}

// appendGhosts appends what a neighbour sees of these blocks, which may be nothing, and reports whether that wakes it.
func (*blocks) appendGhosts(dst []byte, _ region.ID) (_ []byte, wakes bool) { return dst, false }

// see replaces what a neighbour showed. The body may be empty, and is valid until the next call for that neighbour.
func (*blocks) see(region.ID, []byte) error { return nil }

// idle reports whether no write waits and no system has work among these blocks.
func (*blocks) idle() bool { return true }

func (*blocks) changes(bool, func(wire.Row)) {}
func (*blocks) save(bool, func(wire.Row))    {}
func (*blocks) export(func(wire.Line))       {}

// restore takes every row that is not an entity's or world-wide state.
func (*blocks) restore(_, _ []byte, _ bool) error { return errNoBlocks }

// apply carries out GetBlock and PutBlock.
func (*blocks) apply(*wire.Edit) ([]byte, error) { return nil, errNoBlocks }

func (*Game) checkBlockEdit(*wire.Edit) error { return errNoBlocks }

// importBlocks reads an export line that is not an entity, a message or world-wide state.
func (*World) importBlocks([]byte) ([]wire.Parcel, error) { return nil, errNoBlocks }

// exportBlockWrite gives the line for a Write that has not landed.
func (*World) exportBlockWrite(wire.Parcel) wire.Line { return wire.Line{} }
