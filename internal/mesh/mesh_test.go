package mesh

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"log/slog"
	"math/big"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/asynkron/protoactor-go/remote"
	"go.uber.org/goleak"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// node is a mesh that keeps its log, and what is sent to "in".
type node struct {
	*Mesh
	in  chan []byte
	mu  sync.Mutex
	log strings.Builder
}

func (n *node) Write(line []byte) (int, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.log.Write(line)
}

func (n *node) logged(text string) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return strings.Contains(n.log.String(), text)
}

func start(t *testing.T, config Config) *node {
	t.Helper()
	n := &node{in: make(chan []byte, 4096)}
	config.Log = slog.New(slog.NewTextHandler(n, nil))
	var err error
	if n.Mesh, err = Start(config); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(n.Close)
	n.Listen("in", func(_ string, payload []byte) { n.in <- payload })
	return n
}

// sendUntil keeps sending until done reports true.
func sendUntil(t *testing.T, from, to *node, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up; the logs are:\n%s\n%s", &from.log, &to.log)
		}
		from.Send(to.Address(), "in", nil)
	}
}

func reach(t *testing.T, from, to *node) {
	t.Helper()
	sendUntil(t, from, to, func() bool { return len(to.in) > 0 })
}

func TestPayloadsOfAnySizeArriveWholeAndInOrder(t *testing.T) {
	a, b := start(t, Config{}), start(t, Config{})
	sizes := []int{0, 1, batchLimit - 1, batchLimit, batchLimit + 1, 0, 9 << 20}
	for range 300 {
		sizes = append(sizes, 64<<10, 3)
	}
	noise := make([]byte, 10<<20)
	rand.Read(noise)
	for _, to := range []*node{a, b} {
		for i, size := range sizes {
			a.Send(to.Address(), "in", noise[i:i+size])
			a.Send(to.Address(), "nobody", noise[:i])
		}
		for i, size := range sizes {
			if got := <-to.in; !bytes.Equal(got, noise[i:i+size]) {
				t.Fatalf("payload %d, of %d bytes, came as %d others", i, size, len(got))
			}
		}
	}
}

func TestFlushedPayloadsOutliveTheirSender(t *testing.T) {
	a, b := start(t, Config{}), start(t, Config{})
	a.Send(b.Address(), "in", make([]byte, 5<<20))
	a.Flush(t.Context())
	a.Close()
	if got := <-b.in; len(got) != 5<<20 {
		t.Fatalf("got %d bytes", len(got))
	}
}

func TestFrozenPeerNeitherBlocksOthersNorGrowsTheQueue(t *testing.T) {
	frozen, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer frozen.Close()
	a, b := start(t, Config{}), start(t, Config{})
	payload := make([]byte, 1<<20)
	for range 1000 {
		a.Send(frozen.Addr().String(), "in", payload)
	}
	a.Mesh.mu.Lock()
	queued := a.links[frozen.Addr().String()].queued
	a.Mesh.mu.Unlock()
	if queued > QueueLimit+weight(payload) {
		t.Errorf("%d bytes are queued", queued)
	}
	reach(t, a, b)
}

func TestPeerThatComesBackIsReached(t *testing.T) {
	a, b := start(t, Config{}), start(t, Config{})
	for range 3 {
		reach(t, a, b)
		b.Close()
		a.Send(b.Address(), "in", nil)
		a.Flush(t.Context())
		b = start(t, Config{Listen: b.Address()})
	}
}

func TestPortInUseIsAnError(t *testing.T) {
	a := start(t, Config{})
	if _, err := Start(Config{Listen: a.Address()}); err == nil || !strings.Contains(err.Error(), a.Address()) {
		t.Fatalf("got %v", err)
	}
}

func TestIPv6(t *testing.T) {
	probe, err := net.Listen("tcp", "[::1]:0")
	if err != nil {
		t.Skip("this machine has no IPv6 loopback")
	}
	probe.Close()
	reach(t, start(t, Config{Listen: "[::1]:0"}), start(t, Config{Listen: "[::1]:0", Advertise: "::1"}))
}

func TestAnotherClusterIsRefusedOnBothSides(t *testing.T) {
	a, b := start(t, Config{Cluster: "café"}), start(t, Config{Cluster: "blue"})
	sendUntil(t, a, b, func() bool { return a.logged("blue") && b.logged("café") })
	if len(b.in) > 0 {
		t.Error("a payload got through")
	}
}

func TestAnotherVersionIsRefusedOnBothSides(t *testing.T) {
	b := start(t, Config{})
	conn, err := grpc.NewClient(b.Address(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	ctx := metadata.AppendToOutgoingContext(t.Context(), versionKey, "0")
	stream, err := remote.NewRemotingClient(conn).Receive(ctx)
	if err != nil {
		t.Fatal(err)
	}
	_ = stream.Send(&remote.RemoteMessage{})
	_, err = stream.Recv()
	if err == nil || !strings.Contains(err.Error(), "wire version") || !b.logged("wire version") {
		t.Fatalf("got %v, and the log %q", err, &b.log)
	}
}

// selfSigned returns the configuration of a cluster whose nodes share one certificate, which is its own authority.
func selfSigned(t *testing.T) *tls.Config {
	t.Helper()
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		t.Fatal(err)
	}
	key, _ := x509.MarshalPKCS8PrivateKey(private)
	path := filepath.Join(t.TempDir(), "node.pem")
	text := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	if err := os.WriteFile(path, text, 0o600); err != nil {
		t.Fatal(err)
	}
	config, err := LoadTLS(path, path, path)
	if err != nil {
		t.Fatal(err)
	}
	return config
}

func TestMutualTLSAdmitsOnlyTheClustersCertificates(t *testing.T) {
	ours := selfSigned(t)
	reach(t, start(t, Config{TLS: ours}), start(t, Config{TLS: ours}))

	trusting := ours.Clone()
	trusting.GetClientCertificate = selfSigned(t).GetClientCertificate
	for name, c := range map[string]struct {
		config         *tls.Config
		client, server string
	}{
		"another authority":     {selfSigned(t), "certificate", "certificate"},
		"an unsigned client":    {trusting, "cannot connect", "certificate"},
		"no certificate at all": {nil, "needs --mesh-cert", "TLS"},
	} {
		t.Run(name, func(t *testing.T) {
			a, b := start(t, Config{TLS: c.config}), start(t, Config{TLS: ours})
			sendUntil(t, a, b, func() bool { return a.logged(c.client) && b.logged(c.server) })
			if len(b.in) > 0 {
				t.Error("a payload got through")
			}
		})
	}
}

func TestMeshesWithNoPortReachEachOther(t *testing.T) {
	a, b := start(t, Config{InProcess: true}), start(t, Config{InProcess: true})
	reach(t, a, b)
	reach(t, b, a)
	if b.Close(); a.Address() == b.Address() {
		t.Errorf("both are at %s", a.Address())
	}
	if _, open := pipes.Load(b.Address()); open {
		t.Error("a closed mesh is still listed")
	}
}

func TestListenerOutlivesItsPanicsAndLogsWhereTheyHappened(t *testing.T) {
	n, survived := start(t, Config{InProcess: true}), make(chan struct{})
	n.Listen("fragile", func(_ string, payload []byte) {
		_ = payload[0]
		close(survived)
	})
	for range 20 {
		n.Send(n.Address(), "fragile", nil)
	}
	n.Send(n.Address(), "fragile", []byte{1})
	select {
	case <-survived:
	case <-time.After(time.Minute):
		t.Fatal("the listener has stopped")
	}
	if !n.logged("index out of range") || !n.logged("TestListenerOutlives") {
		t.Error("the log lacks the panic or its stack")
	}
}
