import { call } from "./api.js";
import { Clock } from "./clock.js";
import { find, make, Rows, setText } from "./dom.js";
import { count, reason } from "./format.js";
import { announce } from "./notices.js";

/**
 * @typedef {object} RunStatus
 * @property {string} Name
 * @property {number} Tick
 * @property {number} Last
 * @property {number} Entities
 * @property {number} Pace
 * @property {boolean} Paused
 * @property {boolean} Ended
 * @property {import("./sdk.js").Rectangle} [Bounds]
 */

const PACES = [1, 3, 10, 30, 100, 1000];
/** A run that was paused with no pace is resumed at this one. At full speed, a small one would be over at once. */
const FIRST_PACE = 10;

/** A run's buttons, its totals, and the state of the connection. */
export class RunClock {
  lost = false;
  #clock;
  #pace = find("pace", HTMLSelectElement);
  #paces = new Rows(this.#pace, (value) => ({
    element: make("option", { value }, value === "0" ? "Full speed" : `${value} ticks/s`),
  }));
  /** @type {RunStatus | undefined} */
  #run;

  /** @param {() => void} changed */
  constructor(changed) {
    const sendPace = () =>
      call("PUT", ["worlds", this.#run?.Name ?? "", "pace"], JSON.stringify({ Pace: Number(this.#pace.value) }));
    this.#clock = new Clock(changed, sendPace);
    this.#pace.addEventListener("change", () =>
      sendPace().then(changed, (error) => announce(`Cannot set the pace: ${reason(error)}.`, true)),
    );
  }

  /**
   * @param {RunStatus} run
   * @param {number} askedAt
   */
  show(run, askedAt) {
    if (run.Pace !== this.#run?.Pace) {
      const pace = !this.#run && run.Paused ? run.Pace || FIRST_PACE : run.Pace;
      const limits = [...new Set([...PACES, pace || FIRST_PACE])].sort((a, b) => a - b);
      this.#paces.arrange([...limits, 0].map(String));
      this.#pace.value = String(pace);
    }
    [this.#run, this.lost] = [run, false];
    document.title = `${run.Name} · worldmesh`;
    setText("world", run.Name);
    setText("tick", count(run.Tick));
    setText("last", count(run.Last));
    setText("entities", count(run.Entities));
    this.#clock.show(run, askedAt);
    this.#pace.disabled = run.Ended;
    this.#showState(
      run.Paused || run.Ended ? "paused" : "live",
      run.Ended ? "Ended" : run.Paused ? "Paused" : "Running",
    );
  }

  /** @param {string} trouble Why the page is out of date. */
  showTrouble(trouble) {
    this.lost = true;
    if (!this.#run?.Ended) this.#showState("lost", "Out of date", `The page is out of date: ${trouble}.`);
  }

  /**
   * @param {string} state
   * @param {string} label
   */
  #showState(state, label, alert = "") {
    find("connection", HTMLElement).dataset.state = state;
    setText("connection", label);
    setText("lost", alert);
    find("lost", HTMLElement).hidden = !alert;
  }
}
