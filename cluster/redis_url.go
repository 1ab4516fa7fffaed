package cluster

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"
)

// redisMode is a kind of deployment, named as INFO names it.
type redisMode string

const (
	redisStandalone redisMode = "standalone"
	redisCluster    redisMode = "cluster"
	redisSentinel   redisMode = "sentinel"
)

// redisTarget is what a URL says. With no mode, the server is asked whether it is part of a cluster.
type redisTarget struct {
	mode    redisMode
	options redis.UniversalOptions
}

// String holds no secret.
func (t *redisTarget) String() string { return strings.Join(t.options.Addrs, ",") }

var redisURLParameters = []string{
	"addr", "ca", "cert", "key", "master_name", "sentinel_password", "sentinel_username", "server_name",
}

// parseRedisURL is not go-redis's, which takes no certificates and quotes passwords in its errors. A password that was
// not escaped can end up in any part of a URL, so no error here quotes a part until that is ruled out.
func parseRedisURL(text string) (*redisTarget, error) {
	scheme, rest, _ := strings.Cut(text, "://")
	base, mode, _ := strings.Cut(strings.ToLower(scheme), "+")
	t := &redisTarget{mode: redisMode(mode)}
	if base != "redis" && base != "rediss" || t.mode != "" && t.mode != redisCluster && t.mode != redisSentinel {
		return nil, errors.New("it must start with redis:// or rediss://, " +
			"with +cluster or +sentinel before :// if need be")
	}
	// net/url takes one host, so the list is lifted out.
	end := strings.IndexAny(rest+"/", "/?#")
	start := strings.LastIndexByte(rest[:end], '@') + 1
	u, err := url.Parse("redis://" + rest[:start] + "host" + rest[end:])
	if err != nil || strings.ContainsAny(rest[end:], "@#") {
		return nil, errors.New("it is malformed: write @, /, ?, # and % in a password or parameter " +
			"as %40, %2F and so on")
	}
	query, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return nil, errors.New("its parameters are malformed")
	}
	t.options.Username = u.User.Username()
	t.options.Password, _ = u.User.Password()
	if err := t.setParameters(query); err != nil {
		return nil, err
	}
	if err := t.setAddresses(append(strings.Split(rest[start:end], ","), query["addr"]...)); err != nil {
		return nil, err
	}
	if t.options.DB, err = strconv.Atoi(cmp.Or(strings.Trim(u.Path, "/"), "0")); err != nil || t.options.DB < 0 {
		return nil, errors.New("its path must be a database number")
	}
	if base == "rediss" {
		t.options.TLSConfig, err = redisTLS(query)
	} else if slices.ContainsFunc([]string{"ca", "cert", "key", "server_name"}, query.Has) {
		err = errors.New("ca, cert, key and server_name need TLS: start the URL with rediss")
	}
	return t, err
}

func (t *redisTarget) setParameters(query url.Values) error {
	for _, name := range slices.Sorted(maps.Keys(query)) {
		if !slices.Contains(redisURLParameters, name) {
			return fmt.Errorf("unknown parameter %.40q (there are %s)", name, strings.Join(redisURLParameters, ", "))
		}
	}
	o := &t.options
	o.MasterName = query.Get("master_name")
	o.SentinelUsername, o.SentinelPassword = query.Get("sentinel_username"), query.Get("sentinel_password")
	if t.mode == "" && o.MasterName != "" {
		t.mode = redisSentinel
	}
	if (t.mode == redisSentinel) != (o.MasterName != "") {
		return errors.New("a Sentinel URL needs the parameter master_name, and no other kind takes it")
	}
	return nil
}

func (t *redisTarget) setAddresses(hosts []string) error {
	usualPort := "6379"
	if t.mode == redisSentinel {
		usualPort = "26379"
	}
	for _, address := range hosts {
		if !strings.Contains(address, ":") || strings.HasSuffix(address, "]") {
			address += ":" + usualPort
		}
		host, port, err := net.SplitHostPort(address)
		number, badPort := strconv.ParseUint(port, 10, 16)
		if err != nil || badPort != nil || host == "" || number == 0 {
			return errors.New("each server must be written as host or host:port")
		}
		t.options.Addrs = append(t.options.Addrs, address)
	}
	if t.mode == "" && len(hosts) > 1 {
		t.mode = redisCluster
	}
	return nil
}

func redisTLS(query url.Values) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12, ServerName: query.Get("server_name")}
	if query.Has("ca") {
		authorities, err := os.ReadFile(query.Get("ca"))
		if err != nil {
			return nil, fmt.Errorf("ca: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, fmt.Errorf("ca: %s holds no PEM certificate", query.Get("ca"))
		}
	}
	if query.Has("cert") || query.Has("key") {
		pair, err := tls.LoadX509KeyPair(query.Get("cert"), query.Get("key"))
		if err != nil {
			return nil, fmt.Errorf("cert and key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}
