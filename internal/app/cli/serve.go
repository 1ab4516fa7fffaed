package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/app/api"
	"github.com/worldmesh/worldmesh/internal/app/fleet"
	"github.com/worldmesh/worldmesh/internal/app/gateway"
	"github.com/worldmesh/worldmesh/internal/node/archive"
	"github.com/worldmesh/worldmesh/internal/node/worldrecord"
)

// lastReplies is how long requests in flight are waited for, once the nodes have stopped.
const lastReplies = time.Second

type serveCommand struct {
	Worlds []string `arg:"" optional:"" name:"world" help:"World files. With none, the demo world."`

	Listen      string     `group:"HTTP" default:"127.0.0.1:8080" placeholder:"ADDR" help:"Default: ${default}."`
	Admin       adminFlags `group:"HTTP" embed:""`
	AllowOrigin []string   `group:"HTTP" placeholder:"URL" help:"A page that may call the API. Repeatable."`
	Web         string     `group:"HTTP" placeholder:"DIR" help:"A game's page, which anyone may load at /game/."`

	Players playerFlags `group:"Players" embed:""`

	Storage      storageFlags `group:"Storage" embed:""`
	WaitReplicas int          `group:"Storage" placeholder:"N" help:"Redis replicas that each write waits for."`

	History historyFlags `group:"History" embed:""`

	Name        string        `group:"Nodes" placeholder:"NAME" help:"This node's name (default: host and port)."`
	Nodes       int           `group:"Nodes" default:"1" placeholder:"K" help:"How many embedded nodes (default: 1)."`
	StopTimeout time.Duration `group:"Nodes" default:"25s" help:"How long to spend on handing over and saving."`

	NATS     string         `group:"Cluster" name:"nats" placeholder:"URL" help:"With --redis, join a cluster."`
	NATSFile string         `group:"Cluster" name:"nats-file" placeholder:"FILE" help:"A file that holds that URL."`
	Area     []cluster.Area `group:"Cluster" sep:";" placeholder:"WORLD:MINX,MINZ,MAXX,MAXZ" help:"Host only this."`
	Mesh     meshFlags      `group:"Cluster" embed:""`
}

func (*serveCommand) Help() string {
	return `A world file populates its world once, ever; later starts open what was stored. Give every node of a ` +
		`cluster the same files. On SIGTERM a node hands its regions over, or saves them if it is the last.

Examples:

	worldmesh serve --nodes 3
	worldmesh serve meadow.json --data /var/lib/meadow
	worldmesh serve meadow.json --name a --nats nats://127.0.0.1:4222 --redis redis://127.0.0.1:6379`
}

func (c *serveCommand) Run(ctx context.Context, a *app) error {
	guard, err := c.guard()
	if err != nil {
		return err
	}
	players, err := c.Players.config(guard)
	if err != nil {
		return err
	}
	web, err := openWeb(c.Web)
	if err != nil {
		return err
	}
	config, err := c.fleetConfig(a)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", c.Listen)
	if err != nil {
		return fmt.Errorf("cannot serve HTTP: %w; choose another address with --listen", err)
	}
	defer listener.Close()
	config.Node.Name = c.nodeName(config, listener.Addr())
	logTelemetryTrouble(a.log)
	if config.Node.Telemetry, err = cluster.StartTelemetry(ctx, config.Node.Name, config.Version); err != nil {
		return usageError{err}
	}
	defer config.Node.Telemetry.Close()

	var sockets *gateway.Gateway
	config.Rewinding = func() { sockets.Dismiss("the cluster is being rewound") }
	nodes := fleet.New(config)
	players.Node, players.Meter, players.Log = nodes.Node, config.Node.Telemetry.Meter(), a.log
	if sockets, err = gateway.New(players); err != nil {
		return err
	}
	server, err := api.NewServer(api.Config{
		Fleet: nodes, Gateway: sockets, Guard: guard, Telemetry: config.Node.Telemetry, Log: a.log, Web: web,
	})
	if err != nil {
		return err
	}
	served := make(chan error, 1)
	go func() { served <- server.Serve(listener) }()
	defer closeServer(server)

	if err = nodes.Start(ctx); err == nil {
		if announce(a, config, listener.Addr()); web != nil {
			fmt.Fprintf(a.stdout, "Play at %s%s\n", strings.TrimSuffix(pageAt(listener.Addr()), "/"), api.WebPath)
		}
		select {
		case <-ctx.Done():
			a.log.Info("stopping")
		case err = <-nodes.Failed():
		case err = <-served:
		}
	} else if ctx.Err() != nil {
		err = nil // Being told to stop is no failure, however early.
	} else if errors.Is(err, worldrecord.ErrDisagrees) || errors.Is(err, cluster.ErrRedisURL) ||
		errors.Is(err, archive.ErrForeign) {
		err = usageError{err}
	}
	sockets.Close()
	stopping, cancel := context.WithTimeout(context.Background(), c.StopTimeout)
	defer cancel()
	return errors.Join(err, nodes.Stop(stopping))
}

func closeServer(server *http.Server) {
	ctx, cancel := context.WithTimeout(context.Background(), lastReplies)
	defer cancel()
	if server.Shutdown(ctx) != nil {
		server.Close()
	}
}

// announce says where to look.
func announce(a *app, config fleet.Config, address net.Addr) {
	var worlds []string
	for _, w := range config.Node.Worlds {
		worlds = append(worlds, w.World.Spec().Name)
	}
	where := fmt.Sprintf("as node %q of cluster %q", config.Node.Name, config.Node.Cluster)
	if config.NATS == "" {
		where = fmt.Sprintf("on %s, stored in %s", counted(int64(config.Nodes), "node", "nodes"), config.Data)
	}
	a.log.Info("ready", "worlds", strings.Join(worlds, ", "), "listen", address.String())
	fmt.Fprintf(a.stdout, "Serving %s %s. Open %s\n", strings.Join(worlds, ", "), where, pageAt(address))
}

// pageAt returns the URL of the inspector on a server.
func pageAt(address net.Addr) string {
	host, port, _ := net.SplitHostPort(address.String())
	if net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	return "http://" + net.JoinHostPort(host, port) + "/"
}
