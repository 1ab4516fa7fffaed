//go:build deploy

package deploy

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
)

// metricName matches a metric in an expression or in the manual. Labels and functions have none of these prefixes.
var metricName = regexp.MustCompile(`\b(worldmesh|process|go)_\w+`)

// checkMonitoring has a real Prometheus scrape a release as its ServiceMonitor says, under its rules.
func checkMonitoring(t *testing.T, r release) {
	var rules struct{ Spec json.RawMessage }
	r.read("monitoring.coreos.com/v1", "prometheusrules/worldmesh", &rules)
	prometheus := startPrometheus(t, r, rules.Spec)
	dashboard := r.configMap("worldmesh-dashboard")["dashboard.json"]
	manual, err := os.ReadFile("../docs/operate/monitoring.md")
	must(t, err)

	named := metricName.FindAllString(fmt.Sprintf("%s %s %s", dashboard, rules.Spec, manual), -1)
	queries := slices.Concat(autoscaledOn(t, r), panelQueries(t, dashboard))
	for _, name := range slices.Compact(slices.Sorted(slices.Values(named))) {
		queries = append(queries, fmt.Sprintf(`{__name__=~"%s(_count)?"}`, name))
	}
	for _, query := range queries {
		r.until("data", func() error { return prometheus.expectSeries(query) })
	}
	checkAlerts(t, r, prometheus, manual)
}

func startPrometheus(t *testing.T, r release, rules []byte) api {
	var monitor struct {
		Spec struct {
			Selector  selector
			Endpoints []struct {
				Port, Path    string
				Authorization struct{ Credentials struct{ Name, Key string } }
			}
		}
	}
	r.read("monitoring.coreos.com/v1", "servicemonitors/worldmesh", &monitor)
	endpoint, dir, address := monitor.Spec.Endpoints[0], t.TempDir(), testrig.Address(testrig.FreePort(t))
	var targets []string
	for _, s := range r.services() {
		if port := s.Spec.Ports[0]; s.Metadata.has(monitor.Spec.Selector.MatchLabels) && port.Name == endpoint.Port {
			for _, p := range r.selected(s.Spec.Selector) {
				targets = append(targets, p.addressOf(port.TargetPort))
			}
		}
	}
	token := endpoint.Authorization.Credentials
	config, err := json.Marshal(object{
		"global":     object{"scrape_interval": "2s", "evaluation_interval": "1s"},
		"rule_files": []string{writeFile(t, dir, "rules.yaml", rules)},
		"scrape_configs": []object{{
			"job_name": "worldmesh", "metrics_path": endpoint.Path,
			"authorization":  object{"credentials": string(r.secret(token.Name)[token.Key])},
			"static_configs": []object{{"targets": targets}},
		}},
	})
	must(t, err)
	startProgram(t, "prometheus", "--config.file="+writeFile(t, dir, "config.yaml", config),
		"--storage.tsdb.path="+dir+"/data", "--web.listen-address="+address)
	return api{url: "http://" + address}
}

func (a api) expectSeries(query string) error {
	var reply struct{ Data struct{ Result []any } }
	err := a.get("/api/v1/query?query="+url.QueryEscape(query), &reply)
	if err == nil && len(reply.Data.Result) == 0 {
		return fmt.Errorf("no series matches %s", query)
	}
	return err
}

// autoscaledOn returns the custom metrics of the pools in testdata/pools.yaml.
func autoscaledOn(t *testing.T, r release) (names []string) {
	for pool, want := range map[string][]string{"west": {"cpu", "600m"}, "east": {"1500m"}} {
		var autoscaler struct {
			Spec struct {
				Metrics []struct {
					Resource struct{ Name string }
					Pods     struct {
						Metric struct{ Name string }
						Target struct{ AverageValue string }
					}
				}
			}
		}
		r.read("autoscaling/v2", "horizontalpodautoscalers/worldmesh-"+pool, &autoscaler)
		var got []string
		for _, m := range autoscaler.Spec.Metrics {
			if got = append(got, m.Resource.Name+m.Pods.Target.AverageValue); m.Resource.Name == "" {
				names = append(names, m.Pods.Metric.Name)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("pool %s scales on %q, want %q", pool, got, want)
		}
	}
	return names
}

func panelQueries(t *testing.T, text string) (queries []string) {
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	must(t, json.Unmarshal([]byte(text), &dashboard))
	variables := strings.NewReplacer("$namespace", ".*", "$job", "worldmesh", "$__rate_interval", "1m")
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, variables.Replace(target.Expr))
		}
	}
	if len(queries) == 0 {
		t.Fatal("the dashboard has no query")
	}
	return queries
}

// checkAlerts checks that every rule evaluates and is in the manual, and causes two outages that must be noticed.
func checkAlerts(t *testing.T, r release, prometheus api, manual []byte) {
	var reply struct {
		Data struct {
			Groups []struct {
				Rules []struct{ Name, Health, LastError, State string }
			}
		}
	}
	r.until("the rules to be evaluated", func() error {
		must(t, prometheus.get("/api/v1/rules", &reply))
		for _, rule := range reply.Data.Groups[0].Rules {
			if !bytes.Contains(manual, []byte("`"+rule.Name+"`")) {
				t.Fatalf("the manual does not explain %s", rule.Name)
			}
			if rule.Health != "ok" || rule.Name == "WorldmeshDown" && rule.State != "inactive" {
				return fmt.Errorf("%+v", rule)
			}
		}
		return nil
	})
	for _, outage := range []struct{ component, alert string }{
		{"redis", "WorldmeshStorageFailing"}, {"node", "WorldmeshDown"},
	} {
		for _, p := range r.selected(component(outage.component)) {
			p.process.Kill()
		}
		testrig.Eventually(t, outage.alert, func() error {
			return prometheus.expectSeries(fmt.Sprintf("ALERTS{alertname=%q}", outage.alert))
		})
	}
}
