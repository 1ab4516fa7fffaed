import { call } from "./api.js";
import { find, make } from "./dom.js";
import { count, moment } from "./format.js";
import { announce, attempt } from "./notices.js";
import { ask } from "./question.js";
import { randomSecret } from "./sdk.js";

/** @typedef {{instant: string, player: string}} Rewind With no player's UUID, it is of the whole cluster. */

/**
 * @typedef {object} Preview
 * @property {{Worlds?: {Name: string, Tick: number, Entities: number}[], Players: number}} [Then]
 * @property {string[]} [Changes]
 * @property {string} [Warning]
 */

/** The buttons that take the cluster, or one player, back to an instant, and the one that undoes that. */
export class Rewinder {
  #cluster = find("rewind", HTMLButtonElement);
  #player = find("put-back", HTMLButtonElement);
  #undo = find("undo-rewind", HTMLButtonElement);
  #offered = { instant: "", player: "" };
  #undoing = { instant: "", player: "" };

  constructor() {
    /** @type {(button: HTMLButtonElement, choose: () => Rewind) => void} */
    const bind = (button, choose) =>
      button.addEventListener("click", () => attempt(button, "rewind", () => this.#rewind(choose())));
    bind(this.#cluster, () => ({ ...this.#offered, player: "" }));
    bind(this.#player, () => this.#offered);
    bind(this.#undo, () => this.#undoing);
  }

  /** @param {string} instant With "", nothing is offered. */
  offer(instant, player = "") {
    this.#offered = { instant, player };
    this.#cluster.disabled = instant === "";
    this.#player.hidden = player === "";
  }

  /** @param {Rewind} rewind */
  async #rewind({ instant, player }) {
    const path = player ? ["players", player, "rewind"] : ["rewind"];
    const preview = JSON.parse(await call("POST", path, JSON.stringify({ To: instant, Preview: true })));
    // If a second try after a lost reply rewound again, its undo would lead to the first's result and not to the present.
    const key = randomSecret();
    await ask({
      title: `Take ${player ? "this player" : "the whole cluster"} back to ${moment(instant)}?`,
      body: player ? [make("pre", {}, player), ...describePlayer(preview)] : describeCluster(preview),
      verb: "Rewind",
      act: async () => {
        const { Undo } = JSON.parse(await call("POST", path, JSON.stringify({ To: instant }), {}, { key }));
        this.#undoing = { instant: Undo, player };
        Object.assign(this.#undo, { hidden: false, title: `A rewind to ${Undo}` });
        announce(`Done. A rewind to ${Undo} undoes it.`);
      },
    });
  }
}

/** @param {Preview} preview */
function describePlayer({ Changes, Warning = "" }) {
  return [Changes?.length ? `This changes ${Changes.join(", ")}.` : "Nothing of theirs has changed since.", Warning];
}

/** @param {Preview} preview */
function describeCluster({ Then }) {
  const worlds = Then?.Worlds?.map((w) => `${w.Name}: tick ${count(w.Tick)}, ${count(w.Entities)} entities`) ?? [];
  return [
    "Every world and every player loses what has happened since, and all who are playing are disconnected.",
    make("pre", {}, [...worlds, `offline players: ${count(Then?.Players ?? 0)}`].join("\n")),
  ];
}
