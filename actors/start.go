package actors

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"time"
	"weak"

	"github.com/google/uuid"

	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/mesh"
	"github.com/worldmesh/worldmesh/internal/node/archive"
	"github.com/worldmesh/worldmesh/internal/node/session"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/shard"
)

// parts are those of a node that its regions' actors work with. Each of the others is given only those that it needs.
type parts struct {
	life      *lifetime
	log       *slog.Logger
	time      *timekeeper
	telemetry *telemetry
	store     *store
	peers     *peers
	worlds    *registry
	hosts     *hosts
	ticker    *ticker
	ledger    ledger
	router    *router
	locator   *locator
	custodian *custodian
	scanner   *scanner
	services  *services
	rankings  *rankings
	instances *instances
	made      *madeWorlds
	exporting exporting
	// archive is nil if the node keeps no history.
	archive *archive.Copier
	// lost is the Lost of the node's Config.
	lost func()
	// shard is what every region is loaded with.
	shard shard.Config
}

// assemble makes a node's parts, and opens its port.
func assemble(config Config) (_ *Node, err error) {
	log, outage := config.Log.With("node", config.Name), cmp.Or(config.Outage, &Outage{})
	engine.OnWarning(config.Game, func(warning string) { log.Warn(warning) })
	p := &parts{life: newLifetime(), log: log, time: newTimekeeper(config.wallClock), worlds: &registry{}}
	p.hosts, p.ticker, p.lost = newHosts(p), newTicker(p.life, p.time), config.Lost
	if p.telemetry, err = newTelemetry(config.Telemetry, weak.Make(p.hosts)); err != nil {
		return nil, err
	}
	p.store = &store{
		Storage: config.Storage, life: p.life, log: log, telemetry: p.telemetry, node: config.Name, outage: outage,
	}
	p.peers = &peers{life: p.life, name: config.Name, id: uuid.NewString(), outage: outage}
	if p.archive, err = newCopier(p, config); err != nil {
		return nil, err
	}
	p.router = &router{log: log, peers: p.peers, hosts: p.hosts}
	p.router.prober = prober{p.store, p.router, make(chan shard.Envelope, maxProbes)}

	p.custodian, p.scanner = newCustodian(p), newScanner(config.Game.Components())
	p.instances, p.made = newInstances(p, config.Templates), &madeWorlds{parts: p}
	p.services = newServices(engine.WithHost(p.life, p.instances), log, p.telemetry)
	p.rankings = &rankings{game: config.Game, worlds: p.worlds, homes: map[region.ID]standings{}}

	n := &Node{config: config, parts: p, imports: newImporter(p, config.Storage)}
	p.instances.imports = n.imports
	n.placement = &placement{time: p.time, store: p.store, peers: p.peers, worlds: p.worlds}
	p.locator = &locator{life: p.life, peers: p.peers, store: p.store, placement: n.placement, telemetry: p.telemetry}
	n.requests = &requests{time: p.time, store: p.store, peers: p.peers, locator: p.locator}
	n.sessions = &sessions{
		game: config.Game, peers: p.peers, router: p.router, locator: p.locator, requests: n.requests,
		open: map[uint64]*Session{}, roster: session.NewRoster(),
	}
	n.timeSync = &timeSync{time: p.time, store: p.store, peers: p.peers}
	n.watch = &storageWatch{store: p.store, peers: p.peers, hosts: p.hosts}
	p.shard = shard.Config{
		Game: config.Game, Universe: engine.NewChangingUniverse(p.worlds.list, n.sessions.online), Date: p.time.now,
		NetworkID: (&idRange{store: p.store}).take, Sample: p.telemetry.sampleCrossing,
		PlayerGrace: config.playerGrace, Homes: p.peers.homes, Exports: p.exporting.count,
	}
	engine.IndexUniverse(p.shard.Universe, p.worlds.world)
	engine.ShareRankings(p.shard.Universe, p.rankings.all)
	config.Mesh.Cluster, config.Mesh.Log = config.Cluster, log
	p.peers.mesh, err = mesh.Start(config.Mesh)
	return n, err
}

// start opens the worlds, joins the cluster and sets the parts going.
func (n *Node) start(ctx context.Context) (err error) {
	if err := n.openWorlds(ctx); err != nil {
		return err
	}
	self := cluster.Member{
		Name: n.peers.name, ID: n.peers.id, Address: n.peers.mesh.Address(), Areas: n.config.Areas,
		Build: engine.Fingerprint(n.config.Game), Worlds: n.worlds.given(),
	}
	n.locator.directory = cluster.OpenDirectory(n.config.NATS, n.config.Cluster, n.log)
	n.locator.start()
	if n.peers.members, err = cluster.Join(ctx, n.config.NATS, cluster.JoinConfig{
		Cluster: n.config.Cluster, Self: self, Awake: n.placement.awake, RegionWidth: n.worlds.regionWidth, Log: n.log,
	}); err != nil {
		return fmt.Errorf("joining the cluster: %w", err)
	}
	n.peers.joined.Store(true)
	n.peers.serve(n.answer)
	n.timeSync.agree()
	if err := n.runHistory(); err != nil {
		return err
	}
	for _, w := range n.worlds.all() {
		if err := n.store.insist("setting a world's rate", w.setRate); err != nil {
			return err
		}
	}
	for name, receive := range map[string]func(from string, payload []byte){
		envelopeListener:     n.router.receiveEnvelope,
		inputListener:        n.router.receiveInput,
		noticeListener:       n.sessions.receiveNotice,
		rosterListener:       n.sessions.receiveRoster,
		broadcastListener:    n.worlds.receiveShare,
		askingListener:       n.worlds.receiveAsking,
		subscriptionListener: n.hosts.receiveSubscriptions,
		sleepersListener:     n.worlds.receiveSleepers,
		standingsListener:    n.rankings.receive,
		outageListener:       n.store.outage.receive,
	} {
		n.peers.mesh.Listen(name, receive)
	}
	n.timeSync.start()
	n.life.every(time.Second, n.custodian.tidy)
	n.life.every(time.Second, n.imports.recover)
	n.life.every(time.Second, n.made.tend)
	n.router.prober.start(n.life)
	n.life.work.Go(n.watch.run)
	n.life.work.Go(n.watch.spreadOutages)
	n.life.work.Go(n.hosts.followPlan)
	n.life.work.Go(n.hosts.reportCosts)
	n.life.work.Go(func() { n.worlds.followClocks(n.life) })
	n.life.work.Go(func() { n.sessions.tend(n.life) })
	return nil
}

// openWorlds checks every world against storage before it changes any, and then populates those that are new.
func (n *Node) openWorlds(ctx context.Context) error {
	if err := n.timeSync.resume(); err != nil {
		return err
	}
	for _, given := range n.config.Worlds {
		w := newHostedWorld(n.parts, given)
		if err := cmp.Or(n.worlds.add(w), n.store.insist("reading a world", w.check)); err != nil {
			return err
		}
	}
	if err := n.checkArchive(ctx); err != nil {
		return err
	}
	if err := n.openCatalog(ctx); err != nil {
		return err
	}
	if err := n.joinHistory(); err != nil {
		return err
	}
	for _, w := range n.worlds.all() {
		if err := n.store.insist("opening a world", w.open); err != nil {
			return err
		}
	}
	if err := n.store.insist("reading the made worlds", func() error { _, err := n.made.learnNew(); return err }); err != nil {
		return err
	}
	n.shard.NetworkID() // The first tick should not have to wait for a range of ids.
	return n.store.insist("reading the generation", n.store.readGeneration)
}

// answer passes a call to the part that it is for.
func (n *Node) answer(m method, key region.Key, body []byte, respond func(shard.Outcome)) {
	switch m {
	case methodSurvey:
		go func() { respond(serveJSON(body, n.custodian.name)) }()
	case methodStatus:
		go func() { respond(serveJSON(body, n.hosts.answerStatus)) }()
	case methodWorld:
		go func() { respond(serveJSON(body, n.made.answer)) }()
	case methodExporting:
		respond(serveJSON(body, n.exporting.note))
	case methodTime:
		respond(serveJSON(body, n.timeSync.answer))
	case methodContact:
		respond(serveJSON(body, func(struct{}) bool { return n.watch.steadily(true) }))
	default:
		n.hosts.answerRegion(m, key, body, respond)
	}
}
