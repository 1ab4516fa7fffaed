package shard

import (
	"bytes"
	"slices"
	"testing"

	"github.com/worldmesh/worldmesh/internal/wire"
)

func TestOnlyOneCallerGetsTheLastRoomInAMailbox(t *testing.T) {
	home, letters := homeOf(1)
	if !hand(home, slices.Repeat(letters, maxMail-1)...) {
		t.Fatal("the home did not take the letters")
	}
	work(home)
	write := func() error {
		return home.home(0).players.edit(&wire.Edit{Verb: wire.Deliver, Ref: playerRef(0), Name: "Letter"}, cause{})
	}
	if first, second := write(), write(); first != nil || second == nil {
		t.Errorf("with room for one, the first got %v and the second %v", first, second)
	}
	if work(home); home.d.inbox.mailCount != maxMail || len(home.d.outbox.parcels()) != 0 {
		t.Errorf("%d letters wait, and %d went back", home.d.inbox.mailCount, len(home.d.outbox.parcels()))
	}
}

func TestMailForAPlayerWhoHasNeverPlayedIsInTheFirstWorldsExport(t *testing.T) {
	region, _ := homeOf(1)
	home := region.home(0)
	if err := home.players.edit(&wire.Edit{Verb: wire.Deliver, Ref: playerRef(0), Name: "Letter"}, cause{}); err != nil {
		t.Fatal(err)
	}
	if lines := home.mailFrom(region.d.config.Universe.Worlds()[0].ID()); !bytes.Contains(lines, []byte("Letter")) {
		t.Errorf("the export has %q", lines)
	}
}
