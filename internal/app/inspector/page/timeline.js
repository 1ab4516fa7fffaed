import { call, hasStatus, lookUp } from "./api.js";
import { find, make, setText } from "./dom.js";
import { moment, reason } from "./format.js";
import { layOut, members } from "./jsontext.js";
import { Poll } from "./poll.js";
import { Rewinder } from "./rewinder.js";

/** @typedef {{Now: string, Kept: {From: string, Through: string}[]}} History */

const REFRESH_MS = 3000;
const COLUMNS = 41;

/** Shows the selected entity as it was at any instant that the archive keeps. */
export class Timeline {
  #part = find("past", HTMLDetailsElement);
  #slider = find("instant", HTMLInputElement);
  #field = find("instant-text", HTMLInputElement);
  #poll = new Poll(REFRESH_MS, () => this.#refresh());
  #rewinder = new Rewinder();
  #selection;
  /** @type {History | undefined} */
  #history;
  /** The instant that is chosen, in RFC 3339. */
  #instant = "";
  #uuid = "";
  /** Set once that entity is on show as it was at that instant, or is known not to have been. */
  #shown = false;
  /** @type {{name: string, json: string, element: HTMLElement}[]} */
  #values = [];
  /** @type {Map<string, string>} */
  #present = new Map();

  /** @param {import("./selection.js").Selection} selection */
  constructor(selection) {
    this.#selection = selection;
    selection.onChange(() => selection.uuid !== this.#uuid && this.#outdate());
    this.#part.addEventListener("toggle", () => this.#outdate());
    this.#slider.addEventListener("input", () => {
      this.#choose(this.#nearestKept(this.#slider.valueAsNumber * 1000));
      this.#field.value = localTime(this.#instant);
    });
    this.#field.addEventListener("change", () => {
      const time = new Date(this.#field.value).getTime();
      if (Number.isNaN(time)) return;
      this.#slider.valueAsNumber = time / 1000;
      this.#choose(new Date(time).toISOString());
    });
  }

  /**
   * Marks the values that have changed since, and names those that are new.
   * @param {string} document The entity as it is now, or "{}".
   */
  compare(document) {
    this.#present = valuesOf(document);
    this.#mark();
  }

  #mark() {
    for (const { name, json, element } of this.#values) {
      element.classList.toggle("changed", this.#present.get(name) !== json);
    }
    const had = new Set(this.#values.map(({ name }) => name));
    const added = had.size > 0 ? [...this.#present.keys()].filter((name) => !had.has(name)) : [];
    setText("past-added", added.length > 0 ? `Added since: ${added.join(", ")}` : "");
  }

  /** @param {string} instant */
  #choose(instant) {
    this.#instant = instant;
    this.#outdate();
  }

  /** Takes away what is on show, which is not of this entity or this instant. */
  #outdate() {
    [this.#uuid, this.#shown] = [this.#selection.uuid, false];
    this.#showPast("{}", this.#instant ? "Reading…" : "Drag to an instant, or type one.");
    this.#rewinder.offer("");
    this.#poll.now();
  }

  /** @param {number} time */
  #nearestKept(time) {
    const { Kept = [], Now = "" } = this.#history ?? {};
    const spans = Kept.map(({ From, Through }, i) => [From, i === Kept.length - 1 ? Now : Through]);
    const within = spans.some(([from, through]) => Date.parse(from) < time && time < Date.parse(through));
    const distance = (/** @type {string} */ instant) => Math.abs(Date.parse(instant) - time);
    return within ? new Date(time).toISOString() : spans.flat().sort((a, b) => distance(a) - distance(b))[0];
  }

  async #refresh() {
    if (!this.#part.open || this.#selection.empty) return;
    try {
      this.#showHistory(JSON.parse(await call("GET", ["history"])));
      setText("past-problem", "");
    } catch (error) {
      find("timeline", HTMLElement).hidden = true;
      return setText("past-problem", reason(error));
    }
    const [uuid, instant] = [this.#uuid, this.#instant];
    if (!uuid || !instant || this.#shown) return;
    const reply = await lookUp(uuid, instant).catch((/** @type {Error} */ error) => error);
    if (uuid !== this.#uuid || instant !== this.#instant || !this.#part.open) return;
    const found = typeof reply === "string";
    this.#shown = found || hasStatus(reply, 404); // Any other failure is tried again.
    const { World, Components = {} } = found ? JSON.parse(reply) : { World: "" };
    const where = `${World ? `In ${World}` : "Offline"} at ${moment(instant)}. What has changed since is marked.`;
    this.#showPast(found ? reply : "{}", found ? where : reason(reply));
    this.#rewinder.offer(instant, found && (!World || "PlayerRef" in Components) ? uuid : "");
  }

  /** @param {History} history */
  #showHistory(history) {
    const first = history.Kept?.at(0)?.From;
    if (!first) throw new Error("the archive has kept nothing yet");
    this.#history = history;
    find("timeline", HTMLElement).hidden = false;
    this.#slider.min = String(Math.floor(Date.parse(first) / 1000));
    this.#slider.max = String(Math.floor(Date.parse(history.Now) / 1000));
    if (!this.#instant) this.#slider.value = this.#slider.max;
    setText("earliest", moment(first));
  }

  /**
   * @param {string} document
   * @param {string} note
   */
  #showPast(document, note) {
    this.#values = [...valuesOf(document)].map(([name, json]) => {
      const parts = [make("strong", {}, name), make("pre", {}, layOut(json, COLUMNS))];
      return { name, json, element: make("div", { className: "value" }, ...parts) };
    });
    find("past-values", HTMLElement).replaceChildren(...this.#values.map(({ element }) => element));
    this.#mark();
    setText("past-note", note);
    const { World: world, Components } = JSON.parse(document);
    const at = Components?.Transform?.Position;
    this.#selection.recall(world && at ? { world, x: at.X, z: at.Z } : undefined);
  }
}

/**
 * Returns the text of an entity's components and meta values, by name.
 * @param {string} document
 */
function valuesOf(document) {
  const parts = members(document);
  const values = members(parts.get("Components") ?? "");
  for (const [name, json] of members(parts.get("Meta") ?? "")) values.set(`meta ${name}`, json);
  return values;
}

/**
 * Writes an instant as a datetime-local field takes it.
 * @param {string} instant
 */
function localTime(instant) {
  const date = new Date(instant);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
}
