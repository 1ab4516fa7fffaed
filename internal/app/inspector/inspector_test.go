package inspector

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/client/browser"
)

func get(path string, header ...string) *httptest.ResponseRecorder {
	request, reply := httptest.NewRequest(http.MethodGet, path, nil), httptest.NewRecorder()
	if len(header) == 2 {
		request.Header.Set(header[0], header[1])
	}
	Handler(http.NotFoundHandler()).ServeHTTP(reply, request)
	return reply
}

func TestEveryFileIsServedWithItsTypeAndThePolicy(t *testing.T) {
	paths := []string{"/"}
	files, _ := page.ReadDir("page")
	for _, file := range files {
		paths = append(paths, "/inspector/"+file.Name())
	}
	modules, _ := fs.Glob(browser.Modules, "*")
	for _, name := range modules {
		paths = append(paths, "/client/browser/"+name)
	}
	for _, path := range paths {
		reply := get(path)
		header := reply.Header()
		if reply.Code != http.StatusOK || reply.Body.Len() == 0 || header.Get("Content-Type") == "" ||
			!strings.HasPrefix(header.Get("Content-Security-Policy"), "default-src 'none';") {
			t.Errorf("%s: status %d, %d bytes, %v", path, reply.Code, reply.Body.Len(), header)
		}
	}
}

func TestNothingElseIsServed(t *testing.T) {
	for _, path := range []string{
		"/inspector/", "/inspector/absent.js", "/inspector/..", "/inspector/..%2Finspector.go",
		"/client/browser/embed.go",
	} {
		if reply := get(path); reply.Code != http.StatusNotFound {
			t.Errorf("%s: status %d", path, reply.Code)
		}
	}
}

func TestAFileIsSentAgainOnlyIfItDiffers(t *testing.T) {
	tag := get("/inspector/main.js").Header().Get("ETag")
	same, other := get("/inspector/main.js", "If-None-Match", tag), get("/inspector/map.js", "If-None-Match", tag)
	if same.Code != http.StatusNotModified || other.Code != http.StatusOK {
		t.Errorf("the same file has status %d, and another %d", same.Code, other.Code)
	}
}
