package api

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/fstest"
)

func TestGamesPageIsOpenButForItsHiddenFilesAndListings(t *testing.T) {
	files := fstest.MapFS{}
	for _, name := range []string{"index.html", "assets/a.js", "help/index.html", ".env", ".git/config"} {
		files[name] = &fstest.MapFile{Data: []byte(name)}
	}
	s := &server{Config: Config{Guard: Guard{AdminToken: "sesame", Exposed: true}}}
	mux := s.mux([]route{webRoute(files)}, noRoute)
	for path, want := range map[string]string{
		"": "index.html", "assets/a.js": "assets/a.js", "help/": "help/index.html",
		"assets": "", "assets/": "", ".env": "", ".git/config": "", "%2e%2e/index.html": "", "absent.js": "",
	} {
		reply := httptest.NewRecorder()
		mux.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, WebPath+path, nil))
		if want == "" && reply.Code != 404 || want != "" && reply.Body.String() != want {
			t.Errorf("%q gave %d: %s", path, reply.Code, reply.Body)
		}
	}
}

func TestServerWithNoGamesPageSaysHowToGiveOne(t *testing.T) {
	reply := httptest.NewRecorder()
	webRoute(nil).handler.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, WebPath, nil))
	if reply.Code != http.StatusNotFound || !strings.Contains(reply.Body.String(), "--web") {
		t.Errorf("it gave %d: %s", reply.Code, reply.Body)
	}
}
