package cli

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/worldmesh/worldmesh/actors"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/app/api"
	"github.com/worldmesh/worldmesh/internal/app/demo"
	"github.com/worldmesh/worldmesh/internal/app/fleet"
	"github.com/worldmesh/worldmesh/internal/app/worldfile"
	"github.com/worldmesh/worldmesh/internal/base/build"
)

// Validate is called by the parser.
func (c *serveCommand) Validate() error {
	switch {
	case c.Nodes < 1 || c.Nodes > fleet.MaxNodes:
		return fmt.Errorf("--nodes must be from 1 to %d, got %d", fleet.MaxNodes, c.Nodes)
	case len(c.Name) > maxName || !utf8.ValidString(c.Name):
		return fmt.Errorf("--name must be up to %d bytes of UTF-8", maxName)
	case c.WaitReplicas < 0:
		return fmt.Errorf("--wait-replicas cannot be negative, got %d", c.WaitReplicas)
	case c.StopTimeout <= 0:
		return fmt.Errorf("--stop-timeout must be above 0, got %v", c.StopTimeout)
	}
	return nil
}

// guardFor checks the address that a flag gives a server, and says who may reach it.
func guardFor(flag, address string, admin *adminFlags) (guard api.Guard, err error) {
	host, port, err := net.SplitHostPort(address)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		return guard, badUsage("%s must be a host and a port, such as 127.0.0.1:8080, got %q", flag, address)
	}
	if guard.AdminToken, err = admin.token(); err != nil {
		return guard, err
	}
	if guard.Exposed = !api.IsLoopback(host); guard.Exposed && guard.AdminToken == "" {
		return guard, badUsage("%s %s is beyond loopback, where anyone who connects could change the world: "+
			"give --admin-token or --admin-token-file", flag, address)
	}
	return guard, nil
}

func (c *serveCommand) guard() (guard api.Guard, err error) {
	if guard, err = guardFor("--listen", c.Listen, &c.Admin); err != nil {
		return guard, err
	}
	for _, text := range c.AllowOrigin {
		u, err := url.Parse(text)
		if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || strings.Trim(u.Path, "/") != "" {
			return guard, badUsage("--allow-origin must be an origin, such as http://localhost:3000, got %q", text)
		}
		guard.Origins = append(guard.Origins, u.Scheme+"://"+u.Host)
	}
	return guard, nil
}

// fleetConfig checks the flags and the world files, and changes nothing.
func (c *serveCommand) fleetConfig(a *app) (config fleet.Config, err error) {
	config = fleet.Config{
		Node:    actors.Config{Cluster: c.Storage.Cluster, Game: a.game, Areas: c.Area, Log: a.log},
		Version: build.EngineVersion(), Nodes: c.Nodes, WaitReplicas: c.WaitReplicas,
	}
	if config.Data, config.Redis, err = c.Storage.resolve(); err != nil {
		return config, err
	}
	switch config.NATS, err = secret("nats", c.NATS, c.NATSFile); {
	case err != nil:
	case (config.NATS == "") != (config.Redis == ""):
		err = badUsage("a node of a cluster needs both --nats and --redis; with neither, both are embedded")
	case config.NATS == "" && (len(c.Area) > 0 || c.WaitReplicas > 0):
		err = badUsage("--area and --wait-replicas are for a node of a cluster, with --nats and --redis")
	case config.NATS != "" && c.Nodes > 1:
		err = badUsage("with --nats a process is one node: start more processes, and leave out --nodes")
	case config.NATS != "":
		config.Node.Mesh, err = c.Mesh.config(c.Storage.Cluster, a.log)
	}
	if err != nil {
		return config, err
	}
	if config.Node.Archive, err = c.History.config(config.Data, a.log); err != nil {
		return config, err
	}
	if config.Node.Worlds, config.Node.Templates, err = loadWorlds(a, c.Worlds); err != nil {
		return config, err
	}
	for _, area := range c.Area {
		named := func(w actors.World) bool { return w.World.Spec().Name == area.World }
		if !slices.ContainsFunc(config.Node.Worlds, named) {
			return config, badUsage("--area %s: no world file has the name %q", area, area.World)
		}
	}
	return config, nil
}

// nodeName gives a node of a cluster a default that no other has, and that it has again after a restart.
func (c *serveCommand) nodeName(config fleet.Config, listening net.Addr) string {
	if c.Name != "" || config.NATS == "" {
		return cmp.Or(c.Name, "node")
	}
	host, _ := os.Hostname()
	_, port, _ := net.SplitHostPort(listening.String())
	return fmt.Sprintf("%.90s-%s", cmp.Or(host, "node"), port)
}

// loadWorlds reads the world files, or the demo world if there are none.
func loadWorlds(a *app, paths []string) (worlds []actors.World, templates map[string]actors.Template, err error) {
	add := func(file *worldfile.File) {
		worlds = append(worlds, actors.World{World: file.World, Digest: file.Digest, Populate: file.Populate})
	}
	if len(paths) == 0 {
		if !demo.Suits(a.game) {
			a.log.Warn("no world file was given, so this is the stock game's demo; " +
				"name your own, as in: serve world.json")
		}
		file, err := demo.Load(a.game)
		if err == nil {
			add(file)
		}
		return worlds, nil, err
	}
	templates = map[string]actors.Template{}
	named, holding := map[string]string{}, map[ecs.Ref]string{}
	for _, path := range paths {
		file, err := worldfile.Load(path, a.game, worldfile.Overrides{})
		if err != nil {
			return nil, nil, err
		}
		name := file.World.Spec().Name
		if other, taken := named[name]; taken {
			return nil, nil, badUsage("%s: Name: %q is also the name of the world in %s", path, name, other)
		}
		named[name] = path
		for _, warning := range file.Warnings {
			a.log.Warn(warning)
		}
		if file.Template != nil {
			templates[name] = file.Template
			continue
		}
		for _, ref := range file.Refs {
			if other, taken := holding[ref]; taken {
				return nil, nil, badUsage("%s: UUID: %v is also given in %s", path, ref, other)
			}
			holding[ref] = path
		}
		add(file)
	}
	if len(worlds) == 0 {
		return nil, nil, badUsage("%s: Template: players need a world to come from; serve one that is no template too", paths[0])
	}
	return worlds, templates, nil
}
