package main

import (
	"os"
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/worldtest"
)

func TestFireSpreadsAlikeHoweverTheWorldIsCut(t *testing.T) {
	w := worldtest.Load(t, "world.json", plugin)
	w.CheckCuts(50)
	w.Step(50)
	if fires := len(w.Refs(burning)); fires <= 3 {
		t.Errorf("three fires became %d", fires)
	}
}

func TestREADMEShowsThisGame(t *testing.T) {
	readme, _ := os.ReadFile("../../README.md")
	source, _ := os.ReadFile("main.go")
	if _, game, _ := strings.Cut(string(source), ")\n\n"); game == "" || !strings.Contains(string(readme), game) {
		t.Error("the README's game differs from main.go")
	}
}
