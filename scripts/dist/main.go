// Dist builds the stock binary for some systems, and packs each with the manual and what that refers to. From the root
// of the repository:
//
//	go run ./scripts/dist -version v1.2.3 linux/amd64 windows/amd64
package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing/fstest"
	"time"
)

// beside matches what is packed beside the binary: the manual, and all that it links to.
var beside = []string{
	"README.md", "CONTRIBUTING.md", "LICENSE*", "docs", "examples", "game", "ecs/example_test.go", "deploy/chart",
	"client/browser/step.js", "client/testdata",
}

// kinds are the endings that are packed out of a folder, which leaves out what building or running an example left.
var kinds = []string{".md", ".png", ".jpg", ".svg", ".json", ".go", ".yaml", ".tpl", ".txt"}

// stamp is the time of every file, so that one commit always gives the same archives.
var stamp = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

func main() {
	log.SetFlags(0)
	version := flag.String("version", "dev", "goes in the archives' names")
	out := flag.String("out", "dist", "the folder for the archives")
	flag.Parse()
	if err := os.MkdirAll(*out, 0o777); err != nil {
		log.Fatal(err)
	}
	var sums []byte
	for _, target := range flag.Args() {
		name, archive, err := release(*version, target)
		if err == nil {
			err = os.WriteFile(filepath.Join(*out, name), archive, 0o666)
		}
		if err != nil {
			log.Fatalf("%s: %v", target, err)
		}
		fmt.Println(filepath.Join(*out, name))
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(archive), name)
	}
	if err := os.WriteFile(filepath.Join(*out, "SHA256SUMS"), sums, 0o666); err != nil {
		log.Fatal(err)
	}
}

// release returns the name and the bytes of one target's archive.
func release(version, target string) (name string, archive []byte, err error) {
	system, arch, ok := strings.Cut(target, "/")
	if !ok {
		return "", nil, errors.New("a target is a system and a processor, such as linux/arm64")
	}
	binary, err := build(system, arch)
	if err != nil {
		return "", nil, err
	}
	folder := fmt.Sprintf("worldmesh_%s_%s_%s", strings.ReplaceAll(version, "/", "-"), system, arch)
	program, suffix, pack := "worldmesh", ".tar.gz", packTar
	if system == "windows" {
		program, suffix, pack = "worldmesh.exe", ".zip", packZip
	}
	files, err := companions(os.DirFS("."), folder)
	if err != nil {
		return "", nil, err
	}
	files[folder+"/"+program] = &fstest.MapFile{Data: binary, Mode: 0o755, ModTime: stamp}
	var packed bytes.Buffer
	err = pack(&packed, files)
	return folder + suffix, packed.Bytes(), err
}

// companions returns what goes beside the binary, in a folder.
func companions(repository fs.FS, folder string) (fstest.MapFS, error) {
	files := fstest.MapFS{}
	add := func(name string, entry fs.DirEntry, err error) error {
		if path.Base(name) == "node_modules" {
			return fs.SkipDir
		}
		wanted := path.Dir(name) == "." || slices.Contains(beside, name) || slices.Contains(kinds, path.Ext(name))
		if err != nil || entry.IsDir() || !wanted {
			return err
		}
		data, err := fs.ReadFile(repository, name)
		files[path.Join(folder, name)] = &fstest.MapFile{Data: data, Mode: 0o644, ModTime: stamp}
		for dir := path.Dir(path.Join(folder, name)); dir != "."; dir = path.Dir(dir) {
			files[dir] = &fstest.MapFile{Mode: fs.ModeDir | 0o755, ModTime: stamp}
		}
		return err
	}
	for _, pattern := range beside {
		roots, _ := fs.Glob(repository, pattern) // It fails only on a malformed pattern.
		for _, root := range roots {
			if err := fs.WalkDir(repository, root, add); err != nil {
				return nil, err
			}
		}
	}
	return files, nil
}

func build(system, arch string) ([]byte, error) {
	dir, err := os.MkdirTemp("", "worldmesh-dist")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	binary := filepath.Join(dir, "worldmesh")
	command := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", binary, "./cmd/worldmesh")
	command.Env, command.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+arch), os.Stderr
	if err := command.Run(); err != nil {
		return nil, err
	}
	return os.ReadFile(binary)
}

func packTar(to *bytes.Buffer, files fs.FS) error {
	zipped := gzip.NewWriter(to)
	archive := tar.NewWriter(zipped)
	return errors.Join(archive.AddFS(files), archive.Close(), zipped.Close())
}

func packZip(to *bytes.Buffer, files fs.FS) error {
	archive := zip.NewWriter(to)
	return errors.Join(archive.AddFS(files), archive.Close())
}
