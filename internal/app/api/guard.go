package api

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// Guard says who may reach the server.
type Guard struct {
	// AdminToken opens the admin routes. With none they are open only if Exposed is not set.
	AdminToken string
	// Exposed is set if the server listens beyond loopback, where its names are not known and tokens alone decide.
	Exposed bool
	// Origins lists pages, such as https://game.example, that browsers are told may read replies. They are not foreign
	// on loopback, and nor are their hosts.
	Origins []string
}

// IsLoopback reports whether a host, with no port, can only be this machine.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

// local keeps other sites' pages away from a server on loopback. They could otherwise use the browser to send it
// requests, or give their own name its address and then read the replies.
func (g Guard) local(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		origin := r.Header.Get("Origin")
		if len(g.Origins) > 0 {
			w.Header().Add("Vary", "Origin")
		}
		if g.allows(origin) {
			shareWith(origin, w.Header())
		}
		switch {
		case !g.Exposed && !g.ownHost(r.Host):
			problemf(http.StatusForbidden, "the Host %.100q is foreign: see --allow-origin", r.Host).write(w)
		case !g.Exposed && origin != "" && !strings.EqualFold(origin, "http://"+r.Host) && !g.allows(origin):
			problemf(http.StatusForbidden, "the Origin %.100q is foreign: see --allow-origin", origin).write(w)
		case g.allows(origin) && isPreflight(r):
			answerPreflight(w, r)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func (g Guard) allows(origin string) bool {
	origin = plainOrigin(origin)
	return slices.ContainsFunc(g.Origins, func(allowed string) bool { return plainOrigin(allowed) == origin })
}

// plainOrigin writes an origin as a browser does: in lower case, and without its scheme's usual port.
func plainOrigin(origin string) string {
	if origin = strings.ToLower(origin); strings.HasPrefix(origin, "https:") {
		return strings.TrimSuffix(origin, ":443")
	}
	return strings.TrimSuffix(origin, ":80")
}

func (g Guard) ownHost(host string) bool {
	return IsLoopback((&url.URL{Host: host}).Hostname()) || g.allows("http://"+host) || g.allows("https://"+host)
}

// IsAdmin reports whether a token, which may be empty, is that of an admin.
func (g Guard) IsAdmin(token string) bool {
	if g.AdminToken == "" {
		return token == "" && !g.Exposed
	}
	// Digests are compared, so that not even the length shows.
	given, want := sha256.Sum256([]byte(token)), sha256.Sum256([]byte(g.AdminToken))
	return subtle.ConstantTimeCompare(given[:], want[:]) == 1
}

// admin lets only admins through.
func (g Guard) admin(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		open := g.AdminToken == "" && !g.Exposed && r.Header.Get("Authorization") == ""
		switch site := r.Header.Get("Sec-Fetch-Site"); {
		case open && (site == "cross-site" || site == "same-site") && !g.allows(r.Header.Get("Origin")):
			// A link or an image on another site's page sends no Origin.
			problemf(http.StatusForbidden, "the request comes from a foreign page").write(w)
		case open, g.AdminToken != "" && g.IsAdmin(bearerToken(r)):
			next.ServeHTTP(w, r)
		default:
			w.Header().Set("WWW-Authenticate", `Bearer realm="worldmesh"`)
			g.unauthorized(r).write(w)
		}
	})
}

func (g Guard) unauthorized(r *http.Request) *Problem {
	switch {
	case g.AdminToken == "":
		return problemf(http.StatusUnauthorized, "this server has no admin token, so no token opens this route")
	case bearerToken(r) == "":
		return problemf(http.StatusUnauthorized, `this route needs the admin token, as "Authorization: Bearer TOKEN"`)
	}
	return problemf(http.StatusUnauthorized, "the token is not the admin token")
}

func bearerToken(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}
