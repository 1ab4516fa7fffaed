package cluster

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nkeys"

	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
)

func sure[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func secretFile(t *testing.T, content []byte) string {
	path := filepath.Join(t.TempDir(), "secret")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// expectRefusal fails the test unless connecting ends by itself, with a cause. It returns the error's text.
func expectRefusal(t *testing.T, url, cause string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), testrig.Patience)
	defer cancel()
	nc, err := ConnectNATS(ctx, url, nil)
	if nc.Close(); err == nil || ctx.Err() != nil || !mentions(err, cause) {
		t.Errorf("%s: want %q, got %v", url, cause, err)
	}
	return fmt.Sprint(err)
}

func tlsNATS(t *testing.T, c *testrig.Certificate, more string) string {
	return configuredNATS(t, fmt.Sprintf("jetstream: true\ntls {cert_file: %q, key_file: %q, ca_file: %[1]q, %[3]s}",
		c.CertFile, c.KeyFile, more))
}

func TestNATSIsTrustedByAnAuthorityFile(t *testing.T) {
	t.Parallel()
	c := testrig.NewCertificate(t)
	host, ca := tlsNATS(t, c, ""), "?ca="+c.CertFile
	for _, url := range []string{
		"tls://" + host + ca, host + ca, "tls://" + host + ca + "&server_name=localhost",
		"tls://" + host + "," + host + ca, "tls://" + host + ca + ",tls://" + host + ca,
		"tls://" + tlsNATS(t, c, "handshake_first: true") + ca + "&handshake_first=true",
	} {
		connectNATS(t, url)
	}
	expectRefusal(t, "tls://"+host, "unknown authority")
	expectRefusal(t, "tls://"+host+ca+"&server_name=elsewhere", "not elsewhere")
	expectRefusal(t, "tls://"+host+ca+"&handshake_first=true", "does not look like a TLS handshake")
	expectRefusal(t, configuredNATS(t, "jetstream: false")+ca, "secure connection not available")
}

func TestNATSTakesAClientCertificate(t *testing.T) {
	t.Parallel()
	c, stranger := testrig.NewCertificate(t), testrig.NewCertificate(t)
	url := "tls://" + tlsNATS(t, c, "verify: true") + "?ca=" + c.CertFile
	(&fleet{t: t, url: url + "&cert=" + c.CertFile + "&key=" + c.KeyFile}).join("a")
	expectRefusal(t, url, "certificate required")
	expectRefusal(t, url+"&cert="+stranger.CertFile+"&key="+stranger.KeyFile, "certificate")
}

func TestNATSTakesAnNkey(t *testing.T) {
	t.Parallel()
	user := sure(nkeys.CreateUser())
	host := configuredNATS(t, fmt.Sprintf("authorization {users: [{nkey: %s}]}", sure(user.PublicKey())))
	nkey := "?nkey=" + secretFile(t, sure(user.Seed()))
	connectNATS(t, host+nkey)
	expectRefusal(t, host+"?nkey="+secretFile(t, sure(sure(nkeys.CreateUser()).Seed())), "authorization violation")
	expectRefusal(t, configuredNATS(t, "jetstream: false")+nkey, "nkeys not supported")
}

// The account is like those of hosted NATS: signed by an operator, with small limits for each number of replicas.
func TestNATSTakesACredentialsFile(t *testing.T) {
	t.Parallel()
	operator, account := sure(nkeys.CreateOperator()), sure(nkeys.CreateAccount())
	system := jwt.NewAccountClaims(sure(sure(nkeys.CreateAccount()).PublicKey()))
	game := jwt.NewAccountClaims(sure(account.PublicKey()))
	game.Limits.JetStreamTieredLimits["R1"] = jwt.JetStreamLimits{
		DiskStorage: 10 << 20, Streams: 2, MaxBytesRequired: true,
	}
	host := configuredNATS(t, fmt.Sprintf(
		"jetstream: true\noperator: %q\nsystem_account: %q\nresolver: MEMORY\nresolver_preload: {%[2]s: %q, %s: %q}",
		sure(jwt.NewOperatorClaims(sure(operator.PublicKey())).Encode(operator)),
		system.Subject, sure(system.Encode(operator)), game.Subject, sure(game.Encode(operator))))
	credentials := func(expires int64) string {
		user := sure(nkeys.CreateUser())
		claims := jwt.NewUserClaims(sure(user.PublicKey()))
		claims.Expires = expires
		return "?creds=" + secretFile(t, sure(jwt.FormatUserConfig(sure(claims.Encode(account)), sure(user.Seed()))))
	}
	expectBothBuckets(t, host+credentials(0))
	expectRefusal(t, host+credentials(1), "auth")
	expectRefusal(t, host, "authorization violation")
}

func TestUnusableNATSParameterIsRefusedByName(t *testing.T) {
	t.Parallel()
	host, c := configuredNATS(t, "jetstream: false"), testrig.NewCertificate(t)
	seed := string(sure(sure(nkeys.CreateUser()).Seed()))
	missing, seedFile := filepath.Join(t.TempDir(), "missing"), secretFile(t, []byte(seed))
	for query, cause := range map[string]string{
		"ca=" + missing: "ca: ", "ca=" + seedFile: "ca: ", "ca=": "ca: ", "ca=a&ca=b": "two values",
		"ca=%": "malformed", "cert=" + c.CertFile: "both cert and key",
		"cert=" + c.CertFile + "&key=" + seedFile: "cert and key: ",
		"nkey=" + seed: "nkey must", "nkey=" + c.CertFile: "nkey must", "nkey=a&creds=b": "not both",
		"creds=" + missing: "creds: ", "creds=" + seedFile: "use nkey", "handshake_first=soon": "true or false",
	} {
		text := expectRefusal(t, host+"?"+query, cause)
		if !strings.HasPrefix(text, ErrNATSURL.Error()) || strings.Contains(text, seed) {
			t.Errorf("%s: got %s", query, text)
		}
	}
	var logs logBook
	if sure(ConnectNATS(t.Context(), host+"?cacert=x", logs.logger())).Close(); !logs.has("unknown=cacert") {
		t.Errorf("logged %s", &logs.text)
	}
}

// accountNATS starts a server with one account, and returns the URL of its user.
func accountNATS(t *testing.T, jetStream, permissions string) string {
	return "me:pw@" + configuredNATS(t, fmt.Sprintf(
		"jetstream: true\naccounts {A {jetstream: %s, users: [{user: me, password: pw, permissions: {%s}}]}}",
		jetStream, permissions))
}

// expectBothBuckets makes the directory first, which must leave room for the members. It returns their storage.
func expectBothBuckets(t *testing.T, url string) jetstream.StorageType {
	t.Helper()
	writer := openDirectory(t, url)
	writer.Note(numbered(1), cellKey(1, 1))
	awaitEntry(t, openDirectory(t, url), numbered(1), cellKey(1, 1))
	f := &fleet{t: t, url: url}
	a, b := f.join("a"), f.join("b")
	f.settled(a, b)
	return streamInfo(t, a.bucket).Config.Storage
}

func TestBucketsFitAnAccountsLimits(t *testing.T) {
	t.Parallel()
	for limits, want := range map[string]jetstream.StorageType{
		"{max_bytes_required: true}":                                 jetstream.MemoryStorage,
		"{max_bytes_required: true, max_mem: 32MB, max_file: 0}":     jetstream.MemoryStorage,
		"{max_bytes_required: true, max_mem: 0, max_file: 2MB}":      jetstream.FileStorage,
		"{max_bytes_required: true, memory_max_stream_bytes: 1024}":  jetstream.FileStorage,
		"{memory_max_stream_bytes: 1MB, disk_max_stream_bytes: 1MB}": jetstream.MemoryStorage,
	} {
		if got := expectBothBuckets(t, accountNATS(t, limits, "")); got != want {
			t.Errorf("%s: the members are in %v, want %v", limits, got, want)
		}
	}
}

func TestJoinEndsWhenNATSWillNeverHaveTheNode(t *testing.T) {
	t.Parallel()
	full := accountNATS(t, "{max_streams: 1}", "")
	sure(sure(jetstream.New(connectNATS(t, full))).CreateStream(t.Context(), jetstream.StreamConfig{Name: "other"}))
	causes := map[string]string{
		configuredNATS(t, "jetstream: false"):                         "JetStream enabled",
		accountNATS(t, "disabled", ""):                                "not enabled for account",
		accountNATS(t, "{max_mem: 0, max_file: 0}", ""):               "insufficient",
		accountNATS(t, "enabled", `publish: {deny: "$JS.>"}`):         "Publish to \"$JS.API",
		accountNATS(t, "enabled", `publish: {deny: "$KV.>"}`):         "Publish to \"$KV",
		accountNATS(t, "enabled", `subscribe: {deny: "worldmesh.>"}`): "Subscription to \"worldmesh",
		accountNATS(t, "enabled", `subscribe: {deny: "_INBOX.>"}`):    "Subscription to \"_INBOX",
		configuredNATS(t, "jetstream: true\nmax_subscriptions: 2"):    "maximum subscriptions",
		full: "maximum number of streams",
	}
	var joining sync.WaitGroup // They wait together, since each takes some seconds.
	for url, cause := range causes {
		joining.Go(func() {
			f := &fleet{t: t, url: url}
			if _, err := f.try(f.config("a")); err == nil || !mentions(err, cause) {
				t.Errorf("want %q, got %v", cause, err)
			}
		})
	}
	joining.Wait()
}

func TestNodeJoinsWithPermissionForItsOwnSubjectsAlone(t *testing.T) {
	t.Parallel()
	expectBothBuckets(t, accountNATS(t, "enabled",
		`publish: ["worldmesh.>", "$KV.>", "$JS.API.>", "_INBOX.>"], subscribe: ["worldmesh.>", "_INBOX.>"]`))
}
