import { call, hasStatus } from "./api.js";
import { find, onClick, setText } from "./dom.js";
import { reason } from "./format.js";
import { layOut, members } from "./jsontext.js";
import { Poll } from "./poll.js";
import { Charts } from "./runcharts.js";
import { RunClock } from "./runclock.js";
import { Layers } from "./runlayers.js";
import { RunMap } from "./runmap.js";
import { replaceToken } from "./token.js";

const REFRESH_MS = 60;
/** A paused run is asked this often, in case somebody else steps it. */
const STILL_MS = 400;
const CHART_MS = 300;
const DOCUMENT_WIDTH = 30;

/** The page of "run --watch". It polls the run, and fetches a picture only when the tick or the view has changed. */
class RunPage {
  #poll = new Poll(REFRESH_MS, () => this.#refresh());
  #changed = () => {
    this.#stale = true;
    this.#poll.now();
  };
  #clock = new RunClock(this.#changed);
  #layers = new Layers(this.#changed);
  #map = new RunMap(this.#changed, (point, within) => this.#pick(point, within));
  #charts = new Charts();
  /** @type {import("./runclock.js").RunStatus | undefined} */
  #run;
  /** Set when the user has done something since the last refresh. */
  #stale = true;
  #askedAt = 0;
  #painted = { tick: -1, query: "" };
  #charted = { tick: -1, at: 0 };
  #selected = "";

  start() {
    onClick("deselect", () => this.#select(""));
    this.#poll.now();
  }

  async #refresh() {
    const still = this.#run?.Paused || this.#run?.Ended || this.#clock.lost;
    if (still && !this.#stale && performance.now() - this.#askedAt < STILL_MS) return;
    [this.#stale, this.#askedAt] = [false, performance.now()];
    try {
      const [run] = JSON.parse(await call("GET", ["worlds"])).Worlds;
      this.#run = run;
      this.#clock.show(run, this.#askedAt);
      await this.#showFigures(run);
      await this.#showPicture(run);
    } catch (error) {
      if (hasStatus(error, 401)) return replaceToken().then(this.#changed);
      this.#clock.showTrouble(reason(error));
    }
  }

  /**
   * @param {string} route
   * @param {Record<string, string | number>} [query]
   */
  async #get(route, query) {
    return JSON.parse(await call("GET", ["worlds", this.#run?.Name ?? "", route], undefined, query));
  }

  /** @param {import("./runclock.js").RunStatus} run */
  async #showFigures({ Tick, Paused, Ended }) {
    const early = !Paused && !Ended && performance.now() - this.#charted.at < CHART_MS;
    if (Tick === this.#charted.tick || early) return;
    this.#layers.offer(await this.#get("layers"));
    this.#charts.show(await this.#get("history"));
    await this.#showEntity();
    this.#charted = { tick: Tick, at: performance.now() };
  }

  /** @param {import("./runclock.js").RunStatus} run */
  async #showPicture(run) {
    this.#map.bounds = run.Bounds;
    const query = { ...this.#map.view(), ...this.#layers.choice() };
    if (run.Tick === this.#painted.tick && JSON.stringify(query) === this.#painted.query) return;
    const picture = await this.#get("picture", query);
    this.#map.show(this.#layers.paint(picture));
    this.#painted = { tick: picture.Tick, query: JSON.stringify(query) };
  }

  /**
   * @param {{x: number, z: number}} point
   * @param {number} within
   */
  async #pick(point, within) {
    const found = await this.#get("nearest", { ...point, within, ...this.#layers.choice() }).catch(() => ({}));
    await this.#select(found.UUID ?? "");
  }

  /** @param {string} uuid */
  async #select(uuid) {
    this.#selected = uuid;
    await this.#showEntity();
  }

  async #showEntity() {
    const uuid = this.#selected;
    const text = uuid && (await call("GET", ["entities", uuid]).catch(() => ""));
    if (uuid !== this.#selected) return;
    const components = members(members(text || "{}").get("Components") ?? "{}");
    const lines = [...components].map(([name, value]) => `${name}: ${layOut(value, DOCUMENT_WIDTH)}`);
    find("entity", HTMLElement).hidden = uuid === "";
    setText("entity-uuid", uuid);
    setText("document", text ? lines.join("\n") : "It is no longer in the world.");
    this.#map.mark(JSON.parse(components.get("Transform") ?? "{}").Position);
  }
}

new RunPage().start();
