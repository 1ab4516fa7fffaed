//go:build sdks

package sdktest

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
)

// within runs a program in a folder.
func within(t *testing.T, folder string, program ...string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), program[0], program[1:]...)
	command.Dir = folder
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%q: %v\n%s", program, err, output)
	}
}

func generate(t *testing.T, lang, file string) {
	source, err := game("gen", "--lang", lang).Output()
	if err == nil {
		err = os.WriteFile(file, source, 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestBrowserSDK(t *testing.T) {
	root, _ := filepath.Abs("../../..")
	npm, project := testrig.Program(t, "npm"), t.TempDir()
	if err := os.CopyFS(project, os.DirFS("testdata/node")); err != nil {
		t.Fatal(err)
	}
	within(t, root+"/client/browser", npm, "pack", "--pack-destination", project)
	packed, _ := filepath.Glob(project + "/*.tgz")
	within(t, project, npm, "install", "--no-audit", "--no-fund", "--prefer-offline", packed[0])
	generate(t, "ts", project+"/game.d.ts")
	within(t, project, npm, "exec", "--", root+"/node_modules/.bin/tsc")
	play(t, npm, "--prefix", project, "run", "--silent", "play", "--")
}

func TestCSharpSDK(t *testing.T) {
	t.Setenv("DOTNET_CLI_TELEMETRY_OPTOUT", "1") // for a dotnet that scripts/ensure-tool.sh did not fetch
	t.Setenv("DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE", "1")
	dotnet, built := testrig.Program(t, "dotnet"), t.TempDir()
	generate(t, "csharp", built+"/Game.cs")
	// With an empty folder as the source of packages, nothing is downloaded.
	within(t, "../../../client/csharp/Tests~", dotnet, "build", "-warnaserror", "--disable-build-servers",
		"--source", t.TempDir(), "--artifacts-path", built, "-p:Game="+built+"/Game.cs")
	program := built + "/bin/Worldmesh.Tests/debug/Worldmesh.Tests.dll"
	t.Run("Alone", func(t *testing.T) { within(t, "../../../client/testdata", dotnet, program, "Alone") })
	play(t, dotnet, program)
}
