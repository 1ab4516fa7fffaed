package api

import (
	"cmp"
	"io/fs"
	"net/http"
	"path"
	"strings"
)

// WebPath is where a server has the files of a game's page.
const WebPath = "/game/"

// webRoute serves those files, which may be nil, to anyone. It lists no folder, and hides names that start with a dot.
func webRoute(files fs.FS) route {
	serve := func(w http.ResponseWriter, r *http.Request) {
		if files == nil {
			problemf(http.StatusNotFound, "this server has no game's page: start it with --web DIR").write(w)
			return
		}
		name := cmp.Or(r.PathValue("file"), "index.html")
		if strings.HasSuffix(name, "/") {
			name += "index.html"
		}
		info, err := fs.Stat(files, name)
		if err != nil || !info.Mode().IsRegular() || strings.Contains("/"+name, "/.") {
			problemf(http.StatusNotFound, "the game has no file %.200q", name).write(w)
			return
		}
		if path.Ext(name) == ".js" { // On some machines the system's table calls it plain text.
			w.Header().Set("Content-Type", "text/javascript; charset=utf-8")
		}
		w.Header().Set("Cache-Control", "no-cache") // A browser must notice a new build.
		http.ServeFileFS(w, r, files, name)
	}
	return route{pattern: "GET " + WebPath + "{file...}", handler: http.HandlerFunc(serve), access: anyone, untraced: true}
}
