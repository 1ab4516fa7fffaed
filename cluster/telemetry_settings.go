package cluster

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	"go.opentelemetry.io/otel"
)

const (
	overHTTP = "http/protobuf"
	overGRPC = "grpc"
)

// otlpRoute is how a signal is exported. The zero value says that it is not.
type otlpRoute struct {
	protocol string
	// target is what gRPC dials.
	target string
}

// otlpRouteOf reads the variables of a signal, TRACES or METRICS, which may have other exporters than OTLP.
//
// It checks the endpoint, because the exporters would pass over one that they cannot read and send to their default.
func otlpRouteOf(signal string, otherExporters ...string) (route otlpRoute, err error) {
	if slices.Contains(otelChoices("OTEL_SDK_DISABLED"), "true") {
		return route, nil
	}
	variable := "OTEL_" + signal + "_EXPORTER"
	reportUnsupported(variable, append(otherExporters, "otlp", "none")...)
	exporters := otelChoices(variable)
	asked := slices.Contains(exporters, "otlp")
	endpointName, endpoint := otlpSetting(signal, "ENDPOINT")
	if asked && endpoint == "" {
		otel.Handle(fmt.Errorf("%s has no effect until %s is set", variable, endpointName))
	}
	if endpoint == "" || len(exporters) > 0 && !asked {
		return route, nil
	}
	name, protocol := otlpSetting(signal, "PROTOCOL")
	switch strings.ToLower(cmp.Or(protocol, overHTTP)) {
	case overHTTP:
		if webHost(endpoint) == "" {
			return route, fmt.Errorf("%s must be a URL such as http://collector:4318", endpointName)
		}
		return otlpRoute{protocol: overHTTP}, nil
	case overGRPC:
		if grpcTarget(endpoint) == "" {
			return route, fmt.Errorf("%s must be such as collector:4317 or http://collector:4317", endpointName)
		}
		return otlpRoute{overGRPC, grpcTarget(endpoint)}, nil
	}
	return route, fmt.Errorf("%s must be %s or %s, got %.40q", name, overHTTP, overGRPC, protocol)
}

// webHost returns the host and port of an HTTP or HTTPS URL, and nothing for any other text.
func webHost(text string) string {
	if u, err := url.Parse(text); err == nil && (u.Scheme == "http" || u.Scheme == "https") {
		return u.Host
	}
	return ""
}

// grpcTarget returns what to dial for a web URL, a host and port, or a name in gRPC's own syntax, or else nothing.
func grpcTarget(endpoint string) string {
	if strings.HasPrefix(endpoint, "dns://") || strings.HasPrefix(endpoint, "unix:") {
		return endpoint
	}
	if strings.Contains(endpoint, "/") {
		return webHost(endpoint)
	}
	host, port, _ := net.SplitHostPort(endpoint)
	if _, err := strconv.ParseUint(port, 10, 16); err != nil || host == "" {
		return ""
	}
	return endpoint
}

// otlpSetting returns a signal's own variable if it is set, or else the one for all signals.
func otlpSetting(signal, setting string) (name, value string) {
	if name = "OTEL_EXPORTER_OTLP_" + signal + "_" + setting; strings.TrimSpace(os.Getenv(name)) == "" {
		name = "OTEL_EXPORTER_OTLP_" + setting
	}
	return name, strings.TrimSpace(os.Getenv(name))
}

// otelChoices returns the words of a variable that lists choices, in which case does not count.
func otelChoices(variable string) []string {
	return strings.Fields(strings.ReplaceAll(strings.ToLower(os.Getenv(variable)), ",", " "))
}

func reportUnsupported(variable string, supported ...string) {
	for _, choice := range otelChoices(variable) {
		if !slices.Contains(supported, choice) {
			otel.Handle(fmt.Errorf("%s: %.40q has no effect (there are %s)",
				variable, choice, strings.Join(supported, ", ")))
		}
	}
}
