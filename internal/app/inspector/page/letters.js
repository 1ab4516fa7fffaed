import { call, list } from "./api.js";
import { button, find, labelled, make, onClick, setText } from "./dom.js";
import { count } from "./format.js";
import { members } from "./jsontext.js";
import { Listing, linkTo } from "./listing.js";
import { ask } from "./question.js";

/** @typedef {{Id: string, World: string, Message: string, From: string, To: string, Sent: number}} Letter */

const MAX_ROWS = 200;

/** The dead letters of every world, with the buttons that redirect and drop them. */
export class LettersPanel {
  #listing = new Listing("letters", "None");
  #selection;
  #visit;
  /** The number of letters when the list was last read, and whether it is being read. */
  #total = 0;
  #reading = false;

  /**
   * @param {import("./selection.js").Selection} selection
   * @param {(target: import("./selection.js").Target) => void} visit
   */
  constructor(selection, visit) {
    this.#selection = selection;
    this.#visit = visit;
    onClick("reload-letters", () => this.load());
  }

  /** @param {import("./api.js").Cluster} cluster */
  show({ Worlds }) {
    const total = Worlds.reduce((sum, world) => sum + (world.DeadLetters ?? 0), 0);
    setText("letter-count", total > 0 ? count(total) : "");
    if (this.#reading) return; // A server takes only a few listings at once, and letters may keep coming.
    if (total !== this.#total && !find("letters-panel", HTMLElement).hidden) this.load();
    this.#total = total;
  }

  async load() {
    this.#reading = true;
    await this.#listing.load(async () => {
      const lines = await list(["dead-letters"]);
      const rows = lines
        .slice(0, MAX_ROWS)
        .map((line) => this.#row(JSON.parse(line), members(line).get("Value") ?? ""));
      return { columns: ["Message", "From, to", ""], rows, more: lines.length > MAX_ROWS };
    });
    this.#reading = false;
  }

  /**
   * @param {Letter} letter
   * @param {string} value
   */
  #row(letter, value) {
    const stack = (/** @type {Node[]} */ ...parts) => make("div", { className: "stack" }, ...parts);
    const origin = make("span", { className: "note" }, `${letter.World}, tick ${count(letter.Sent)}`);
    const action = (/** @type {string} */ verb, /** @type {() => Promise<boolean>} */ act) =>
      button(verb, `${verb} ${letter.Message}`, async () => (await act()) && this.load());
    return [
      stack(make("strong", {}, letter.Message), make("code", { title: value }, value), origin),
      stack(linkTo(letter.From, this.#visit), linkTo(letter.To, this.#visit)),
      stack(
        action("Redirect", () => redirect(letter, value, this.#selection.uuid)),
        action("Drop", () => drop(letter, value)),
      ),
    ];
  }
}

/**
 * @param {Letter} letter
 * @param {string} value
 * @param {string} selected
 */
function redirect({ Id, World, Message }, value, selected) {
  const to = make("input", { id: "recipient", value: selected, required: true, spellcheck: false });
  return ask({
    title: `Redirect this ${Message}?`,
    body: [make("pre", {}, value), labelled("To the entity or player with this UUID", to)],
    verb: "Redirect",
    act: () => call("POST", ["worlds", World, "dead-letters", Id, "redirect"], JSON.stringify({ To: to.value.trim() })),
  });
}

/**
 * @param {Letter} letter
 * @param {string} value
 */
function drop({ Id, World, Message }, value) {
  return ask({
    title: `Drop this ${Message}?`,
    body: [make("pre", {}, value), "Whatever it carries is lost for good."],
    verb: "Drop",
    act: () => call("DELETE", ["worlds", World, "dead-letters", Id]),
  });
}
