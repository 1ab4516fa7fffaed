package testrig

import (
	"os"
	"os/exec"
	"testing"
)

// InOwnProcess reports whether the test has a process to itself. If not, it runs the test again in one, and fails if
// that fails. The caller should then return.
func InOwnProcess(t *testing.T) bool {
	t.Helper()
	const inChild = "WORLDMESH_TEST_OWN_PROCESS"
	if os.Getenv(inChild) != "" {
		return true
	}
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), inChild+"=1")
	if output, err := child.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return false
}
