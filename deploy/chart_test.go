//go:build deploy

package deploy

import (
	"crypto/tls"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/redis/go-redis/v9"

	"github.com/worldmesh/worldmesh/actors"
	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
)

func TestChart(t *testing.T) {
	t.Parallel()
	plane := startControlPlane(t)
	for name, test := range map[string]func(*testing.T, *controlPlane){
		"DefaultsScaleAndUpgradeWithNothingLost": testDefaults,
		"PoolsKeepToTheirAreasAndAreMonitored":   testPools,
		"OwnServersAndSecretsAreUsed":            testOwnServers,
		"LostRedisIsRestoredFromTheArchive":      testRestore,
		"AutoscalerCanBeTurnedOff":               testAutoscalerOff,
		"StoppedNodesCanBeUpgraded":              testStoppedUpgrade,
		"GoIsToldOfMemoryLimits":                 testMemoryLimits,
		"JobsGiveTheBytesOfOneProcess":           testJobs,
		"WrongJobsFailWithTheCause":              testWrongJobs,
		"WrongValuesFailWithTheCause":            testWrongValues,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, plane)
		})
	}
}

// release is an installed chart, as its users reach it.
type release struct {
	*kubelet
	adminToken string
}

func (k *kubelet) release(args ...string) release {
	k.t.Helper()
	k.install(args...)
	return release{k, string(k.secret("worldmesh-admin")["token"])}
}

func (r release) service() (s service) {
	r.read("v1", "services/worldmesh", &s)
	return s
}

// front returns one of the ready pods behind the Service.
func (r release) front() api {
	s := r.service()
	ready := slices.DeleteFunc(r.selected(s.Spec.Selector), func(p *pod) bool { return !p.ready })
	if len(ready) == 0 {
		r.t.Fatal("the Service has no ready pod")
	}
	return api{"http://" + ready[rand.IntN(len(ready))].addressOf(s.Spec.Ports[0].TargetPort), r.adminToken}
}

// hasNodes holds once there are just so many pods of nodes, and the cluster has given regions to each.
func (r release) hasNodes(want int) error {
	var names []string
	for _, p := range r.selected(component("node")) {
		if names = append(names, p.Metadata.Name); !p.ready {
			return fmt.Errorf("pod %s is not ready", p.Metadata.Name)
		}
	}
	if len(names) != want {
		return fmt.Errorf("the pods are %q, want %d", names, want)
	}
	return r.front().expectNodes(names...)
}

// inPod runs a command as kubectl exec would.
func (r release) inPod(args ...string) error {
	node := r.selected(component("node"))[0]
	words := slices.Concat([]string{"worldmesh"}, args, []string{"--server=http://" + node.addressOf("http")})
	if output, err := node.exec(words, node.env).CombinedOutput(); err != nil {
		return fmt.Errorf("%q: %w: %s", args, err, output)
	}
	return nil
}

var (
	signedBot = []string{"bots", "--count=1", "--duration=100ms"}
	guestBot  = append(slices.Clip(signedBot), "--player-secret-file=")
)

func (r release) secrets() (all []map[string][]byte) {
	for _, name := range []string{"admin", "players", "mesh", "nats", "redis"} {
		all = append(all, r.secret("worldmesh-"+name))
	}
	return all
}

func testDefaults(t *testing.T, plane *controlPlane) {
	r := plane.newKubelet(t).release()
	r.until("three nodes", func() error { return r.hasNodes(3) })
	checkClosed(t, r)
	checkDurable(t, r)
	secrets, first, entities := r.secrets(), r.selected(component("node")), demoEntities
	if image := first[0].Spec.Containers[0].Image; !slices.Contains(builtImage(t).tags, image) {
		t.Errorf("the chart runs %s, but `make image` builds %q", image, builtImage(t).tags)
	}
	survivors := func() int {
		return len(slices.DeleteFunc(slices.Clone(first), func(p *pod) bool { return r.pods[p.Metadata.UID] == nil }))
	}
	// Every write through the Service must succeed, whatever happens to the pods.
	change := func(nodes int, done func() bool, args ...string) {
		t.Helper()
		bounds := fmt.Sprintf("--set=node.autoscaling.minReplicas=%d,node.autoscaling.maxReplicas=%[1]d", nodes)
		r.install(append(args, bounds)...)
		r.until(fmt.Sprint(nodes, " nodes"), func() error {
			must(t, r.front().call(http.MethodPost, "/v1/worlds/demo/entities", wanderer(), nil))
			if entities++; !done() {
				return errors.New("the change is not complete")
			}
			return r.hasNodes(nodes)
		})
		r.until("every entity", func() error { return r.front().expectEntities("demo", entities) })
	}
	change(4, func() bool { return survivors() == 3 })
	change(2, func() bool { return true })
	change(2, func() bool { return survivors() == 0 && r.rolledOut("main") }, "--set", "log.level=warn")
	if !reflect.DeepEqual(secrets, r.secrets()) {
		t.Error("an upgrade changed a generated secret")
	}

	old := r.selected(component("redis"))[0]
	must(t, r.call(http.MethodDelete, r.path("v1", "pods/"+old.Metadata.Name), nil, nil))
	r.until("every entity to come back from the volume", func() error {
		if now := r.selected(component("redis")); len(now) == 0 || now[0] == old || !now[0].ready {
			return errors.New("there is no new Redis")
		}
		return r.front().expectEntities("demo", entities)
	})
}

// wanderer returns an entity that keeps crossing borders.
func wanderer() object {
	return object{"Components": object{
		"Transform": object{"Position": object{"X": rand.IntN(256), "Y": 64, "Z": rand.IntN(256)}},
		"Velocity":  object{"Velocity": object{"X": 40, "Y": 0, "Z": 25}},
	}}
}

func (r release) rolledOut(pool string) bool {
	var deployment struct {
		Metadata struct{ Generation int }
		Status   struct{ ObservedGeneration, Replicas, UpdatedReplicas int }
	}
	r.read("apps/v1", "deployments/worldmesh-"+pool, &deployment)
	status := deployment.Status
	return status.ObservedGeneration == deployment.Metadata.Generation && status.UpdatedReplicas == status.Replicas
}

// checkClosed checks that only the HTTP port is open to strangers, and that they can do nothing there.
func checkClosed(t *testing.T, r release) {
	plain := object{"spec": object{"containers": []object{{"name": "plain", "image": "worldmesh"}}}}
	if err := r.create("pods?dryRun=All", "plain", plain); !strings.Contains(fmt.Sprint(err), "violates PodSecurity") {
		t.Errorf("the namespace is not restricted: %v", err)
	}
	if err := (api{url: r.front().url}).get("/v1/cluster", nil); !strings.Contains(fmt.Sprint(err), "401") {
		t.Errorf("with no token: %v", err)
	}
	if err := r.inPod(guestBot...); !strings.Contains(fmt.Sprint(err), "guests") {
		t.Errorf("as a guest: %v", err)
	}
	node := r.selected(component("node"))[0]
	conn, err := tls.Dial("tcp", node.addressOf("mesh"),
		&tls.Config{InsecureSkipVerify: true, NextProtos: []string{"h2"}})
	must(t, err)
	defer conn.Close()
	if _, err := conn.Read(make([]byte, 1)); !strings.Contains(fmt.Sprint(err), "certificate required") {
		t.Errorf("with no certificate: %v", err)
	}
	var policies struct{ Items []networkPolicy }
	r.read("networking.k8s.io/v1", "networkpolicies", &policies)
	for _, p := range r.pods {
		i := slices.IndexFunc(policies.Items, func(n networkPolicy) bool {
			return p.Metadata.has(n.Spec.PodSelector.MatchLabels)
		})
		if i < 0 {
			t.Fatalf("no network policy covers %s", p.Metadata.Name)
		}
		for name, port := range p.namedPorts() {
			nodes := policies.Items[i].admits(node.Metadata, port)
			strangers := policies.Items[i].admits(metadata{}, port)
			if nodes != (name != "monitor") || strangers != (name == "http") {
				t.Errorf("port %s of %s: open to nodes %t, to strangers %t", name, p.Metadata.Name, nodes, strangers)
			}
		}
	}
}

func checkDurable(t *testing.T, r release) {
	store := redis.NewClient(&redis.Options{
		Addr:        r.selected(component("redis"))[0].addressOf("redis"),
		Password:    string(r.secret("worldmesh-redis")["password"]),
		ReadTimeout: testrig.Patience,
	})
	defer store.Close()
	settings, err := store.ConfigGet(t.Context(), "*").Result()
	must(t, err)
	for name, want := range map[string]string{
		"appendonly": "yes", "appendfsync": "always", "maxmemory-policy": "noeviction",
		"dir": r.claims["data-worldmesh-redis-0"], "requirepass": store.Options().Password,
	} {
		if settings[name] != want {
			t.Errorf("Redis has %s %q, want %q", name, settings[name], want)
		}
	}
}

func testPools(t *testing.T, plane *controlPlane) {
	r := plane.newKubelet(t).release("--values=testdata/pools.yaml", "--set-file=worlds.meadow=testdata/meadow.json")
	r.until("each region to be in its area's pool", func() error {
		if err := r.hasNodes(3); err != nil {
			return err
		}
		var status actors.Status
		err := r.front().get("/v1/cluster", &status)
		for _, region := range status.Regions {
			if strings.HasPrefix(region.Node, "worldmesh-west-") != (region.Area.MinX < 128) {
				return fmt.Errorf("region %+v is in the wrong pool", region)
			}
		}
		return errors.Join(err, r.front().expectEntities("meadow", 200))
	})
	r.until("the disruption budget to allow one eviction", func() error {
		var budget struct {
			Status struct{ ExpectedPods, DisruptionsAllowed int }
		}
		r.read("policy/v1", "poddisruptionbudgets/worldmesh", &budget)
		if budget.Status.ExpectedPods != 3 || budget.Status.DisruptionsAllowed != 1 {
			return fmt.Errorf("it is %+v", budget.Status)
		}
		return nil
	})
	must(t, r.inPod("status"))
	must(t, r.inPod(guestBot...))
	checkMonitoring(t, r)
}

func testAutoscalerOff(t *testing.T, plane *controlPlane) {
	n := plane.newNamespace(t)
	replicas := func() int {
		var deployment struct{ Spec struct{ Replicas int } }
		n.read("apps/v1", "deployments/worldmesh-main", &deployment)
		return deployment.Spec.Replicas
	}
	n.install()
	testrig.Until(t, "the autoscaler's minimum", func() bool { return replicas() == 3 })
	n.install("--set=pools.main.autoscaling.enabled=false,pools.main.replicas=5")
	var autoscalers struct{ Items []any }
	n.read("autoscaling/v2", "horizontalpodautoscalers", &autoscalers)
	if len(autoscalers.Items) > 0 || replicas() != 5 {
		t.Errorf("there are %d autoscalers and %d replicas, want 0 and 5", len(autoscalers.Items), replicas())
	}
}

// testStoppedUpgrade follows "Stop every node" in the manual.
func testStoppedUpgrade(t *testing.T, plane *controlPlane) {
	n := plane.newNamespace(t)
	const scale = "deployments/worldmesh-main/scale"
	const url = "tls://nats?ca=/etc/ca.pem&creds=/etc/user.creds"
	n.install("--set=node.autoscaling.enabled=false", "--set-literal=nats.url="+url)
	scaleByHand := func(replicas int) {
		must(t, n.call(http.MethodPatch, n.path("apps/v1", scale+"?fieldManager=kubectl"),
			object{"spec": object{"replicas": replicas}}, nil))
	}
	upgrade := func(args ...string) {
		t.Helper()
		n.install(append(args, "--reset-then-reuse-values")...)
		var scaled struct{ Spec struct{ Replicas int } }
		if n.read("apps/v1", scale, &scaled); scaled.Spec.Replicas != 3 {
			t.Errorf("there are %d replicas, want 3", scaled.Spec.Replicas)
		}
	}
	scaleByHand(0)
	upgrade("--force-conflicts", "--set=image.tag=next")
	scaleByHand(1)
	if output, err := n.helm("--reset-then-reuse-values"); err == nil || !strings.Contains(output, ".spec.replicas") {
		t.Errorf("the manual says that a plain upgrade now conflicts, but it gave:\n%s", output)
	}
	upgrade("--force-conflicts")
	n.install("--reset-then-reuse-values", "--set=node.replicas=2") // Later upgrades need no force.
	if got := string(n.secret("worldmesh-nats")["url"]); got != url {
		t.Errorf("the URL of NATS became %s", got)
	}
}

func testMemoryLimits(t *testing.T, plane *controlPlane) {
	n := plane.newNamespace(t)
	n.install("--set=otlp.protocol=grpc,otlp.endpoint=collector:4317", `--set-json=pools={"main": {},
		"half": {"resources": {"limits": {"memory": "1.5Gi"}}}, "metric": {"resources": {"limits": {"memory": "1G"}}},
		"bytes": {"resources": {"limits": {"memory": 2000000000}}},
		"own": {"extraEnv": [{"name": "GOMEMLIMIT", "value": "1GiB"}]}}`)
	expect := func(name, want string) {
		var deployment struct{ Spec struct{ Template podObject } }
		n.read("apps/v1", "deployments/worldmesh-"+name, &deployment)
		got := ""
		for _, variable := range deployment.Spec.Template.Spec.Containers[0].Env {
			if variable.Name == "GOMEMLIMIT" {
				got += variable.Value
			}
		}
		if got != want {
			t.Errorf("%s has GOMEMLIMIT %q, want %q", name, got, want)
		}
	}
	for name, want := range map[string]string{
		"main": "1932735283", "half": "1449551462", "metric": "900000000", "bytes": "1800000000", "own": "1GiB",
		"nats": "483183820",
	} {
		expect(name, want)
	}
	n.install("--set=node.resources.limits=null,nats.resources=null")
	expect("main", "")
	expect("nats", "")
}

// guardedNATS starts a server that wants a client certificate, and returns a Secret with which to reach it.
func guardedNATS(t *testing.T) object {
	c := testrig.NewCertificate(t)
	config, err := server.GenTLSConfig(&server.TLSConfigOpts{
		CertFile: c.CertFile, KeyFile: c.KeyFile, CaFile: c.CertFile, Verify: true,
	})
	must(t, err)
	s, err := server.NewServer(&server.Options{
		Host: "127.0.0.1", Port: server.RANDOM_PORT, NoLog: true, NoSigs: true, JetStream: true, StoreDir: t.TempDir(),
		TLSConfig: config,
	})
	must(t, err)
	s.Start()
	t.Cleanup(s.Shutdown)
	files := object{"url": fmt.Sprintf("tls://%s?ca=%s/tls.crt&cert=%[2]s/tls.crt&key=%[2]s/tls.key",
		s.Addr(), "/etc/worldmesh/nats")}
	for name, path := range map[string]string{"tls.crt": c.CertFile, "tls.key": c.KeyFile} {
		content, err := os.ReadFile(path)
		must(t, err)
		files[name] = string(content)
	}
	return object{"stringData": files}
}

func testOwnServers(t *testing.T, plane *controlPlane) {
	const token = "a-token-of-the-operator's"
	k, store := plane.newKubelet(t), testrig.RedisConfig{Password: "p@ss/word"}.Start(t)
	must(t, k.create("secrets", "own", object{"stringData": object{"url": store.URL, "token": token}}))
	must(t, k.create("secrets", "own-nats", guardedNATS(t)))
	must(t, k.create("configmaps", "own", object{"data": object{
		"cave.json": `{"Name": "cave", "Bounds": {"MinX": 0, "MinZ": 0, "MaxX": 64, "MaxZ": 64}, "Wrap": true,
			"Spawns": [{"Count": 7, "Speed": 1}]}`,
	}}))
	k.install("--set=nats.existingSecret=own-nats,redis.existingSecret=own,admin.existingSecret=own,cluster=blue",
		"--set=worldConfigMap.name=own,worldConfigMap.files={cave.json},node.autoscaling.enabled=false,node.replicas=1")
	r := release{k, token}
	r.until("the world", func() error {
		if err := r.hasNodes(1); err != nil {
			return err
		}
		return r.front().expectEntities("cave", 7)
	})
	must(t, r.inPod(signedBot...))
	if len(r.pods) != 1 {
		t.Errorf("there are %d pods, want the node alone", len(r.pods))
	}
	if store.Do("exists", "blue:{root}:store") != "1" {
		t.Error("the cluster is not stored in the given Redis under its name")
	}
}
