// Image builds an OCI image of a game with ko, and needs neither a container engine nor a registry.
//
//	go run ./deploy/image -name worldmesh:dev -out dist/image.tar ./cmd/worldmesh
//
// Ko takes its base image only from a registry. So this makes an almost empty base, and serves it on loopback while
// ko runs.
package main

import (
	"errors"
	"flag"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

func main() {
	name := flag.String("name", "worldmesh:dev", "the image's repository and tag")
	out := flag.String("out", "dist/image.tar", "the archive to write")
	arch := flag.String("arch", runtime.GOARCH, "the processor, as Go names it")
	authorities := flag.String("authorities", systemAuthorities(),
		"a PEM file of the authorities that the image trusts")
	flag.Parse()
	if flag.NArg() != 1 {
		fmt.Fprintln(os.Stderr, "usage: image [flags] PACKAGE")
		flag.PrintDefaults()
		os.Exit(2)
	}
	if err := build(flag.Arg(0), *name, *out, *arch, *authorities); err != nil {
		fmt.Fprintln(os.Stderr, "image:", err)
		os.Exit(1)
	}
}

func systemAuthorities() string {
	for _, path := range []string{
		"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem",
	} {
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return ""
}

func build(pkg, name, out, arch, authorities string) error {
	colon := strings.LastIndexByte(name, ':')
	if colon <= strings.LastIndexByte(name, '/') {
		return fmt.Errorf("-name must be a repository and a tag, such as worldmesh:dev, got %q", name)
	}
	if authorities == "" {
		return errors.New("found no certificate authorities on this machine: name a PEM file with -authorities")
	}
	pem, err := os.ReadFile(authorities)
	if err != nil {
		return err
	}
	base, err := newBase(arch, pem)
	if err != nil {
		return err
	}
	registry := httptest.NewServer(base)
	defer registry.Close()
	if err := os.MkdirAll(filepath.Dir(out), 0o755); err != nil {
		return err
	}
	ko := exec.Command("ko", "build", pkg, "--push=false", "--sbom=none", "--bare",
		"--tags="+name[colon+1:], "--platform=linux/"+arch, "--tarball="+out)
	ko.Env = append(os.Environ(), "CGO_ENABLED=0", "KO_DEFAULTLDFLAGS=-s -w", "KO_DOCKER_REPO="+name[:colon],
		"KO_DEFAULTBASEIMAGE="+registry.Listener.Addr().String()+"/base")
	ko.Stdout, ko.Stderr = os.Stdout, os.Stderr
	if err := ko.Run(); err != nil {
		return fmt.Errorf("ko: %w", err)
	}
	return nil
}
