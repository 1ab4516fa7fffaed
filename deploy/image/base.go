package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"
)

// user is the id that the Dockerfile and the chart use too.
const user = 65532

const (
	manifestType = "application/vnd.oci.image.manifest.v1+json"
	configType   = "application/vnd.oci.image.config.v1+json"
	layerType    = "application/vnd.oci.image.layer.v1.tar+gzip"
)

type object = map[string]any

// newBase returns a registry that can be asked for one image, base:latest. The image has a user, a working directory
// that the user may write to, and the certificate authorities.
func newBase(arch string, authorities []byte) (http.Handler, error) {
	registry := http.NewServeMux()
	serve := func(path, mediaType string, content []byte) {
		registry.HandleFunc("GET /v2/"+path, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", mediaType)
			http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
		})
	}
	blob := func(mediaType string, content []byte) object {
		serve("base/blobs/"+digest(content), mediaType, content)
		return object{"mediaType": mediaType, "digest": digest(content), "size": len(content)}
	}
	files, err := baseFiles(authorities)
	if err != nil {
		return nil, err
	}
	layer, err := compress(files)
	if err != nil {
		return nil, err
	}
	config, err := json.Marshal(object{
		"os": "linux", "architecture": arch,
		"config":  object{"User": fmt.Sprintf("%d:%d", user, user), "WorkingDir": "/data"},
		"rootfs":  object{"type": "layers", "diff_ids": []string{digest(files)}},
		"history": []object{{"comment": "base"}},
	})
	if err != nil {
		return nil, err
	}
	manifest, err := json.Marshal(object{
		"schemaVersion": 2, "mediaType": manifestType,
		"config": blob(configType, config), "layers": []object{blob(layerType, layer)},
	})
	serve("base/manifests/latest", manifestType, manifest)
	serve("{$}", "application/json", []byte("{}"))
	return registry, err
}

func baseFiles(authorities []byte) ([]byte, error) {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for _, header := range []tar.Header{
		{Name: "data/", Mode: 0o755, Uid: user, Gid: user},
		{Name: "etc/", Mode: 0o755},
		{Name: "etc/ssl/", Mode: 0o755},
		{Name: "etc/ssl/certs/", Mode: 0o755},
		{Name: "etc/ssl/certs/ca-certificates.crt", Mode: 0o644, Size: int64(len(authorities))},
	} {
		if err := w.WriteHeader(&header); err != nil {
			return nil, err
		}
	}
	_, err := w.Write(authorities)
	err = errors.Join(err, w.Close())
	return archive.Bytes(), err
}

func compress(content []byte) ([]byte, error) {
	var compressed bytes.Buffer
	w := gzip.NewWriter(&compressed)
	_, err := w.Write(content)
	err = errors.Join(err, w.Close())
	return compressed.Bytes(), err
}

func digest(content []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(content)) }
