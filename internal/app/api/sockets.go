package api

import "net/http"

// socket serves a WebSocket route of the gateway. Its token is in the first frame: a browser can set no header.
func socket(pattern string, serve func(http.ResponseWriter, *http.Request) error) route {
	handler := func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Upgrade") == "" {
			w.Header().Set("Upgrade", "websocket")
			problemf(http.StatusUpgradeRequired, "this route is a WebSocket").write(w)
		} else if err := serve(w, r); err != nil {
			asProblem(err).write(w)
		}
	}
	return route{pattern: pattern, handler: http.HandlerFunc(handler), access: anyone, untraced: true}
}
