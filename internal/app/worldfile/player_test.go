package worldfile

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/codec"
)

const owl = "e4a07b52-91c8-4d3e-b6f0-25d7c8a1930b"

func TestPlayerComesBackEqual(t *testing.T) {
	const path = "testdata/" + fox + ".json"
	player := must(ReadPlayer(path, stockGame()))
	written := must(WritePlayer(t.TempDir(), stockGame(), player.Holder))
	got, want := must(codec.Canonical(nil, must(os.ReadFile(written)))),
		must(codec.Canonical(nil, must(os.ReadFile(path))))
	if filepath.Base(written) != filepath.Base(path) || !bytes.Equal(got, want) {
		t.Errorf("%s holds\n%s, not\n%s", written, got, want)
	}
}

func TestPlayerHasOneUUID(t *testing.T) {
	dir, foxes := t.TempDir(), string(must(os.ReadFile("testdata/"+fox+".json")))
	read := func(name, text string) (Player, error) {
		return ReadPlayer(writeFile(t, filepath.Join(dir, name), text), stockGame())
	}
	for name, text := range map[string]string{
		"renard é.json": foxes, strings.ToUpper(fox + ".json"): `{"Components": {}}`,
	} {
		if player, err := read(name, text); err != nil || player.Holder.Ref.String() != fox {
			t.Errorf("%s: got %+v, %v", name, player, err)
		}
	}
	for _, c := range []struct{ name, text, want string }{
		{owl + ".json", foxes, "Components.UUID.UUID: is " + fox + ", but the file is named for " + owl},
		{owl + ".json", `{"UUID": "` + fox + `", "Components": {}}`, "1:10: UUID: is " + fox},
		{owl + ".json", `{"Components": {"UUID": {"UUID": {"$binary": "AA=="}}}}`,
			"1:34: Components.UUID.UUID: must be"},
		{owl + ".json", `{}`, "not a player file"},
		{"owl.json", `{"Components": {}}`, "the player has no UUID"},
	} {
		_, err := read(c.name, c.text)
		expectRefusal(t, c.text, err, c.want)
	}
}

func TestFolderGivesGoodPlayersAndListsBadOnes(t *testing.T) {
	dir, foxes := t.TempDir(), string(must(os.ReadFile("testdata/"+fox+".json")))
	for _, err := range ReadPlayers(dir, stockGame()) {
		expectRefusal(t, "an empty folder", err, "holds no player files")
	}
	for name, text := range map[string]string{
		fox + ".json": foxes, fox + " - Copy.json": foxes, fox + ".json.bak": foxes, "._" + fox + ".json": "\x00\x05",
		owl + ".JSON": `{"Components": {}}`, "cut.json": foxes[:100], "notes.txt": "hello",
	} {
		writeFile(t, filepath.Join(dir, name), text)
	}
	var good, bad []string
	for player, err := range ReadPlayers(dir, stockGame()) {
		if name := filepath.Base(player.Path); err == nil {
			good = append(good, name)
		} else {
			expectRefusal(t, name, err, name)
			bad = append(bad, name)
		}
	}
	if !slices.Equal(good, []string{fox + ".json", owl + ".JSON"}) ||
		!slices.Equal(bad, []string{fox + " - Copy.json", "cut.json"}) {
		t.Errorf("good %q, bad %q", good, bad)
	}
}

func TestImportsAreToldApartByContent(t *testing.T) {
	dir := t.TempDir()
	for text, want := range map[string]Kind{
		"\ufeff{\"Meta\": {}, \"components\": {}}":            PlayerFile,
		`{"name": "hut", "blocks": [{}], "version": 8}`:       PrefabFile,
		"{\"Version\": 1, \"Tick\": 0, \"Format\": \"x\"}\n{": ExportFile,
	} {
		if got, err := Detect(writeFile(t, filepath.Join(dir, "data"), text)); got != want {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
	for path, want := range map[string]Kind{
		dir: PlayerFolder, writeFile(t, filepath.Join(dir, "a.json.bak"), ""): BackupFile,
	} {
		if got, err := Detect(path); got != want {
			t.Errorf("%s: got %v, %v", path, got, err)
		}
	}
	for text, want := range map[string]string{
		`{"Name": "w", "Blocks": []}`: "a world file", "{}": "not a player", "": "empty",
	} {
		_, err := Detect(writeFile(t, filepath.Join(dir, "data"), text))
		expectRefusal(t, text, err, want)
	}
}
