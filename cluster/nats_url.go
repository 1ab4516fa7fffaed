package cluster

import (
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go"
)

// natsTarget is what a list of URLs says.
type natsTarget struct {
	// urls are without the parameters that options stand for, and hosts without any secret.
	urls, hosts []string
	options     []nats.Option
	// unknown names the parameters that have no effect.
	unknown []string
}

// String holds no secret.
func (t *natsTarget) String() string { return strings.Join(t.hosts, ",") }

var natsURLParameters = []string{"ca", "cert", "creds", "handshake_first", "key", "nkey", "server_name"}

// parseNATSURLs reads comma-separated URLs. A parameter on any of them holds for all, since they make one connection.
func parseNATSURLs(list string) (*natsTarget, error) {
	t, parameters := &natsTarget{}, url.Values{}
	for text := range strings.SplitSeq(list, ",") {
		u, err := parseNATSURL(text)
		if err != nil {
			return nil, err
		}
		if err := t.takeParameters(u, parameters); err != nil {
			return nil, err
		}
		t.urls, t.hosts = append(t.urls, u.String()), append(t.hosts, u.Host)
	}
	for _, read := range []func(url.Values) ([]nats.Option, error){natsTLS, natsIdentity} {
		options, err := read(parameters)
		if err != nil {
			return nil, err
		}
		t.options = append(t.options, options...)
	}
	return t, nil
}

// parseNATSURL quotes nothing in its errors, since any part of a malformed URL could be a password.
func parseNATSURL(text string) (*url.URL, error) {
	if text = strings.TrimSpace(text); !strings.Contains(text, "://") {
		text = "nats://" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") {
		return nil, errors.New("want nats://[user:password@]host[:port], " +
			"with punctuation in a password or a parameter percent-encoded")
	}
	if u.Scheme != "nats" && u.Scheme != "tls" && u.Scheme != "ws" && u.Scheme != "wss" {
		return nil, errors.New("the scheme must be nats, tls, ws or wss")
	}
	if port, err := strconv.ParseUint(u.Port(), 10, 16); u.Port() != "" && (err != nil || port == 0) {
		return nil, errors.New("the port must be from 1 to 65535")
	}
	return u, nil
}

// takeParameters moves the known parameters out of a URL. A WebSocket sends the others, which a proxy may want.
func (t *natsTarget) takeParameters(u *url.URL, taken url.Values) error {
	query, err := url.ParseQuery(u.RawQuery)
	webSocket := u.Scheme == "ws" || u.Scheme == "wss"
	if err != nil && !webSocket {
		return errors.New("its parameters are malformed")
	}
	for _, name := range slices.Sorted(maps.Keys(query)) {
		if !slices.Contains(natsURLParameters, name) {
			if !webSocket {
				t.unknown = append(t.unknown, name)
			}
			continue
		}
		if taken[name] = slices.Compact(append(taken[name], query[name]...)); len(taken[name]) > 1 {
			return fmt.Errorf("%s has two values, and one must hold for every server", name)
		}
		query.Del(name)
		u.RawQuery = query.Encode()
	}
	return nil
}

// natsTLS returns options that each turn TLS on. They read their files at each reconnection, so those can be renewed.
func natsTLS(parameters url.Values) (options []nats.Option, err error) {
	if parameters.Has("server_name") {
		config := &tls.Config{MinVersion: tls.VersionTLS12, ServerName: parameters.Get("server_name")}
		options = append(options, nats.Secure(config))
	}
	if parameters.Has("ca") {
		authorities := nats.RootCAs(parameters.Get("ca"))
		if err := authorities(&nats.Options{}); err != nil {
			return nil, fmt.Errorf("ca: %w", err)
		}
		options = append(options, authorities)
	}
	if parameters.Has("cert") || parameters.Has("key") {
		if parameters.Get("cert") == "" || parameters.Get("key") == "" {
			return nil, errors.New("a client certificate needs both cert and key")
		}
		certificate := nats.ClientCert(parameters.Get("cert"), parameters.Get("key"))
		if err := certificate(&nats.Options{}); err != nil {
			return nil, fmt.Errorf("cert and key: %w", err)
		}
		options = append(options, certificate)
	}
	if parameters.Has("handshake_first") {
		if first, err := strconv.ParseBool(parameters.Get("handshake_first")); err != nil {
			return nil, errors.New("handshake_first must be true or false")
		} else if first {
			options = append(options, nats.TLSHandshakeFirst())
		}
	}
	return options, nil
}

// natsIdentity returns the option that signs in with an nkey or a credentials file, if there is one.
func natsIdentity(parameters url.Values) ([]nats.Option, error) {
	switch nkey, creds := parameters.Get("nkey"), parameters.Get("creds"); {
	case parameters.Has("nkey") && parameters.Has("creds"):
		return nil, errors.New("give nkey or creds, not both")
	case parameters.Has("nkey"):
		option, err := nats.NkeyOptionFromSeed(nkey)
		if err != nil { // The error is left out, since it would quote a seed that was given in place of a file.
			return nil, errors.New("nkey must name a readable file that holds a user's seed, which starts with SU")
		}
		return []nats.Option{option}, nil
	case parameters.Has("creds"):
		option := nats.UserCredentials(creds)
		if err := checkCredentials(option); err != nil {
			return nil, fmt.Errorf("creds: %s: %w", creds, err)
		}
		return []nats.Option{option}, nil
	}
	return nil, nil
}

// checkCredentials tries both halves of a credentials file. The client would send any other file whole, as its JWT.
func checkCredentials(option nats.Option) error {
	var o nats.Options
	if err := option(&o); err != nil {
		return err
	}
	if token, _ := o.UserJWT(); strings.Count(token, ".") != 2 {
		return errors.New("it holds no user's JWT; for a seed alone, use nkey")
	}
	_, err := o.SignatureCB(nil)
	return err
}
