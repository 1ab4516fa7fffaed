package api

import (
	"net/http"
	"os"
	"os/exec"
	"syscall"
	"testing"
)

// A limit on file size stands in for the end of the disk. It binds a whole process, so the test runs in one of its own.
func TestFullDiskIsNamedUntilThereIsRoom(t *testing.T) {
	t.Parallel()
	const inChild = "WORLDMESH_TEST_FULL_DISK"
	if os.Getenv(inChild) == "" {
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), inChild+"=1")
		if output, err := child.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	r := serve(t, adaInField)
	r.expect(putTitle, `"early"`, http.StatusNoContent, "")
	var usual syscall.Rlimit
	must(0, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))

	must(0, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Max: usual.Max}))
	r.await(putTitle, `"late"`, http.StatusServiceUnavailable, "free some disk space")
	r.await("GET /readyz", "", http.StatusServiceUnavailable, "free some disk space")

	must(0, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual))
	r.expect(putTitle, `"later"`, http.StatusNoContent, "")
	r.expect("GET /readyz", "", http.StatusOK, "ok\n")
}
