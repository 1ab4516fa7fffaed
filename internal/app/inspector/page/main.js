import { call, hasStatus } from "./api.js";
import { covers } from "./camera.js";
import { EntityPanel } from "./entity.js";
import { reason } from "./format.js";
import { showLegend } from "./legend.js";
import { WorldMap } from "./map.js";
import { NodesPanel } from "./nodes.js";
import { PlayPanel } from "./play.js";
import { Poll } from "./poll.js";
import { Scene } from "./scene.js";
import { Watcher } from "./sdk.js";
import { Selection } from "./selection.js";
import { bindShortcuts } from "./shortcuts.js";
import { adminToken, replaceToken } from "./token.js";
import { Toolbar } from "./toolbar.js";

const REFRESH_MS = 500;

/** Feeds the page's parts from its two sources: the cluster's status, which it polls, and the watch stream. */
class Inspector {
  #selection = new Selection();
  #poll = new Poll(REFRESH_MS, () => this.#refresh());
  #map = new WorldMap(this.#selection, (world, area) => this.#watcher?.show(world, area));
  #nodes = new NodesPanel(() => this.#poll.now());
  #toolbar = new Toolbar(
    (world) => {
      this.#selection.follow(false);
      this.#open(world);
    },
    () => this.#poll.now(),
  );
  /** @type {import("./api.js").Cluster | undefined} */
  #cluster;
  /** @type {Watcher | undefined} */
  #watcher;
  /** Why each source is out of date, or "". */
  #trouble = { status: "", stream: "" };
  /** Whether all the world was in view at the last refresh, since which the stream has had time to catch up. */
  #wasWhole = false;

  start() {
    const follow = (/** @type {number} */ id) => {
      if (!this.#selection.following || this.#selection.id !== id) this.#map.closeIn();
      this.#selection.select(id, true);
    };
    new EntityPanel(this.#selection, follow);
    new PlayPanel(this.#map, follow);
    bindShortcuts(this.#map, this.#selection);
    this.#selection.onChange(() => {
      const { id, following, place } = this.#selection;
      this.#watcher?.follow(id);
      if (following && place && place.world !== this.#map.scene?.world.Name) this.#open(place.world);
    });
    this.#poll.now();
  }

  async #refresh() {
    try {
      this.#cluster = JSON.parse(await call("GET", ["cluster"]));
      this.#trouble.status = "";
    } catch (error) {
      if (hasStatus(error, 401)) return replaceToken().then(() => this.#poll.now());
      this.#trouble.status = reason(error);
      return this.#showConnection();
    }
    if (!this.#watcher || this.#watcher.state === "closed") this.#watch();
    if (this.#cluster) this.#nodes.show(this.#cluster);
    this.#open(this.#map.scene?.world.Name);
  }

  /**
   * Shows a world as the last status has it, or the first if there is no such world.
   * @param {string | undefined} name
   */
  #open(name) {
    const cluster = this.#cluster;
    const world = cluster?.Worlds.find(({ Name }) => Name === name) ?? cluster?.Worlds.at(0);
    if (!cluster || !world) return;
    const scene =
      this.#map.scene?.world.Name === world.Name ? this.#map.scene : new Scene(world, () => this.#map.refit());
    scene.world = world;
    scene.territory.update(cluster, world.Name, performance.now());
    if (scene !== this.#map.scene) this.#map.show(scene);
    this.#map.redraw();
    document.title = `${world.Name} · worldmesh`;
    const whole = world.Bounds !== undefined && covers(this.#map.camera.area(), world.Bounds);
    this.#toolbar.show(cluster, scene, whole && this.#wasWhole);
    this.#wasWhole = whole;
    showLegend(scene);
    this.#showConnection();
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
    watcher.on("state", (state) => this.#streamIs(state === "connected" ? "" : "the map's stream has broken"));
    watcher.on("end", (error) => this.#streamIs(error.message));
    watcher.follow(this.#selection.id);
    this.#watcher = watcher;
  }

  /** @param {string} trouble */
  #streamIs(trouble) {
    this.#trouble.stream = trouble;
    this.#showConnection();
  }

  #showConnection() {
    this.#toolbar.showConnection(this.#trouble.status || this.#trouble.stream, this.#watcher?.state === "connected");
  }
}

new Inspector().start();
