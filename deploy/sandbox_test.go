//go:build deploy

package deploy

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
)

// A sandbox is as near to a container as bubblewrap comes: the image's own files as a read-only root, its user, no
// capabilities, and only the mounts that are asked for. It shares the machine's network and process ids.

// mounted is a folder that stands for a volume.
type mounted struct {
	dir      string
	readOnly bool
}

// sandboxFlags need a kernel that allows user namespaces.
var sandboxFlags = []string{
	"--unshare-user", "--cap-drop", "ALL", "--die-with-parent", "--dev", "/dev", "--ro-bind", "/proc", "/proc",
}

var sandboxing struct {
	sync.Once
	refusal string
}

// whyNoSandbox returns "" if this machine can make one.
func whyNoSandbox(t *testing.T) string {
	bwrap := testrig.Program(t, "bwrap")
	sandboxing.Do(func() {
		args := slices.Concat([]string{"--ro-bind", "/", "/"}, sandboxFlags, []string{"true"})
		if output, err := exec.Command(bwrap, args...).CombinedOutput(); err != nil {
			sandboxing.refusal = err.Error() + ": " + string(output)
		}
	})
	return sandboxing.refusal
}

// sandboxed prepares the image's binary to run in a sandbox.
func sandboxed(t *testing.T, mounts map[string]mounted, args, env []string) *exec.Cmd {
	i := builtImage(t)
	user, group, _ := strings.Cut(i.Config.User, ":")
	flags := slices.Concat(sandboxFlags, []string{"--uid", user, "--gid", group, "--chdir", i.Config.WorkingDir})
	for _, name := range slices.Sorted(maps.Keys(i.files)) {
		if i.files[name].FileInfo().IsDir() {
			flags = append(flags, "--dir", name)
		} else {
			flags = append(flags, "--ro-bind", filepath.Join(i.root, name), name)
		}
	}
	for path, m := range mounts {
		flags = append(flags, map[bool]string{true: "--ro-bind", false: "--bind"}[m.readOnly], m.dir, path)
	}
	info, err := os.Create(filepath.Join(t.TempDir(), "info"))
	must(t, err)
	t.Cleanup(func() { info.Close() })
	flags = append(flags, "--remount-ro", "/", "--info-fd", "3", "--clearenv")
	for _, variable := range slices.Concat(i.Config.Env, env) {
		name, value, _ := strings.Cut(variable, "=")
		flags = append(flags, "--setenv", name, value)
	}
	command := exec.Command(testrig.Program(t, "bwrap"), slices.Concat(flags, i.Config.Entrypoint, args)...)
	command.ExtraFiles = []*os.File{info}
	return command
}

// inmate returns the process in the sandbox of a command that has started. Bubblewrap passes no signal on to it.
func inmate(t *testing.T, command *exec.Cmd) *os.Process {
	var info struct {
		PID int `json:"child-pid"`
	}
	testrig.Eventually(t, "the sandbox", func() error {
		content, _ := os.ReadFile(command.ExtraFiles[0].Name())
		return json.Unmarshal(content, &info)
	})
	process, err := os.FindProcess(info.PID)
	must(t, err)
	return process
}

func TestImageCanWriteOnlyToItsMounts(t *testing.T) {
	t.Parallel()
	if why := whyNoSandbox(t); why != "" {
		t.Skip("every pod runs as a plain process, since this machine makes no sandbox:", why)
	}
	mounts := map[string]mounted{"/worlds": {"testdata", true}, "/results": {t.TempDir(), false}}
	for dir, want := range map[string]string{
		"/results": "200 entities", "/data": "read-only", "/worlds": "read-only", os.TempDir(): "no such",
	} {
		args := []string{"run", "/worlds/meadow.json", "--ticks=1", "--out=" + dir + "/out.jsonl"}
		if output, _ := sandboxed(t, mounts, args, nil).CombinedOutput(); !strings.Contains(string(output), want) {
			t.Errorf("a write to %s gave %q, want %q", dir, output, want)
		}
	}
}
