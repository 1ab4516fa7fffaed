package browser_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/worldmesh/worldmesh/client/browser"
)

// A game's own web server hands the SDK to its pages, which import /sdk/index.js.
func Example() {
	sdk := http.StripPrefix("/sdk/", http.FileServerFS(browser.Modules))

	reply := httptest.NewRecorder()
	sdk.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/sdk/index.js", nil))
	fmt.Println(reply.Code)
	// Output: 200
}
