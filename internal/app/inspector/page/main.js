import { readAddress, writeAddress } from "./address.js";
import { call, hasStatus } from "./api.js";
import { covers } from "./camera.js";
import { Clock } from "./clock.js";
import { EntityPanel } from "./entity.js";
import { reason } from "./format.js";
import { InstancesPanel } from "./instances.js";
import { showKey, showLegend } from "./legend.js";
import { LettersPanel } from "./letters.js";
import { WorldMap } from "./map.js";
import { NodesPanel } from "./nodes.js";
import { announce } from "./notices.js";
import { PlayPanel } from "./play.js";
import { PlayersPanel } from "./players.js";
import { Poll } from "./poll.js";
import { QueryPanel } from "./query.js";
import { Scene } from "./scene.js";
import { Watcher } from "./sdk.js";
import { Search } from "./search.js";
import { Selection, targetOf } from "./selection.js";
import { Tabs } from "./tabs.js";
import { adminToken, replaceToken } from "./token.js";
import { Toolbar } from "./toolbar.js";

const REFRESH_MS = 500;

/** Feeds the page's parts from its two sources: the cluster's status, which it polls, and the watch stream. */
class Inspector {
  #selection = new Selection();
  #poll = new Poll(REFRESH_MS, () => this.#refresh());
  #hurry = () => this.#poll.now();
  #map = new WorldMap(this.#selection, {
    aim: (world, area) => this.#watcher?.show(world, area),
    stray: (world) => this.#cluster?.Worlds.some(({ Name }) => Name === world) && this.#open(world),
  });
  #pick = (/** @type {string} */ world) => {
    this.#map.release();
    this.#open(world);
  };
  /** Selects an entity and follows it, into whatever world it is in. */
  #visit = async (/** @type {import("./selection.js").Target} */ target) => {
    if (!(await this.#selection.select(target, true))) return;
    this.#map.closeIn();
    this.#tabs.open("entity");
  };
  #clock = new Clock(this.#hurry);
  #toolbar = new Toolbar(this.#pick);
  #nodes = new NodesPanel(this.#hurry);
  #players = new PlayersPanel(this.#visit);
  #letters = new LettersPanel(this.#selection, this.#visit);
  #instances = new InstancesPanel(this.#pick, this.#hurry);
  #tabs = new Tabs((panel) => {
    if (panel === "players") this.#players.load();
    if (panel === "letters") this.#letters.load();
    this.#remember();
  });
  /** @type {import("./api.js").Cluster | undefined} */
  #cluster;
  #askedAt = 0;
  /** @type {Watcher | undefined} */
  #watcher;
  #trouble = { status: "", stream: "", storage: "" };
  /**
   * An address that the page has yet to go to.
   * @type {import("./address.js").Address | undefined}
   */
  #wanted = readAddress(location.href);

  start() {
    new Search(this.#selection, this.#visit);
    new EntityPanel(this.#selection, this.#visit);
    new QueryPanel(this.#visit);
    new PlayPanel(this.#map, () => this.#tabs.open("play"));
    this.#selection.onChange(() => this.#watcher?.follow(this.#selection.id));
    this.#selection.onPick(() => (this.#selection.empty ? this.#remember() : this.#tabs.open("entity")));
    addEventListener("hashchange", ({ newURL }) => {
      this.#wanted = readAddress(newURL);
      this.#poll.now();
    });
    this.#poll.now();
  }

  async #refresh() {
    const askedAt = performance.now();
    /** @type {import("./api.js").Cluster} */
    let cluster;
    try {
      cluster = JSON.parse(await call("GET", ["cluster"]));
    } catch (error) {
      if (hasStatus(error, 401)) return replaceToken().then(this.#hurry);
      return this.#report({ status: reason(error) });
    }
    [this.#cluster, this.#askedAt] = [cluster, askedAt];
    if (!this.#watcher || this.#watcher.state === "closed") this.#watch();
    for (const panel of [this.#nodes, this.#letters, this.#instances]) panel.show(cluster);
    if (this.#wanted) await this.#goTo(this.#wanted);
    this.#open(this.#map.scene?.world.Name);
    this.#report({ status: "", storage: cluster.Outage ?? "" });
  }

  /** @param {import("./address.js").Address} address */
  async #goTo(address) {
    const { world, view, entity, follow, panels } = address;
    this.#map.release();
    this.#open(world);
    if (view) this.#map.lookFrom(view);
    else this.#map.fit();
    await this.#selection.select(targetOf(entity ?? ""), follow);
    for (const panel of panels) this.#tabs.open(panel);
    if (this.#wanted === address) this.#wanted = undefined;
  }

  #remember() {
    const [world, { id, uuid, following }] = [this.#map.scene?.world.Name, this.#selection];
    if (this.#wanted || !world) return;
    const entity = uuid || (id ? String(id) : undefined);
    writeAddress({ world, view: this.#map.viewpoint(), entity, follow: following, panels: this.#tabs.list() });
  }

  /**
   * Shows a world as the last status has it, or the first if there is no such world.
   * @param {string | undefined} name
   */
  #open(name) {
    const [cluster, map] = [this.#cluster, this.#map];
    const world = cluster?.Worlds.find(({ Name }) => Name === name) ?? cluster?.Worlds.at(0);
    if (!cluster || !world) return;
    if (name && name !== world.Name) announce(`There is no world ${name} now. This is ${world.Name}.`, true);
    const scene = map.scene?.world.Name === world.Name ? map.scene : new Scene(world, () => map.refit());
    scene.update(cluster, world);
    map.show(scene);
    document.title = `${world.Name} · worldmesh`;
    this.#clock.show(world, this.#askedAt);
    this.#toolbar.show(cluster, scene, world.Bounds !== undefined && covers(map.camera.area(), world.Bounds));
    showLegend(scene, map.camera.area());
    showKey(scene.territory, map.byLoad);
    this.#report({});
    this.#remember();
  }

  #watch() {
    const watcher = new Watcher({ servers: [location.origin], admin: adminToken() });
    const update = (/** @type {(scene: Scene) => void} */ change) => {
      if (this.#map.scene?.world.Name === watcher.world) change(this.#map.scene);
      this.#map.redraw();
    };
    watcher.on("entities", (markers) => update((scene) => scene.showEntities(markers, watcher.blocks)));
    watcher.on("density", (density) => update((scene) => scene.showDensity(density)));
    watcher.on("followed", (report) => this.#selection.locate(report));
    watcher.on("state", (state) =>
      this.#report({ stream: state === "connected" ? "" : "the map's stream has broken" }),
    );
    watcher.on("deferred", (why) => this.#report({ stream: why }));
    watcher.on("end", (error) => this.#report({ stream: error.message }));
    watcher.follow(this.#selection.id);
    this.#watcher = watcher;
  }

  /** @param {Partial<import("./toolbar.js").Trouble>} news */
  #report(news) {
    this.#toolbar.showConnection(Object.assign(this.#trouble, news), this.#watcher?.state === "connected");
  }
}

new Inspector().start();
