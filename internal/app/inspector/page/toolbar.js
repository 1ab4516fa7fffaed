import { call } from "./api.js";
import { find, make, Rows, setText } from "./dom.js";
import { count } from "./format.js";
import { attempt } from "./notices.js";

/** The world picker, the clock's buttons, the totals, and the state of the connection. */
export class Toolbar {
  #picker = find("world", HTMLSelectElement);
  #options = new Rows(this.#picker, (name) => ({ element: make("option", { value: name }, name) }));
  #pause = find("pause", HTMLButtonElement);
  #step = find("step", HTMLButtonElement);
  #paused = false;

  /**
   * @param {(world: string) => void} pick
   * @param {() => void} refresh
   */
  constructor(pick, refresh) {
    /** @type {(button: HTMLButtonElement, verb: string) => Promise<void>} */
    const drive = (button, verb) =>
      attempt(button, verb, async () => {
        await call("POST", ["worlds", this.#picker.value, verb]);
        refresh();
      });
    this.#picker.addEventListener("change", () => pick(this.#picker.value));
    this.#pause.addEventListener("click", () => drive(this.#pause, this.#paused ? "resume" : "pause"));
    this.#step.addEventListener("click", () => drive(this.#step, "step"));
  }

  /**
   * @param {import("./api.js").Cluster} cluster
   * @param {import("./scene.js").Scene} scene
   * @param {boolean} whole Whether the map has been told of every entity in the world.
   */
  show(cluster, { world, territory, population, density }, whole) {
    this.#options.arrange(cluster.Worlds.map(({ Name }) => Name));
    if (this.#picker.value !== world.Name) this.#picker.value = world.Name;
    this.#paused = world.Paused;
    setText(this.#pause, world.Paused ? "Resume" : "Pause");
    this.#pause.classList.toggle("primary", world.Paused);
    this.#step.disabled = !world.Paused;
    setText("tick", count(world.Tick));
    setText("regions", count(territory.regions().length));
    setText("migrations", count(cluster.Nodes.reduce((sum, node) => sum + node.MigrationsPerSecond, 0)));
    // The regions' own counts, and density, leave out whatever is between two of them. A list of entities does not.
    setText(
      "entities",
      whole && !density && population !== undefined ? count(population) : `≈ ${count(world.Entities)}`,
    );
  }

  /**
   * @param {string} trouble Why the page is out of date, or "".
   * @param {boolean} started Whether it has ever been up to date.
   */
  showConnection(trouble, started) {
    const state = trouble ? "lost" : !started ? "connecting" : this.#paused ? "paused" : "live";
    find("connection", HTMLElement).dataset.state = state;
    setText("connection", { lost: "Connection lost", connecting: "Connecting", paused: "Paused", live: "Live" }[state]);
    setText("lost", trouble && `Connection lost: ${trouble}. Trying again…`);
    find("lost", HTMLElement).hidden = !trouble;
    find("map", HTMLElement).classList.toggle("stale", trouble !== "");
  }
}
