//go:build deploy

package deploy

// These are the parts of Kubernetes's objects that the tests read.

type metadata struct {
	Name, UID, DeletionTimestamp string
	Labels                       map[string]string
}

type selector struct{ MatchLabels map[string]string }

type podObject struct {
	Metadata metadata
	Spec     struct {
		RestartPolicy                 string
		EnableServiceLinks            bool
		TerminationGracePeriodSeconds float64
		Containers                    []containerSpec
		Volumes                       []volume
	}
}

type containerSpec struct {
	Image         string
	Command, Args []string
	Env           []struct {
		Name, Value string
		ValueFrom   struct {
			FieldRef     struct{ FieldPath string }
			SecretKeyRef struct{ Name, Key string }
		}
	}
	Ports []struct {
		Name          string
		ContainerPort int
	}
	VolumeMounts []struct {
		Name, MountPath string
		ReadOnly        bool
	}
	Lifecycle struct {
		PreStop struct{ Sleep struct{ Seconds float64 } }
	}
	StartupProbe, LivenessProbe, ReadinessProbe *probe
}

type probe struct {
	HTTPGet, TCPSocket *struct{ Path, Port string }
	Exec               *struct{ Command []string }
}

type volume struct {
	Name                  string
	Secret                struct{ SecretName string }
	ConfigMap             struct{ Name string }
	PersistentVolumeClaim struct{ ClaimName string }
}

type service struct {
	Metadata metadata
	Spec     struct {
		Selector map[string]string
		Ports    []struct {
			Name, TargetPort string
			Port             int
		}
	}
}

type networkPolicy struct {
	Spec struct {
		PodSelector selector
		Ingress     []struct {
			Ports []struct{ Port int }
			From  []struct{ PodSelector selector }
		}
	}
}

func (m metadata) has(labels map[string]string) bool {
	for key, value := range labels {
		if m.Labels[key] != value {
			return false
		}
	}
	return true
}

func component(name string) map[string]string {
	return map[string]string{"app.kubernetes.io/component": name}
}

func (p podObject) isNode() bool { return p.Metadata.has(component("node")) }

func (p podObject) namedPorts() map[string]int {
	ports := map[string]int{}
	for _, port := range p.Spec.Containers[0].Ports {
		ports[port.Name] = port.ContainerPort
	}
	return ports
}

// admits reports whether a policy has a rule that lets a pod reach a port.
func (p networkPolicy) admits(from metadata, port int) bool {
	for _, rule := range p.Spec.Ingress {
		named := len(rule.From) == 0
		for _, peer := range rule.From {
			named = named || from.has(peer.PodSelector.MatchLabels)
		}
		if named && rule.Ports[0].Port == port {
			return true
		}
	}
	return false
}
