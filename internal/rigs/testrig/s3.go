//go:build s3

package testrig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// The keys that an [S3] accepts.
const S3AccessKey, S3SecretKey = "test-access-key", "test-secret-key"

// S3 is a SeaweedFS process that listens only on loopback. It has one bucket, "backups".
type S3 struct {
	*Process
	Endpoint string
}

// StartS3 starts a server, and waits until its bucket exists. For the rest of the test, the environment has its keys and
// leads to no others.
func StartS3(t testing.TB) *S3 {
	t.Helper()
	dir := t.TempDir()
	identities := filepath.Join(dir, "identities.json")
	must(t, os.WriteFile(identities, fmt.Appendf(nil, `{"identities": [{"name": "test", "actions": ["Admin"],
		"credentials": [{"accessKey": %q, "secretKey": %q}]}]}`, S3AccessKey, S3SecretKey), 0o600))
	args := []string{
		"server", "-dir=" + dir, "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.peers=none",
		"-master.volumeSizeLimitMB=256", "-volume.max=32", "-volume.minFreeSpace=0",
		"-s3", "-s3.ip.bind=127.0.0.1", "-s3.port.iceberg=0", "-s3.config=" + identities,
		"-filer.localSocket=" + filepath.Join(dir, "f"), "-s3.localSocket=" + filepath.Join(dir, "s"),
	}
	ports := map[string]int{}
	for _, part := range []string{"master", "volume", "filer", "s3"} {
		grpc := FreePort(t)
		ports[part+".port"], ports[part+".port.grpc"] = FreePort(t), grpc
		t.Cleanup(func() { os.Remove(fmt.Sprintf("/tmp/seaweedfs-%s-grpc-%d.sock", part, grpc)) }) // No flag moves it.
	}
	for flag, port := range ports {
		args = append(args, fmt.Sprintf("-%s=%d", flag, port))
	}
	ForgetAWS(t)
	weed := Program(t, "weed")
	s := &S3{Start(t, exec.Command(weed, args...)), "http://" + Address(ports["s3.port"])}
	client, err := minio.New(Address(ports["s3.port"]), &minio.Options{
		Creds: credentials.NewStaticV4(S3AccessKey, S3SecretKey, ""), Region: "us-east-1", MaxRetries: 1,
	})
	must(t, err)
	Eventually(t, "SeaweedFS to make a bucket", func() error {
		if s.Exited() {
			t.Fatalf("SeaweedFS exited:\n%s", s.Output())
		}
		_ = client.MakeBucket(t.Context(), "backups", minio.MakeBucketOptions{}) // An earlier try may have made it.
		_, err := client.PutObject(t.Context(), "backups", "ready", strings.NewReader("1"), 1, minio.PutObjectOptions{})
		return err
	})
	t.Setenv("AWS_ACCESS_KEY_ID", S3AccessKey)
	t.Setenv("AWS_SECRET_ACCESS_KEY", S3SecretKey)
	return s
}

// URL returns that of a prefix in the bucket.
func (s *S3) URL(prefix string) string { return "s3://backups/" + prefix + "?endpoint=" + s.Endpoint }
