package starter

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func checkout(t *testing.T) Engine {
	t.Helper()
	here, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	return Engine{Checkout: FindCheckout(here)}
}

func write(dir, modulePath string, engine Engine) error {
	g, err := New(dir, modulePath, engine)
	if err != nil {
		return err
	}
	return g.Write()
}

// The game's code is compiled where it lies. What is left to go wrong is its module, which listing finds.
func TestModuleIsCompleteWhateverTheFolderIsCalled(t *testing.T) {
	linked := filepath.Join(t.TempDir(), `a "checkout" (new)`)
	if err := os.Symlink(checkout(t).Checkout, linked); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"deep/er/My Game (2)", "_ünï 世界", "time"} {
		dir := filepath.Join(t.TempDir(), name)
		if err := write(dir, "", Engine{Checkout: linked}); err != nil {
			t.Fatal(err)
		}
		list := exec.Command("go", "list", "-mod=readonly", "-deps", "-test", "./...")
		list.Dir, list.Env = dir, append(os.Environ(), "GOWORK=off", "GOPROXY=off")
		if out, err := list.CombinedOutput(); err != nil || !strings.Contains(string(out), EnginePath+"/worldtest") {
			t.Errorf("in %q: %v\n%.2000s", name, err, out)
		}
	}
}

func TestNamesSuitAModule(t *testing.T) {
	for name, want := range map[string]string{
		"my-game": "my-game", "My Game!": "my-game", ".hidden": "hidden", "-rf": "rf", "世界": "game", "": "game",
		"con": "game", "v1": "game", "v2": "game", "vendor": "game", strings.Repeat("a", 300): strings.Repeat("a", 64),
	} {
		if got := plainName(name); got != want {
			t.Errorf("%q gives %q, want %q", name, got, want)
		}
	}
}

func TestNothingIsOverwrittenOrLeftHalfWritten(t *testing.T) {
	for _, late := range []bool{false, true} {
		dir := t.TempDir()
		g, err := New(dir, "", checkout(t))
		if err != nil {
			t.Fatal(err)
		}
		mine := filepath.Join(dir, "plugin.go")
		if err := os.WriteFile(mine, []byte("mine"), 0o600); err != nil {
			t.Fatal(err)
		}
		if late {
			err = g.Write()
		} else {
			_, err = New(dir, "", checkout(t))
		}
		text, _ := os.ReadFile(mine)
		left, _ := os.ReadDir(dir)
		if err == nil || !strings.Contains(err.Error(), "plugin.go") || string(text) != "mine" || len(left) != 1 {
			t.Errorf("late=%v: got %v, and left %v with %q", late, err, left, text)
		}
	}
}

func TestAFoldersOwnIgnoreFileIsKept(t *testing.T) {
	ignore := filepath.Join(t.TempDir(), ".gitignore")
	if err := os.WriteFile(ignore, []byte("mine"), 0o600); err != nil {
		t.Fatal(err)
	}
	err := write(filepath.Dir(ignore), "", checkout(t))
	if text, _ := os.ReadFile(ignore); err != nil || string(text) != "mine" {
		t.Errorf("got %v, and left %q", err, text)
	}
}

func TestTheBinaryIsIgnoredUnderTheNameThatGoGivesIt(t *testing.T) {
	g, err := New(t.TempDir(), "example.org/chess/v2", Engine{})
	if err != nil {
		t.Fatal(err)
	}
	if got := string(g.files[".gitignore"]); !strings.HasPrefix(got, "/chess\n/chess.exe\n") {
		t.Error(got)
	}
}

func TestOnlyAVersionThatCanBeFetchedIsRequired(t *testing.T) {
	for version, want := range map[string]bool{"v1.2.3": true, "v1.2.3+dirty": false, "(devel)": false} {
		g, err := New(t.TempDir(), "example.org/ann/chess", Engine{Version: version})
		if err != nil {
			t.Fatal(err)
		}
		mod := string(g.files["go.mod"])
		if strings.Contains(mod, EnginePath) != want || !strings.HasPrefix(mod, "module example.org/ann/chess\n") {
			t.Errorf("for %s:\n%s", version, mod)
		}
	}
}

func TestBadInputIsRefusedByName(t *testing.T) {
	dir, foreign := t.TempDir(), t.TempDir()
	if err := os.WriteFile(filepath.Join(foreign, "engine.go"), []byte("package engine"), 0o600); err != nil {
		t.Fatal(err)
	}
	for want, err := range map[string]error{
		"is a file":             write("starter.go", "", Engine{}),
		"already has engine.go": write(foreign, "", Engine{}),
		"--module":              write(dir, "no spaces", Engine{}),
		"worldmesh itself":      write(dir, EnginePath, Engine{}),
		"must name a checkout":  write(dir, "", Engine{Checkout: dir}),
		"is for module":         write(dir, "", Engine{Checkout: filepath.Join(checkout(t).Checkout, "bench")}),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q in it", err, want)
		}
	}
}
