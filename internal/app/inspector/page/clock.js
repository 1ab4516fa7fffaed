import { call } from "./api.js";
import { find, setText } from "./dom.js";
import { reason } from "./format.js";
import { announce } from "./notices.js";

/** The most ticks that the server takes in one step. */
const MAX_TICKS = 1000;

/** Pauses, steps and resumes a world. Presses that come faster than the server answers wait their turn. */
export class Clock {
  /** Whether the world is paused, or will be once the orders have been carried out. */
  #paused = false;
  #pause = find("pause", HTMLButtonElement);
  #step = find("step", HTMLButtonElement);
  #world = "";
  /**
   * The first is under way.
   * @type {{world: string, verb: string, ticks: number}[]}
   */
  #orders = [];
  /** A status that was asked for before this does not show the last order. */
  #settledAt = 0;
  #refresh;
  #beforeResume;

  /**
   * @param {() => void} refresh
   * @param {() => Promise<unknown>} [beforeResume]
   */
  constructor(refresh, beforeResume) {
    this.#refresh = refresh;
    this.#beforeResume = beforeResume;
    this.#pause.addEventListener("click", () => this.#toggle());
    this.#step.addEventListener("click", () => this.#stepOnce());
  }

  #toggle() {
    if (this.#world === "") return;
    this.#order(this.#paused ? "resume" : "pause");
    this.#showPaused(!this.#paused);
  }

  #stepOnce() {
    const last = this.#orders.slice(1).at(-1);
    if (last?.verb === "step" && last.world === this.#world && last.ticks < MAX_TICKS) last.ticks++;
    else this.#order("step");
  }

  /**
   * @param {{Name: string, Paused: boolean, Ended?: boolean}} world
   * @param {number} askedAt
   */
  show({ Name, Paused, Ended = false }, askedAt) {
    this.#pause.disabled = Ended;
    if (Name !== this.#world || (this.#orders.length === 0 && askedAt >= this.#settledAt)) this.#showPaused(Paused);
    this.#world = Name;
  }

  /** @param {boolean} paused */
  #showPaused(paused) {
    this.#paused = paused;
    setText(this.#pause, paused ? "Resume" : "Pause");
    this.#pause.classList.toggle("primary", paused && !this.#pause.disabled);
    this.#step.disabled = !paused || this.#pause.disabled;
  }

  /** @param {string} verb */
  async #order(verb) {
    if (this.#orders.push({ world: this.#world, verb, ticks: 1 }) > 1) return;
    for (; this.#orders.length > 0; this.#orders.shift()) {
      const { world, verb, ticks } = this.#orders[0];
      try {
        if (verb === "resume") await this.#beforeResume?.();
        await call("POST", ["worlds", world, verb], verb === "step" ? JSON.stringify({ Ticks: ticks }) : undefined);
      } catch (error) {
        announce(`Cannot ${verb} ${world}: ${reason(error)}.`, true);
        this.#orders.length = 1; // The rest counted on this one.
      }
      this.#settledAt = performance.now();
      this.#refresh();
    }
  }
}
