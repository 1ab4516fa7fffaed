package api

import "net/http"

// shareWith lets a page of another origin read a reply. No cookie opens a route, so credentials are not allowed.
func shareWith(origin string, reply http.Header) {
	reply.Set("Access-Control-Allow-Origin", origin)
	reply.Set("Access-Control-Expose-Headers", "Allow, Location, Retry-After, WWW-Authenticate")
}

// isPreflight reports whether a browser is asking if a page may make a request.
func isPreflight(r *http.Request) bool {
	return r.Method == http.MethodOptions && r.Header.Get("Access-Control-Request-Method") != ""
}

// answerPreflight says yes for every path. A preflight carries no token, and the request itself is then judged like
// any other, so that the page can read why it was refused.
func answerPreflight(w http.ResponseWriter, r *http.Request) {
	reply := w.Header()
	reply.Add("Vary", "Access-Control-Request-Headers")
	reply.Set("Access-Control-Allow-Methods", "GET, HEAD, POST, PUT, DELETE")
	if asked := r.Header.Get("Access-Control-Request-Headers"); asked != "" {
		reply.Set("Access-Control-Allow-Headers", asked)
	}
	reply.Set("Access-Control-Max-Age", "600")
	w.WriteHeader(http.StatusNoContent)
}
