package moderation_test

import (
	"strings"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/game/moderation"
	"github.com/worldmesh/worldmesh/world"
	"github.com/worldmesh/worldmesh/worldtest"
)

func town(t *testing.T) (w *worldtest.World, mod, bob *worldtest.Player) {
	w = worldtest.New(t, `{"Name": "town", "TickRate": 5}`, world.Players, moderation.Plugin)
	return w, w.Join("Mod", moderation.Role), w.Join("Bob")
}

func TestBanOfAnOfflinePlayerHoldsAtOnceAndThroughCrashesUntilItEnds(t *testing.T) {
	w, mod, bob := town(t)
	bob.Leave()
	mod.Command("/ban " + bob.Ref.String() + " 30s Too loud")
	for node := range worldtest.Nodes {
		w.Crash(node)
		w.Restart(node)
	}
	if _, err := w.TryJoin("Bob"); err == nil || !strings.HasSuffix(err.Error(), "Z: Too loud") {
		t.Fatalf("the login got %v", err)
	}
	w.Run(30 * time.Second)
	if bob = w.Join("Bob"); bob.Closed() != "" || worldtest.Has(w, bob.Ref, world.BanType) {
		t.Errorf("after the ban the player is %s", w.Entity(bob.Ref).AppendDocument(nil))
	}
}

func TestKickNeitherWaitsForAPlayerNorKeepsThemOut(t *testing.T) {
	w, mod, bob := town(t)
	if mod.Command("/kick bob Cool off"); bob.Closed() != "Cool off" {
		t.Errorf("the connection ended with %q", bob.Closed())
	}
	mod.Command("/kick " + bob.Ref.String())
	if bob = w.Join("Bob"); bob.Closed() != "" {
		t.Errorf("the next one ended with %q", bob.Closed())
	}
}

func TestNameOfSeveralWordsIsNeverTakenForAnother(t *testing.T) {
	w, mod, bob := town(t)
	ada, builder := w.Join("Ada Lovelace"), w.Join("Bob the Builder")
	if mod.Command("/ban ada lovelace 1h Too loud"); ada.Closed() != "Too loud" {
		t.Errorf("the connection ended with %q", ada.Closed())
	}
	got := strings.Join(mod.Command("/kick Bob the Builder"), "\n")
	if !strings.Contains(got, "give a UUID") || bob.Closed() != "" || builder.Closed() != "" {
		t.Errorf("got %q, and the connections ended with %q and %q", got, bob.Closed(), builder.Closed())
	}
}

func TestBadCommandsSayWhyAndBanNobody(t *testing.T) {
	_, mod, bob := town(t)
	for line, want := range map[string]string{
		"/kick": "Usage", "/ban Bob": "Usage", "/ban Nobody 1h": "nobody called", "/pardon Bob": "UUID",
		"/ban Bob Duping": "how long", "/ban Bob 0s": "how long", "/ban Bob -1d": "how long",
		"/ban Bob 999999d": "how long",
	} {
		if got := strings.Join(mod.Command(line), "\n"); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
	if got := bob.Command("/ban Mod forever"); len(got) != 1 || !strings.Contains(got[0], "needs the role") {
		t.Errorf("a player got %q", got)
	}
	if bob.Closed() != "" || mod.Closed() != "" {
		t.Error("somebody was logged out")
	}
}

func TestABanOrPardonOfNobodySaysSo(t *testing.T) {
	_, mod, bob := town(t)
	bob.Leave()
	for uuid, unknown := range map[string]bool{bob.Ref.String(): false, "5d1c7a90-3b2e-4f68-8c41-9e0a6b7d2f13": true} {
		for _, line := range []string{"/ban " + uuid + " 1h", "/pardon " + uuid} {
			if told := strings.Join(mod.Command(line), "\n"); strings.Contains(told, "There is no player") != unknown {
				t.Errorf("%s: got %q", line, told)
			}
		}
	}
}
