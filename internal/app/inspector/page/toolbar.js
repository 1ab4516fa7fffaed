import { find, make, Rows, setText } from "./dom.js";
import { count } from "./format.js";

/**
 * Why parts of the page are out of date. Each is "" if all is well.
 * @typedef {{status: string, stream: string, storage: string}} Trouble
 */

/** The world picker, the totals, and the state of the connection. */
export class Toolbar {
  #picker = find("world", HTMLSelectElement);
  #options = new Rows(this.#picker, (name) => ({ element: make("option", { value: name }, name) }));
  #paused = false;
  #everConnected = false;

  /** @param {(world: string) => void} pick */
  constructor(pick) {
    this.#picker.addEventListener("change", () => pick(this.#picker.value));
  }

  /**
   * @param {import("./api.js").Cluster} cluster
   * @param {import("./scene.js").Scene} scene
   * @param {boolean} whole Whether all of the world is in view.
   */
  show(cluster, { world, territory, population = -1 }, whole) {
    this.#options.arrange(cluster.Worlds.map(({ Name }) => Name));
    if (this.#picker.value !== world.Name) this.#picker.value = world.Name;
    this.#paused = world.Paused;
    setText("tick", count(world.Tick));
    setText("regions", count(territory.regions().length));
    setText("migrations", count(world.MigrationsPerSecond));
    // The status leaves out whatever is between two regions. The map does not, but has fewer while it fills.
    if (!territory.complete() || cluster.Outage) setText("entities", "counting…");
    else if (whole && population >= world.Entities) setText("entities", count(population));
    else setText("entities", `${world.Paused ? "" : "≈ "}${count(world.Entities)}`);
  }

  /**
   * @param {Trouble} trouble
   * @param {boolean} connected Whether the stream is.
   */
  showConnection({ status, stream, storage }, connected) {
    this.#everConnected ||= connected;
    const lost = this.#everConnected ? "Connection lost" : "Cannot connect";
    const [state, label, detail] = (() => {
      if (status || stream) return ["lost", lost, `${lost}: ${status || stream}. Trying again…`];
      if (storage) return ["lost", "Not saving", `Nothing can be saved: ${storage}.`];
      if (!connected) return ["connecting", "Connecting", ""];
      return this.#paused ? ["paused", "Paused", ""] : ["live", "Live", ""];
    })();
    find("connection", HTMLElement).dataset.state = state;
    setText("connection", label);
    setText("lost", detail);
    find("lost", HTMLElement).hidden = detail === "";
    document.body.classList.toggle("no-status", status !== "");
    for (const id of ["map", "legend"]) find(id, HTMLElement).classList.toggle("stale", Boolean(status || stream));
  }
}
