package cluster

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
)

func streamInfo(t *testing.T, b *bucket) (info *jetstream.StreamInfo) {
	t.Helper()
	js, _ := jetstream.New(b.nc)
	testrig.Eventually(t, "the bucket's description", func() error {
		ctx, cancel := context.WithTimeout(t.Context(), natsTimeout)
		defer cancel()
		stream, err := js.Stream(ctx, "KV_"+b.config.Bucket)
		if err == nil {
			info = stream.CachedInfo()
		}
		return err
	})
	return info
}

// configuredNATS starts a server from the text of a configuration file, and returns its address.
func configuredNATS(t *testing.T, config string) string {
	options := &server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, NoLog: true, NoSigs: true}
	if err := options.ProcessConfigString(config); err != nil {
		t.Fatal(err)
	}
	options.StoreDir = t.TempDir()
	s, err := server.NewServer(options)
	if err != nil {
		t.Fatal(err)
	}
	s.Start()
	t.Cleanup((&NATSServer{s}).Close)
	return s.Addr().String()
}

func TestNATSWithNoMemoryStoreServesFromFiles(t *testing.T) {
	t.Parallel()
	f := &fleet{t: t, url: configuredNATS(t, "jetstream {max_memory_store: 0}")}
	a, b := f.join("a"), f.join("b")
	if f.settled(a, b); streamInfo(t, a.bucket).Config.Storage != jetstream.FileStorage {
		t.Error("the bucket is in memory")
	}
}

func TestJoinSaysThatItNeedsJetStream(t *testing.T) {
	t.Parallel()
	f := &fleet{t: t}
	nc, failed := connectNATS(t, configuredNATS(t, "jetstream: false")), make(chan error)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		_, err := Join(ctx, nc, f.config("a"))
		failed <- err
	}()
	testrig.Until(t, "a word about JetStream", func() bool { return f.logs.has("JetStream enabled") })
	cancel()
	if err := receive(t, failed); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestLoneNodeLeadsOnEmbeddedNATS(t *testing.T) {
	t.Parallel()
	began := time.Now()
	embedded, err := StartNATS(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(embedded.Close)
	m := (&fleet{t: t, url: embedded.URL()}).join("only")
	t.Logf("leading after %v", time.Since(began))
	if m.View().Leader != "only" || !m.Fresh() || !strings.HasPrefix(embedded.URL(), "nats://127.0.0.1:") {
		t.Errorf("at %s, sees %+v", embedded.URL(), m.View())
	}
}

func TestEmbeddedNATSReportsAnUnusableFolder(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := StartNATS(file); err == nil || !strings.Contains(err.Error(), file) {
		t.Errorf("got %v", err)
	}
}

func TestConnectWaitsAndSaysWhatFor(t *testing.T) {
	t.Parallel()
	late, logs, connected := testrig.NewNATS(t), &logBook{}, make(chan *nats.Conn, 1)
	go func() {
		nc, _ := ConnectNATS(t.Context(), strings.Replace(late.URL, "//", "//me:secret@", 1), logs.logger())
		connected <- nc
	}()
	testrig.Until(t, "a word about waiting", func() bool { return logs.has("waiting for NATS") })
	late.Start()
	nc := receive(t, connected)
	defer nc.Close()
	if !nc.IsConnected() || logs.has("secret") || !logs.has(strings.TrimPrefix(late.URL, "nats://")) {
		t.Errorf("logged %s", &logs.text)
	}
}

func TestWrongPasswordOrURLFailsAtOnceAndStaysSecret(t *testing.T) {
	t.Parallel()
	host := configuredNATS(t, "authorization {user: me, password: right}")
	connectNATS(t, "me:right@"+host)
	ctx, cancel := context.WithTimeout(t.Context(), testrig.Patience)
	defer cancel()
	for url, malformed := range map[string]bool{
		"nats://me:secret@" + host: false, "nats://" + host: false, "tls://me:secret@" + host: false,
		"": true, "nats://": true, "http://me:secret@" + host: true, "nats://me:secret%zz@" + host: true,
		"nats://me:1/secret@" + host: true, "nats://me:secret@127.0.0.1:99999": true, host + ",": true,
	} {
		_, err := ConnectNATS(ctx, url, nil)
		if err == nil || ctx.Err() != nil || errors.Is(err, ErrNATSURL) != malformed ||
			strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: got %v", url, err)
		}
	}
}

func TestBucketMadeOnTooFewServersGainsReplicas(t *testing.T) {
	t.Parallel()
	servers := testrig.StartNATSCluster(t)
	b := &bucket{nc: connectNATS(t, servers.URL), config: jetstream.KeyValueConfig{Bucket: "b", Replicas: 1}}
	js, _ := jetstream.New(b.nc)
	testrig.Eventually(t, "a bucket on one server", func() error {
		_, err := js.CreateKeyValue(t.Context(), b.config)
		return err
	})
	testrig.Until(t, "three replicas", func() bool {
		return b.replicate(t.Context()) == nil && streamInfo(t, b).Config.Replicas == 3
	})
}
