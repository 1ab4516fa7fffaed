package cli

import (
	"log/slog"
	"net"

	"github.com/worldmesh/worldmesh/internal/app/api"
	"github.com/worldmesh/worldmesh/internal/mesh"
)

// meshFlags say how other nodes reach this one. A command embeds them.
type meshFlags struct {
	MeshListen    string `default:"127.0.0.1:0" placeholder:"ADDR" help:"Port for nodes (default: any on loopback)."`
	MeshAdvertise string `placeholder:"HOST[:PORT]" help:"What other nodes dial, if not --mesh-listen."`
	MeshCert      string `placeholder:"FILE" help:"This node's certificate, for mutual TLS."`
	MeshKey       string `placeholder:"FILE" help:"The key of --mesh-cert."`
	MeshCA        string `name:"mesh-ca" placeholder:"FILE" help:"The authority that signed every node's certificate."`
	MeshTrusted   bool   `help:"Allow plain text beyond loopback: only nodes can reach this network."`
}

// config checks the flags, and returns what to start a node's mesh with.
func (f *meshFlags) config(cluster string, log *slog.Logger) (mesh.Config, error) {
	config := mesh.Config{Listen: f.MeshListen, Advertise: f.MeshAdvertise, Cluster: cluster, Log: log}
	err := f.check()
	if err != nil || f.MeshCert == "" {
		return config, err
	}
	if config.TLS, err = mesh.LoadTLS(f.MeshCert, f.MeshKey, f.MeshCA); err != nil {
		return config, usageError{err}
	}
	return config, nil
}

func (f *meshFlags) check() error {
	host, port, err := net.SplitHostPort(f.MeshListen)
	if err == nil {
		_, err = net.LookupPort("tcp", port)
	}
	switch {
	case err != nil:
		return badUsage("--mesh-listen must be a host and a port, such as 10.0.0.5:7400, got %q", f.MeshListen)
	case f.MeshCert != "" && f.MeshKey != "" && f.MeshCA != "":
	case f.MeshCert+f.MeshKey+f.MeshCA != "":
		return badUsage("mutual TLS needs all of --mesh-cert, --mesh-key and --mesh-ca")
	case !f.MeshTrusted && !api.IsLoopback(host):
		return badUsage("--mesh-listen %s is beyond loopback, where anyone who connects could change the world: "+
			"give --mesh-cert, --mesh-key and --mesh-ca, or --mesh-trusted if only nodes can reach it", f.MeshListen)
	}
	return nil
}
