package actors_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"go.opentelemetry.io/otel/propagation"
	tracepb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/worldmesh/worldmesh/actors"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

// collector is an OTLP receiver that notes the names of the spans in each trace.
type collector struct {
	mu     sync.Mutex
	traces map[string]map[string]bool
}

func startCollector(t *testing.T) *collector {
	c := &collector{traces: map[string]map[string]bool{}}
	server := httptest.NewServer(c)
	t.Cleanup(server.Close)
	t.Setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", server.URL)
	t.Setenv("OTEL_EXPORTER_OTLP_PROTOCOL", "http/protobuf")
	t.Setenv("OTEL_BSP_SCHEDULE_DELAY", "20")
	return c
}

func (c *collector) ServeHTTP(_ http.ResponseWriter, r *http.Request) {
	var request tracepb.ExportTraceServiceRequest
	if body, err := io.ReadAll(r.Body); err != nil || proto.Unmarshal(body, &request) != nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, resource := range request.ResourceSpans {
		for _, scope := range resource.ScopeSpans {
			for _, span := range scope.Spans {
				id := fmt.Sprintf("%x", span.TraceId)
				if c.traces[id] == nil {
					c.traces[id] = map[string]bool{}
				}
				c.traces[id][span.Name] = true
			}
		}
	}
}

// await waits for one trace, whose id starts with prefix, to have spans of all these names.
func (c *collector) await(t *testing.T, prefix string, names ...string) {
	t.Helper()
	testrig.Eventually(t, "a trace with "+strings.Join(names, ", "), func() error {
		c.mu.Lock()
		defer c.mu.Unlock()
		for id, spans := range c.traces {
			whole := strings.HasPrefix(id, prefix)
			for _, name := range names {
				whole = whole && spans[name]
			}
			if whole {
				return nil
			}
		}
		return fmt.Errorf("there are only %v", c.traces)
	})
}

func TestOneTraceFollowsARequestThroughAMigration(t *testing.T) {
	const trace = "0af7651916cd43dd8448eb211c80319c"
	c, r := startCollector(t), plainRig(t)
	r.files = []string{`{"Name": "w",
		"Entities": [{"UUID": "` + refOf(0).String() + `", "Components": {"Transform": {}}}]}`}
	node := must(r.tryStart(t.Context(), "a"))
	must(r.tryStart(t.Context(), "b"))
	header := propagation.MapCarrier{"traceparent": "00-" + trace + "-b7ad6b7169203331-01"}
	ctx, cancel := context.WithTimeout(propagation.TraceContext{}.Extract(t.Context(), header), testrig.Patience)
	defer cancel()
	must(node.Write(ctx, actors.Once{}, id(0), wire.Edit{Verb: wire.Teleport, Body: []byte(`{"X": 5000}`)}))
	c.await(t, trace, "directory lookup", "order", "commit", "migration", "arrival")
}

func TestSlowTicksAndRecoveriesAreTraced(t *testing.T) {
	c, r := startCollector(t), plainRig(t)
	r.plugins = []world.Plugin{{Name: "dawdle", Parts: []world.Part{
		world.System{Name: "dawdle", Query: ecs.All(ecs.TransformType), Each: func(e world.Entity) {
			if e.Ref() == refOf(0) && e.Now()%5 == 0 {
				time.Sleep(110 * time.Millisecond)
			}
		}},
	}}}
	first := r.start("a")[0]
	c.await(t, "", "slow tick", "messages", "dawdle", "motion")
	first.Kill()
	r.start("b")
	c.await(t, "", "recovery")
}
