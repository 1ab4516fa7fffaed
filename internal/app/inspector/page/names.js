import { call } from "./api.js";

const FRESH_MS = 5000;
const MAX_KEPT = 1000;

/**
 * The parts of an entity document that name it. Any of them may hold anything.
 * @typedef {object} Named
 * @property {Record<string, {Username?: unknown, Text?: unknown} | undefined>} [Components]
 * @property {{player_title?: unknown}} [Meta]
 */

/**
 * Returns an entity's name and title, or "" if it has neither.
 * @param {Named} entity
 */
export function nameIn({ Components, Meta }) {
  const player = Components?.PlayerRef ?? Components?.["world.LastWorld"];
  const parts = [player?.Username ?? Components?.Nameplate?.Text, Meta?.player_title];
  return parts.filter((part) => typeof part === "string" && part !== "").join(", ");
}

/** The names of the players on the map, which the stream of positions does not carry. */
export class Names {
  /** @type {Map<number, {name: string, asked: number}>} */
  #known = new Map();
  #changed;

  /** @param {() => void} changed */
  constructor(changed) {
    this.#changed = changed;
  }

  /**
   * Returns the last name heard for a network id, and asks again if that is old.
   * @param {number} id
   */
  of(id) {
    const entry = this.#known.get(id) ?? { name: "", asked: -Infinity };
    if (performance.now() - entry.asked < FRESH_MS) return entry.name;
    entry.asked = performance.now();
    if (this.#known.size >= MAX_KEPT) this.#known.clear();
    this.#known.set(id, entry);
    call("GET", ["entities", id]).then(
      (text) => {
        entry.name = nameIn(JSON.parse(text));
        this.#changed();
      },
      () => {}, // The player has left, or will be asked after again.
    );
    return entry.name;
  }
}
