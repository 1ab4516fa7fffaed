import { find, make, setText } from "./dom.js";
import { count, reason } from "./format.js";

/** @typedef {Node | string} Cell */
/** @typedef {{columns: string[], rows: Cell[][], more?: boolean}} Table With more, it is not all that there is. */

const MAX_LETTERS = 200;

/** A table that is read when asked, and says when that was. */
export class Listing {
  #note = make("p", { className: "note", role: "status" });
  #problem = make("p", { className: "problem", role: "alert" });
  #table = make("table");
  #nothing;
  #loads = 0;

  /**
   * @param {string} id
   * @param {string} nothing What to say if there are no rows.
   */
  constructor(id, nothing) {
    this.#nothing = nothing;
    find(id, HTMLElement).append(this.#problem, this.#note, make("div", { className: "scroller" }, this.#table));
  }

  /** @param {() => Promise<Table>} read Its result is dropped if there has been a later call meanwhile. */
  async load(read) {
    const turn = ++this.#loads;
    setText(this.#note, "Reading…");
    const result = await read().catch(reason);
    if (turn !== this.#loads) return;
    const failed = typeof result === "string";
    setText(this.#problem, failed ? result : "");
    fillTable(this.#table, failed ? { columns: [], rows: [] } : result);
    setText(this.#note, failed ? "" : `${this.#summary(result)}, as of ${new Date().toLocaleTimeString()}`);
  }

  /** @param {Table} table */
  #summary({ rows, more }) {
    if (rows.length === 0) return this.#nothing;
    return more ? `Only the first ${count(rows.length)}` : `${count(rows.length)} in all`;
  }
}

/**
 * @param {HTMLTableElement} element
 * @param {Table} table
 */
export function fillTable(element, { columns, rows }) {
  const head = make("tr", {}, ...columns.map((name) => make("th", { scope: "col" }, name)));
  const body = rows.map((cells) => make("tr", {}, ...cells.map(makeCell)));
  element.replaceChildren(make("thead", {}, head), make("tbody", {}, ...body));
  element.hidden = rows.length === 0;
}

/** @param {Cell} cell */
function makeCell(cell) {
  if (typeof cell !== "string") return make("td", {}, cell);
  return make("td", { title: cell }, cell.length > MAX_LETTERS ? `${cell.slice(0, MAX_LETTERS)}…` : cell);
}

/**
 * Makes a button that selects an entity, and is named by the start of its UUID if it has no name.
 * @param {string} uuid
 * @param {(target: import("./selection.js").Target) => void} visit
 */
export function linkTo(uuid, visit, name = "") {
  const label = name || uuid.slice(0, 8);
  return make("button", { type: "button", className: "link", title: uuid, onclick: () => visit({ uuid }) }, label);
}
