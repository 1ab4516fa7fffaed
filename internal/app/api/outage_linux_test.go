package api

import (
	"net/http"
	"syscall"
	"testing"

	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
)

// A limit on file size stands in for the end of the disk. It binds a whole process, so the test runs in one of its own.
func TestFullDiskIsNamedUntilThereIsRoom(t *testing.T) {
	t.Parallel()
	if !testrig.InOwnProcess(t) {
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
