//go:build deploy

package deploy

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
)

// kubelet runs the pods of a namespace. It acts only inside until, on the test's own goroutine.
type kubelet struct {
	namespace
	pods map[string]*pod // by UID
	// claims maps a volume claim to its folder, and kept a pod's name to its container, for a pod that comes back.
	claims map[string]string
	kept   map[string]*container
	nodes  int
	// refusal, if set, is a message with which a node may end. It is then started again.
	refusal string
}

type pod struct {
	podObject
	*container
	env        []string
	ready      bool
	deleted    time.Time
	terminated bool
	restarts   int
}

func (p *controlPlane) newKubelet(t *testing.T) *kubelet {
	builtImage(t)
	return &kubelet{
		namespace: p.newNamespace(t),
		pods:      map[string]*pod{}, claims: map[string]string{}, kept: map[string]*container{},
	}
}

// until runs pods until a condition holds. A rolling update takes several steps, so it has more patience than usual.
func (k *kubelet) until(what string, holds func() error) {
	k.t.Helper()
	for deadline := time.Now().Add(3 * testrig.Patience); ; time.Sleep(200 * time.Millisecond) {
		k.sync()
		err := holds()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			var events struct{ Items []struct{ Message string } }
			k.read("v1", "events?fieldSelector=type=Warning", &events)
			k.t.Fatalf("gave up waiting for %s: %v\nKubernetes warns: %q", what, err, events.Items)
		}
	}
}

func (k *kubelet) sync() {
	var list struct{ Items []podObject }
	k.read("v1", "pods", &list)
	for _, listed := range list.Items {
		p := k.pods[listed.Metadata.UID]
		switch deleting := listed.Metadata.DeletionTimestamp != ""; {
		case p == nil && deleting:
		case p == nil:
			k.admit(listed)
		case deleting:
			k.wind(p)
		case p.process == nil && p.nats == nil:
			k.launch(p)
		case p.Spec.RestartPolicy == "Never":
			k.finish(p)
		case k.refusal != "" && p.isNode():
			k.revive(p)
		case p.exited():
			k.t.Fatalf("pod %s ended by itself", p.Metadata.Name)
		default:
			k.probe(p)
		}
	}
}

// admit binds a pod to this kubelet, which makes its deletion graceful, and gives it an address.
func (k *kubelet) admit(listed podObject) {
	name := listed.Metadata.Name
	if listed.Spec.EnableServiceLinks {
		k.t.Fatalf("pod %s would get WORLDMESH_* variables from the names of Services", name)
	}
	if k.create("pods/"+name+"/binding", name, object{"target": object{"name": "test"}}) != nil {
		return // It was deleted meanwhile.
	}
	if k.kept[name] == nil {
		ip := "127.0.0.1"
		if listed.isNode() {
			k.nodes++
			ip = nodeIP(k.nodes)
		}
		k.kept[name] = newContainer(k.t, ip, slices.Collect(maps.Values(listed.namedPorts()))...)
	}
	c := k.kept[name]
	c.process, c.nats = nil, nil
	k.pods[listed.Metadata.UID] = &pod{podObject: listed, container: c}
}

// nodeIP gives each node an address of its own. The second has IPv6, if this machine does.
func nodeIP(number int) string {
	if number == 2 {
		if listener, err := net.Listen("tcp", "[::1]:0"); err == nil {
			listener.Close()
			return "::1"
		}
	}
	return fmt.Sprintf("127.0.1.%d", number)
}

// launch starts a pod's container, once every Service has a pod whose address can stand for its name.
func (k *kubelet) launch(p *pod) {
	for _, s := range k.services() {
		behind := k.selected(s.Spec.Selector)
		if len(behind) == 0 {
			return
		}
		port := s.Spec.Ports[0]
		p.aliases[fmt.Sprintf("%s:%d", s.Metadata.Name, port.Port)] = behind[0].addressOf(port.TargetPort)
	}
	spec := p.Spec.Containers[0]
	for _, mount := range spec.VolumeMounts {
		i := slices.IndexFunc(p.Spec.Volumes, func(v volume) bool { return v.Name == mount.Name })
		k.mount(p, mount.MountPath, mount.ReadOnly, p.Spec.Volumes[i])
	}
	var references []string
	for _, variable := range spec.Env {
		value := variable.Value
		if from := variable.ValueFrom.SecretKeyRef; from.Name != "" {
			value = string(k.secret(from.Name)[from.Key])
		} else if field := variable.ValueFrom.FieldRef.FieldPath; field != "" {
			value = map[string]string{"metadata.name": p.Metadata.Name, "status.podIP": p.ip}[field]
		}
		p.env, references = append(p.env, variable.Name+"="+value), append(references, "$("+variable.Name+")", value)
	}
	words := slices.Concat(spec.Command, spec.Args)
	for i, word := range words {
		words[i] = strings.NewReplacer(references...).Replace(word)
	}
	p.start(spec.Image, words, p.env)
}

// mount gives a pod a folder with a volume's files.
func (k *kubelet) mount(p *pod, path string, readOnly bool, v volume) {
	dir := k.t.TempDir()
	if claim := v.PersistentVolumeClaim.ClaimName; claim != "" {
		dir = cmp.Or(k.claims[claim], dir)
		k.claims[claim] = dir
	}
	p.attach(p.Spec.Containers[0].Image, path, mounted{dir, readOnly}) // One of its files may name another.
	switch {
	case v.Secret.SecretName != "":
		for name, content := range k.secret(v.Secret.SecretName) {
			writeFile(k.t, dir, name, []byte(p.localize(string(content))))
		}
	case v.ConfigMap.Name != "":
		for name, content := range k.configMap(v.ConfigMap.Name) {
			writeFile(k.t, dir, name, []byte(content))
		}
	}
}

// revive is probe for a node that may end with the refusal, and starts it again if it has.
func (k *kubelet) revive(p *pod) {
	if k.probe(p); !p.process.Exited() {
		return
	}
	if !strings.Contains(p.process.Output(), k.refusal) {
		k.t.Fatalf("pod %s ended for another reason", p.Metadata.Name)
	}
	p.process, p.env, p.restarts = nil, nil, p.restarts+1
}

// finish tells Kubernetes when the pod of a Job has succeeded.
func (k *kubelet) finish(p *pod) {
	if !p.terminated && p.exited() {
		p.terminated = true
		must(k.t, k.call(http.MethodPatch, k.path("v1", "pods/"+p.Metadata.Name+"/status"),
			object{"status": object{"phase": "Succeeded"}}, nil))
	}
}

// probe tells Kubernetes whether all of a pod's probes pass.
func (k *kubelet) probe(p *pod) {
	spec := p.Spec.Containers[0]
	ready := errors.Join(p.try(spec.StartupProbe), p.try(spec.LivenessProbe), p.try(spec.ReadinessProbe)) == nil
	if ready == p.ready {
		return
	}
	p.ready = ready
	status := map[bool]string{true: "True", false: "False"}[ready]
	must(k.t, k.call(http.MethodPatch, k.path("v1", "pods/"+p.Metadata.Name+"/status"), object{"status": object{
		"phase":      "Running",
		"conditions": []object{{"type": "Ready", "status": status, "lastTransitionTime": time.Now()}},
	}}, nil))
}

func (p *pod) try(probe *probe) error {
	switch {
	case probe == nil:
		return nil
	case probe.HTTPGet != nil:
		return api{url: "http://" + p.addressOf(probe.HTTPGet.Port)}.get(probe.HTTPGet.Path, nil)
	case probe.Exec != nil:
		return p.exec(probe.Exec.Command, p.env).Run()
	}
	conn, err := net.Dial("tcp", p.addressOf(probe.TCPSocket.Port))
	if err == nil {
		conn.Close()
	}
	return err
}

func (p *pod) addressOf(port string) string { return p.address(p.namedPorts()[port]) }

// wind takes a deleted pod through its preStop hook and SIGTERM, within its grace period.
func (k *kubelet) wind(p *pod) {
	if p.deleted.IsZero() {
		p.deleted, p.ready = time.Now(), false
	}
	switch passed := time.Since(p.deleted).Seconds(); {
	case p.process == nil && p.nats == nil, p.exited():
		must(k.t, k.call(http.MethodDelete, k.path("v1", "pods/"+p.Metadata.Name+"?gracePeriodSeconds=0"), nil, nil))
		delete(k.pods, p.Metadata.UID)
	case !p.terminated && passed >= p.Spec.Containers[0].Lifecycle.PreStop.Sleep.Seconds:
		p.terminate()
		p.terminated = true
	case p.terminated && passed > p.Spec.TerminationGracePeriodSeconds:
		k.t.Fatalf("pod %s outlasted its grace period", p.Metadata.Name)
	}
}

func (k *kubelet) services() []service {
	var list struct{ Items []service }
	k.read("v1", "services", &list)
	return list.Items
}

// selected returns the pods that have all of some labels, by name.
func (k *kubelet) selected(labels map[string]string) (pods []*pod) {
	for _, p := range k.pods {
		if p.Metadata.has(labels) {
			pods = append(pods, p)
		}
	}
	slices.SortFunc(pods, func(a, b *pod) int { return cmp.Compare(a.Metadata.Name, b.Metadata.Name) })
	return pods
}
