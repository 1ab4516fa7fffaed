//go:build unix

package cli

import (
	"encoding/json"
	"net"
	"strings"
	"testing"

	"google.golang.org/grpc"

	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
)

func TestTelemetryTroubleIsLoggedInTheLogsFormat(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	collector := grpc.NewServer() // With no services, it refuses every export.
	go func() { _ = collector.Serve(listener) }()
	defer collector.Stop()
	for name, value := range map[string]string{
		"EXPORTER_OTLP_ENDPOINT": listener.Addr().String(), "EXPORTER_OTLP_PROTOCOL": "grpc",
		"EXPORTER_OTLP_INSECURE": "true", "EXPORTER_OTLP_TIMEOUT": "soon", "METRIC_EXPORT_INTERVAL": "100",
		"RESOURCE_ATTRIBUTES": "team=blue,", "TRACES_EXPORTER": "zipkin", "PROPAGATORS": "b3",
	} {
		t.Setenv("OTEL_"+name, value)
	}
	s := startServer(t, "--data", t.TempDir(), "--log-format", "json", writeFile(t, emptyPasture))
	testrig.Until(t, "a failed export", func() bool { return strings.Contains(s.Output(), "Unimplemented") })
	s.stop(t)
	for line := range strings.Lines(s.Output()) {
		if !json.Valid([]byte(line)) && !announcement.MatchString(line) || strings.Contains(line, "parse url") {
			t.Errorf("it printed %s", line)
		}
	}
	for _, want := range []string{"zipkin", "OTEL_PROPAGATORS", "OTEL_EXPORTER_OTLP_TIMEOUT"} {
		if !strings.Contains(s.Output(), want) {
			t.Errorf("no word of %s in:\n%s", want, s.Output())
		}
	}
}
