package main

import (
	"os"
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/worldtest"
)

func TestTheCutDoesNotShow(t *testing.T) {
	worldtest.Load(t, "world.json", plugins...).CheckCuts(6)
}

func TestThePageShowsThisModel(t *testing.T) {
	page, err := os.ReadFile("../../docs/study/tutorial.md")
	for _, name := range []string{"plugin.go", "world.json"} {
		if file, _ := os.ReadFile(name); err != nil || !strings.Contains(string(page), "\n"+string(file)+"```") {
			t.Errorf("the page lacks %s as it is now: %v", name, err)
		}
	}
}
