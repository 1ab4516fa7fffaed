package testrig

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
)

// RedisConfig describes a server. The zero value is a plain redis-server that keeps every write that it acknowledges.
type RedisConfig struct {
	Program  string // such as "valkey-server"
	Password string
	TLS      *Certificate // if set, the server speaks only TLS
	Settings []string     // lines of redis.conf, which override the defaults
}

// Redis is a Redis process. Its port and folder stay the same when it is restarted.
type Redis struct {
	*Process
	URL  string // with the password, and the authority's file as the parameter ca
	Port int
	Dir  string
	// Client is for a test to look into the server, or to meddle with it.
	Client *redis.Client

	t       testing.TB
	command []string
	front   int // the port at which others reach it, if it is behind a network
}

// StartRedis starts a durable server and waits until it answers.
func StartRedis(t testing.TB) *Redis {
	t.Helper()
	return RedisConfig{}.Start(t)
}

// Start starts a server and waits until it answers.
func (c RedisConfig) Start(t testing.TB) *Redis {
	t.Helper()
	r := c.New(t)
	r.Start()
	return r
}

// New prepares a server without starting it.
func (c RedisConfig) New(t testing.TB) *Redis {
	t.Helper()
	durable := []string{"appendonly yes", "appendfsync always", `save ""`, "maxmemory-policy noeviction",
		"repl-diskless-sync-delay 0"}
	c.Settings = append(durable, c.Settings...)
	return c.prepare(t)
}

func (c RedisConfig) prepare(t testing.TB, flags ...string) *Redis {
	t.Helper()
	r := &Redis{Port: FreePort(t), Dir: t.TempDir(), t: t}
	address := url.URL{Scheme: "redis", Host: Address(r.Port)}
	options := &redis.Options{Addr: address.Host, Password: c.Password, ReadTimeout: Patience}
	lines := []string{"bind 127.0.0.1", "dir " + strconv.Quote(r.Dir), "port " + strconv.Itoa(r.Port)}
	if c.Password != "" {
		address.User = url.UserPassword("", c.Password)
		lines = append(lines, "requirepass "+strconv.Quote(c.Password))
	}
	if c.TLS != nil {
		address.Scheme, address.RawQuery = "rediss", url.Values{"ca": {c.TLS.CertFile}}.Encode()
		authority, err := os.ReadFile(c.TLS.CertFile)
		must(t, err)
		pair, err := tls.LoadX509KeyPair(c.TLS.CertFile, c.TLS.KeyFile)
		must(t, err)
		options.TLSConfig = &tls.Config{RootCAs: x509.NewCertPool(), Certificates: []tls.Certificate{pair}}
		options.TLSConfig.RootCAs.AppendCertsFromPEM(authority)
		lines = append(lines, "port 0", "tls-port "+strconv.Itoa(r.Port), "tls-auth-clients no",
			"tls-cert-file "+strconv.Quote(c.TLS.CertFile), "tls-key-file "+strconv.Quote(c.TLS.KeyFile),
			"tls-ca-cert-file "+strconv.Quote(c.TLS.CertFile))
	}
	file := filepath.Join(t.TempDir(), "redis.conf")
	must(t, os.WriteFile(file, []byte(strings.Join(append(lines, c.Settings...), "\n")+"\n"), 0o600))

	r.URL, r.Client = address.String(), redis.NewClient(options)
	r.command = append([]string{Program(t, cmp.Or(c.Program, "redis-server")), file}, flags...)
	t.Cleanup(func() { r.Client.Close() })
	return r
}

// Start starts a server that is new or was killed, and waits until it has loaded its data.
func (r *Redis) Start() {
	r.t.Helper()
	r.Process = Start(r.t, exec.Command(r.command[0], r.command[1:]...))
	Eventually(r.t, "Redis to answer", func() error {
		if r.Exited() {
			r.t.Fatalf("Redis exited:\n%s", r.Output())
		}
		probe, err := net.Dial("tcp", Address(r.Port)) // the client would log each refusal, and back off
		if err != nil {
			return err
		}
		probe.Close()
		return r.Client.Ping(context.Background()).Err()
	})
}

// Restart kills the server and starts it again on the same data.
func (r *Redis) Restart() {
	r.t.Helper()
	r.Kill()
	r.Start()
}

// Backup copies the server's data as it stands. Calling restore kills the server and starts it on that copy, as if it
// had lost every later write.
func (r *Redis) Backup() (restore func()) {
	r.t.Helper()
	backup := r.t.TempDir()
	must(r.t, os.CopyFS(backup, os.DirFS(r.Dir)))
	return func() {
		r.t.Helper()
		r.Kill()
		must(r.t, os.RemoveAll(r.Dir))
		must(r.t, os.CopyFS(r.Dir, os.DirFS(backup)))
		r.Start()
	}
}

// Do runs a command that must succeed, and returns its reply as text.
func (r *Redis) Do(words ...any) string {
	r.t.Helper()
	reply, err := r.Client.Do(context.Background(), words...).Result()
	if err != nil {
		r.t.Fatalf("Redis refused %v: %v", words, err)
	}
	return fmt.Sprint(reply)
}

func (r *Redis) await(text string, words ...any) {
	r.t.Helper()
	Until(r.t, fmt.Sprintf("%v to show %s", words, text), func() bool { return strings.Contains(r.Do(words...), text) })
}

// StartReplica starts a replica of a server that has no password, and waits until it has caught up.
func (r *Redis) StartReplica() *Redis {
	r.t.Helper()
	replica := RedisConfig{Settings: []string{fmt.Sprintf("replicaof 127.0.0.1 %d", r.Port)}}.Start(r.t)
	replica.await("master_link_status:up", "info", "replication")
	r.await("state=online", "info", "replication")
	return replica
}

// RedisCluster is a Redis Cluster of three masters.
type RedisCluster struct {
	URL     string
	Servers []*Redis
}

// StartRedisCluster starts a cluster and waits until it serves every slot.
func StartRedisCluster(t testing.TB) *RedisCluster {
	t.Helper()
	const size, slots = 3, 16384
	c := &RedisCluster{}
	var addresses []string
	var firstBus int
	for i := range size {
		bus := FreePort(t)
		r := RedisConfig{Settings: []string{"cluster-enabled yes", "cluster-port " + strconv.Itoa(bus)}}.Start(t)
		r.Do("cluster", "addslotsrange", i*slots/size, (i+1)*slots/size-1)
		r.Do("cluster", "set-config-epoch", i+1)
		c.Servers, addresses = append(c.Servers, r), append(addresses, Address(r.Port))
		if i == 0 {
			firstBus = bus
		} else {
			r.Do("cluster", "meet", "127.0.0.1", c.Servers[0].Port, firstBus)
		}
	}
	for _, r := range c.Servers {
		r.await("cluster_state:ok", "cluster", "info")
	}
	c.URL = "redis+cluster://" + strings.Join(addresses, ",")
	return c
}

// Sentinel is a master, its replica, and a sentinel that promotes the replica soon after the master is killed.
type Sentinel struct {
	URL                       string
	Master, Replica, Sentinel *Redis
}

// StartSentinel starts all three and waits until the sentinel knows the replica.
func StartSentinel(t testing.TB) *Sentinel {
	t.Helper()
	s := &Sentinel{Master: StartRedis(t)}
	s.Replica = s.Master.StartReplica()
	s.Sentinel = RedisConfig{Settings: []string{
		fmt.Sprintf("sentinel monitor main 127.0.0.1 %d 1", s.Master.Port),
		"sentinel down-after-milliseconds main 2000",
		"sentinel failover-timeout main 5000",
	}}.prepare(t, "--sentinel")
	s.Sentinel.Start()
	s.Sentinel.await("master-link-status:ok", "sentinel", "replicas", "main")
	s.URL = "redis+sentinel://" + Address(s.Sentinel.Port) + "?master_name=main"
	return s
}
