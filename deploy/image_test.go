//go:build deploy

package deploy

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/x509"
	"debug/elf"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
)

// scratch is a folder that lasts for all the tests.
var scratch string

func TestMain(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "deploy"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratch)
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeFile(t *testing.T, dir, name string, content []byte) string {
	t.Helper()
	file := filepath.Join(dir, name)
	must(t, os.WriteFile(file, content, 0o600))
	return file
}

type archived struct {
	*tar.Header
	content []byte
}

// untar adds an archive's files to a map, by absolute path.
func untar(t *testing.T, archive io.Reader, files map[string]archived) {
	t.Helper()
	for r := tar.NewReader(archive); ; {
		header, err := r.Next()
		if errors.Is(err, io.EOF) {
			return
		}
		must(t, err)
		content, err := io.ReadAll(r)
		must(t, err)
		files[path.Join("/", header.Name)] = archived{header, content}
	}
}

type image struct {
	Config struct {
		User, WorkingDir string
		Entrypoint, Env  []string
	}
	tags  []string
	size  int
	files map[string]archived
	// root has a copy of the files, of which binary is the entry point.
	root, binary string
}

var built struct {
	sync.Once
	image *image
}

// builtImage runs `make image` once. Every node in these tests runs the binary from it.
func builtImage(t *testing.T) *image {
	t.Helper()
	built.Do(func() {
		file := filepath.Join(scratch, "image.tar")
		if output, err := exec.Command("make", "-C", "..", "image", "IMAGE_FILE="+file).CombinedOutput(); err != nil {
			t.Fatalf("make image: %v\n%s", err, output)
		}
		built.image = readImage(t, file)
	})
	if built.image == nil {
		t.Fatal("the image could not be built")
	}
	return built.image
}

func readImage(t *testing.T, file string) *image {
	content, err := os.ReadFile(file)
	must(t, err)
	blobs := map[string]archived{}
	untar(t, bytes.NewReader(content), blobs)
	var manifests []struct {
		Config           string
		RepoTags, Layers []string
	}
	must(t, json.Unmarshal(blobs["/manifest.json"].content, &manifests))
	i := &image{tags: manifests[0].RepoTags, size: len(content), files: map[string]archived{}}
	must(t, json.Unmarshal(blobs["/"+manifests[0].Config].content, i))
	for _, name := range manifests[0].Layers {
		layer, err := gzip.NewReader(bytes.NewReader(blobs["/"+name].content))
		must(t, err)
		untar(t, layer, i.files)
	}
	i.root = filepath.Join(scratch, "root")
	i.binary = filepath.Join(i.root, i.Config.Entrypoint[0])
	for name, f := range i.files {
		if f.Typeflag == tar.TypeReg {
			must(t, os.MkdirAll(filepath.Join(i.root, path.Dir(name)), 0o700))
			must(t, os.WriteFile(filepath.Join(i.root, name), f.content, f.FileInfo().Mode()))
		}
	}
	return i
}

func TestImageIsSmallStaticAndNotRoot(t *testing.T) {
	t.Parallel()
	i := builtImage(t)
	if i.size > 32<<20 {
		t.Errorf("the image has %d MiB", i.size>>20)
	}
	home := i.files[i.Config.WorkingDir]
	if home.Header == nil || home.Uid == 0 || i.Config.User != fmt.Sprintf("%d:%d", home.Uid, home.Gid) {
		t.Errorf("user %q is root, or does not own the working directory %q", i.Config.User, i.Config.WorkingDir)
	}
	if !x509.NewCertPool().AppendCertsFromPEM(i.files["/etc/ssl/certs/ca-certificates.crt"].content) {
		t.Error("the image trusts no certificate authority")
	}
	if !slices.ContainsFunc(i.Config.Env, func(variable string) bool {
		list, ok := strings.CutPrefix(variable, "PATH=")
		return ok && slices.Contains(strings.Split(list, ":"), path.Dir(i.Config.Entrypoint[0]))
	}) {
		t.Errorf("kubectl exec would not find %s with %q", i.Config.Entrypoint[0], i.Config.Env)
	}
	binary, err := elf.Open(i.binary)
	must(t, err)
	defer binary.Close()
	if slices.ContainsFunc(binary.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		t.Error("the binary needs a dynamic linker")
	}
}

func TestImageServesByItself(t *testing.T) {
	t.Parallel()
	c := newContainer(t, "127.0.0.1", 8080)
	c.attach(builtImage(t).tags[0], builtImage(t).Config.WorkingDir, mounted{dir: t.TempDir()})
	c.start(builtImage(t).tags[0], []string{"serve", "--listen=:8080"}, nil)
	testrig.Eventually(t, "the demo world", func() error {
		return c.api(8080, "").expectEntities("demo", demoEntities)
	})
}
