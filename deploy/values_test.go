//go:build deploy

package deploy

import (
	"strings"
	"testing"
)

func testWrongValues(t *testing.T, plane *controlPlane) {
	const (
		secret = "hunter2"
		area   = `--set-json=pools.west.areas=[{"minX": 0, "minZ": 0, "maxZ": 9, `
		meadow = "--set-file=worlds.meadow=testdata/meadow.json"
	)
	long := strings.Repeat(secret, 5)
	n := plane.newNamespace(t)
	for _, c := range []struct {
		cause string
		args  []string
	}{
		{"'replicaCount' not allowed", []string{"--set=replicaCount=3"}},
		{"/pools/west/replicas", []string{"--set=pools.west.replicas=many"}},
		{"West_1", []string{"--set=pools.West_1.replicas=1"}},
		{"/node/areas", []string{"--set-json=node.areas=[]"}},
		{"/drain/timeoutSeconds", []string{"--set=drain.timeoutSeconds=1"}},
		{"/otlp/endpoint", []string{"--set=otlp.endpoint=collector:4318"}},
		{"/redis/maxMemory", []string{"--set=redis.maxMemory=1Gi"}},
		{"pools.nats: that name is taken", []string{"--set=pools.nats.replicas=1"}},
		{"minReplicas (11) is above maxReplicas (10)", []string{"--set=pools.west.autoscaling.minReplicas=11"}},
		{"needs cpuPercent or tickLoad", []string{"--set=pools.west.autoscaling.cpuPercent=0"}},
		{"resources.requests.cpu, which is not set", []string{"--set=node.resources.requests=null"}},
		{"pools.west.areas[0]: is empty", []string{area + `"maxX": 0, "world": "demo"}]`}},
		{`no world has the Name "medow"; there is meadow`, []string{meadow, area + `"maxX": 9, "world": "medow"}]`}},
		{"use --set-file worlds.meadow=FILE", []string{"--set=worlds.meadow=meadow.json"}},
		{`also has the Name "meadow"`, []string{meadow, "--set-file=worlds.copy=testdata/meadow.json"}},
		{"worldConfigMap: needs both", []string{"--set=worldConfigMap.name=own"}},
		{"ingress.host", []string{"--set=ingress.enabled=true"}},
		{"has no replica", []string{"--set=redis.waitReplicas=1"}},
		{"give url or existingSecret", []string{"--set=nats.url=nats://nats,nats.existingSecret=own"}},
		{"redis.url: must be a URL", []string{"--set=redis.url=:" + secret + "@redis:6379"}},
		{"archive.url: must be s3://", []string{"--set=archive.url=s3://key:" + secret + "@bucket/prefix"}},
		{"mount a shared volume there", []string{"--set=archive.url=file:///data/archive"}},
		{"/archive/keepDaily", []string{"--set=archive.keepDaily=monthly"}},
		{"admin.token: must be at least 16", []string{"--set=admin.token=" + secret}},
		{"players.secret: must be at least 32", []string{"--set=players.secret=" + secret}},
		{"give all of jwks, issuer and audience", []string{"--set=players.login.jwks=https://login.example/keys"}},
		{"must differ from admin.token", []string{"--set=admin.token=" + long, "--set=players.secret=" + long}},
	} {
		output, err := n.helm(c.args...)
		if err == nil || !strings.Contains(output, c.cause) || strings.Contains(output, secret) {
			t.Errorf("%q: want a failure that says %q and quotes no secret, got:\n%s", c.args, c.cause, output)
		}
	}
	var left struct{ Items []struct{ Metadata metadata } }
	if n.read("v1", "secrets", &left); len(left.Items) > 0 {
		t.Errorf("refused installs left %+v", left.Items)
	}
}
