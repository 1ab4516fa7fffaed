package testrig

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
)

// NATS is a NATS server with JetStream, in this process. Its port and folder stay the same when it is restarted.
type NATS struct {
	URL string

	t       testing.TB
	options *server.Options
	server  *server.Server // nil while stopped
}

// StartNATS starts a server and waits until it answers.
func StartNATS(t testing.TB) *NATS {
	t.Helper()
	n := NewNATS(t)
	n.Start()
	return n
}

// NewNATS prepares a server without starting it.
func NewNATS(t testing.TB) *NATS {
	t.Helper()
	port := FreePort(t)
	n := &NATS{URL: "nats://" + Address(port), t: t, options: &server.Options{
		ServerName: fmt.Sprintf("nats-%d", port),
		Host:       "127.0.0.1",
		Port:       port,
		JetStream:  true,
		StoreDir:   t.TempDir(),
		NoLog:      true,
		NoSigs:     true,
	}}
	t.Cleanup(n.Stop)
	return n
}

// Start starts a server that is new or was stopped.
func (n *NATS) Start() {
	n.t.Helper()
	s, err := server.NewServer(n.options.Clone())
	must(n.t, err)
	n.server = s
	s.Start()
	if !s.ReadyForConnections(Patience) {
		n.t.Fatalf("NATS did not start at %s", n.URL)
	}
}

// Stop stops the server, if it runs, and keeps its data.
func (n *NATS) Stop() {
	if n.server != nil {
		n.server.Shutdown()
		n.server.WaitForShutdown()
		n.server = nil
	}
}

// Restart stops the server and starts it again on the same data.
func (n *NATS) Restart() {
	n.t.Helper()
	n.Stop()
	n.Start()
}

// Wipe stops the server and deletes its data. It does not start it again.
func (n *NATS) Wipe() {
	n.t.Helper()
	n.Stop()
	must(n.t, os.RemoveAll(n.options.StoreDir))
}

// NATSCluster is a JetStream cluster of three servers.
type NATSCluster struct {
	URL     string // all three, separated by commas
	Servers []*NATS
}

// StartNATSCluster starts a cluster and waits until it has a leader that knows every server.
func StartNATSCluster(t testing.TB) *NATSCluster {
	t.Helper()
	const size = 3
	c := &NATSCluster{}
	var urls, routes []string
	for range size {
		n := NewNATS(t)
		n.options.Cluster = server.ClusterOpts{Name: "test", Host: "127.0.0.1", Port: FreePort(t)}
		c.Servers, urls = append(c.Servers, n), append(urls, n.URL)
		routes = append(routes, "nats://"+Address(n.options.Cluster.Port))
	}
	for _, n := range c.Servers {
		n.options.Routes = server.RoutesFromStr(strings.Join(routes, ","))
		n.Start()
	}
	Until(t, "a JetStream leader", func() bool {
		return slices.ContainsFunc(c.Servers, func(n *NATS) bool {
			return len(n.server.JetStreamClusterPeers()) == size
		})
	})
	c.URL = strings.Join(urls, ",")
	return c
}
