//go:build deploy

package deploy

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
)

type composeService struct {
	Image       string
	Build       struct{ Context, Dockerfile string }
	Command     []string
	Environment map[string]string
	Healthcheck struct{ Test []string }
}

func (s composeService) env() (env []string) {
	for name, value := range s.Environment {
		env = append(env, name+"="+value)
	}
	return env
}

// readCompose has Compose check the file, and fill it in.
func readCompose(t *testing.T, token string) map[string]composeService {
	var complaints strings.Builder
	command := exec.Command(testrig.Program(t, "docker-compose"), "--file=compose.yaml", "config", "--format=json")
	command.Env, command.Stderr = []string{"WORLDMESH_ADMIN_TOKEN=" + token, "HOME=" + t.TempDir()}, &complaints
	output, err := command.Output()
	if err != nil {
		t.Fatalf("docker-compose: %v\n%s", err, &complaints)
	}
	var project struct{ Services map[string]composeService }
	must(t, json.Unmarshal(output, &project))
	return project.Services
}

func TestComposeFileFormsAClusterThatSendsTraces(t *testing.T) {
	t.Parallel()
	const token = "a-token-of-the-operator's"
	services := readCompose(t, token)
	var traced atomic.Bool
	jaeger := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		traced.CompareAndSwap(false, r.URL.Path == "/v1/traces")
	}))
	t.Cleanup(jaeger.Close)

	hosts := map[string]string{"jaeger:4318": jaeger.Listener.Addr().String()}
	for name, port := range map[string]int{"nats": 4222, "redis": 6379} {
		c := newContainer(t, "127.0.0.1", port)
		c.aliases["/data"], hosts[fmt.Sprintf("%s:%d", name, port)] = t.TempDir(), c.address(port)
		c.start(services[name].Image, services[name].Command, nil)
	}
	var front api
	for i, name := range []string{"node-a", "node-b", "node-c"} {
		s, c := services[name], newContainer(t, nodeIP(i+1), 8080, 7400)
		_, err := os.Stat(filepath.Join(s.Build.Context, s.Build.Dockerfile))
		must(t, err)
		c.aliases, hosts[name], hosts["127.0.0.1:8080"] = hosts, c.ip, c.address(8080)
		c.start(s.Image, s.Command, s.env())
		testrig.Eventually(t, name+" to be healthy", func() error {
			return c.exec(s.Healthcheck.Test[1:], s.env()).Run()
		})
		front = c.api(8080, token)
	}
	testrig.Eventually(t, "three nodes", func() error { return front.expectNodes("a", "b", "c") })
	testrig.Eventually(t, "the demo world", func() error { return front.expectEntities("demo", demoEntities) })
	testrig.Until(t, "a trace", traced.Load)
}
