package main

import (
	"errors"
	"os"
	"regexp"
	"strings"
	"testing"
)

// Each case edits a fresh record into that of an earlier release.
func TestOnlyIncompatibleChangesFail(t *testing.T) {
	t.Chdir("../..")
	paths, imports, err := load("./world")
	if err != nil {
		t.Fatal(err)
	}
	world, err := imports.Import(paths[0])
	if err != nil {
		t.Fatal(err)
	}
	now, err := surface(world)
	if err != nil {
		t.Fatal(err)
	}
	const despawn = "func (Entity) Despawn()\n"
	for _, c := range []struct{ now, then, want string }{
		{despawn, despawn, ""},
		{despawn, "", ""},
		{despawn, despawn + "func (Entity) Vanish()\n", "Vanish: removed"},
		{despawn, "func (Entity) Despawn() error\n", "Despawn: changed"},
		{"t ecs.ComponentType[T]) *T\n", "t ecs.ComponentType[T]) T\n", "changed"},
		{"type Plugin struct {", "type Plugin struct {\nVersion int", "Plugin.Version: removed"},
		{`const Admin = "admin"`, `const Admin = "root"`, "Admin: value changed"},
	} {
		if !strings.Contains(string(now), c.now) {
			t.Fatalf("the record has no %q", c.now)
		}
		err := compare([]byte(strings.Replace(string(now), c.now, c.then, 1)), imports)
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("from %q: got %v, want %q", c.then, err, c.want)
		}
	}
}

func TestAnAdditionMustBeRecorded(t *testing.T) {
	t.Chdir("../..")
	paths, imports, err := load("./meta")
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	if err := errors.Join(record(paths, imports), check(paths, imports)); err != nil {
		t.Fatal(err)
	}
	text, _ := os.ReadFile("api/meta.txt")
	earlier := regexp.MustCompile(`func NewRegistry.*\n`).ReplaceAll(text, nil)
	if err := os.WriteFile("api/meta.txt", earlier, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := check(paths, imports); err == nil || !strings.Contains(err.Error(), "run make api") {
		t.Errorf("got %v", err)
	}
}
