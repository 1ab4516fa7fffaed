package cluster

import (
	"fmt"
	"sync/atomic"

	"github.com/nats-io/nats-server/v2/server"
)

// NATSServer is a NATS server with JetStream, running in this process.
type NATSServer struct {
	server *server.Server
}

// StartNATS starts a server on a free loopback port. Its buckets live in memory; JetStream makes a few empty folders
// under dir, which need not be kept.
func StartNATS(dir string) (*NATSServer, error) {
	s, err := server.NewServer(&server.Options{
		Host: "127.0.0.1", Port: server.RANDOM_PORT, NoLog: true, NoSigs: true,
		JetStream: true, StoreDir: dir, JetStreamMaxMemory: 1 << 30, JetStreamMaxStore: 1 << 20,
	})
	if err != nil {
		return nil, fmt.Errorf("embedded NATS: %w", err)
	}
	failure := &natsFailure{}
	s.SetLogger(failure, false, false)
	s.Start() // returns once it listens, or has failed
	embedded := &NATSServer{s}
	if s.Addr() == nil {
		embedded.Close()
		return nil, fmt.Errorf("embedded NATS did not start in %s: %v", dir, failure.cause.Load())
	}
	return embedded, nil
}

// natsFailure is a server's log that keeps only why it stopped, which the server tells nobody else.
type natsFailure struct{ cause atomic.Value }

func (f *natsFailure) Fatalf(format string, v ...any) { f.cause.Store(fmt.Sprintf(format, v...)) }
func (*natsFailure) Errorf(string, ...any)            {}
func (*natsFailure) Warnf(string, ...any)             {}
func (*natsFailure) Noticef(string, ...any)           {}
func (*natsFailure) Debugf(string, ...any)            {}
func (*natsFailure) Tracef(string, ...any)            {}

// URL returns the address to give to [ConnectNATS].
func (s *NATSServer) URL() string { return s.server.ClientURL() }

// Close stops the server and waits until it has.
func (s *NATSServer) Close() {
	s.server.Shutdown()
	s.server.WaitForShutdown()
}
