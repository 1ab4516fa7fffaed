//go:build s3

package objects_test

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/worldmesh/worldmesh/internal/objects"
	"github.com/worldmesh/worldmesh/internal/objects/s3"
	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
)

func TestS3(t *testing.T) {
	server := testrig.StartS3(t)
	open := func(text string) objects.Store { return must(s3.Open(must(url.Parse(text)))) }

	t.Run("is a store", func(t *testing.T) { testStore(t, open(server.URL("two words/é"))) })

	t.Run("lists more than a page", func(t *testing.T) {
		store := open(server.URL("many"))
		var puts errgroup.Group
		puts.SetLimit(16)
		for n := range 1010 {
			puts.Go(func() error { return store.Put(t.Context(), fmt.Sprint("a/b/", n), []byte("1")) })
		}
		must(0, puts.Wait())
		if names := must(store.List(t.Context(), "a")); len(names) != 1010 {
			t.Errorf("it lists %d", len(names))
		}
	})

	t.Run("takes keys from a file, however saved, and the endpoint from a variable", func(t *testing.T) {
		testrig.ForgetAWS(t)
		file := filepath.Join(t.TempDir(), "credentials")
		must(0, os.WriteFile(file, fmt.Appendf(nil, "\ufeff[game]\r\naws_access_key_id = %s\r\naws_secret_access_key = %s\r\n",
			testrig.S3AccessKey, testrig.S3SecretKey), 0o600))
		t.Setenv("AWS_SHARED_CREDENTIALS_FILE", file)
		t.Setenv("AWS_PROFILE", "game")
		t.Setenv("AWS_ENDPOINT_URL", server.Endpoint)
		must(0, open("s3://backups").Put(t.Context(), "a", []byte("1")))
	})

	// Neither may pass for an empty archive, in which a cluster would start its history again.
	refused := func(t *testing.T, store objects.Store, cause string) {
		_, getting := store.Get(t.Context(), "a", 0, 1)
		_, listing := store.List(t.Context(), "a")
		for _, err := range []error{getting, listing} {
			if text := fmt.Sprint(err); errors.Is(err, objects.ErrMissing) || !strings.Contains(text, cause) ||
				strings.Contains(text, "-key") {
				t.Errorf("want %q and no key, got %v", cause, err)
			}
		}
	}
	t.Run("names a missing bucket", func(t *testing.T) {
		refused(t, open("s3://absent?endpoint="+server.Endpoint), `no bucket "absent"`)
	})
	t.Run("names wrong keys, and does not repeat them", func(t *testing.T) {
		t.Setenv("AWS_SECRET_ACCESS_KEY", "wrong-key")
		refused(t, open(server.URL("")), "refused the credentials")
	})
}
