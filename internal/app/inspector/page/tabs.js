import { find } from "./dom.js";

/**
 * Each side of the map shows one of its panels. A narrow window has room for one side only, which is the one in front.
 */
export class Tabs {
  #buttons = [...find("tabs", HTMLElement).querySelectorAll("button")];
  #opened;

  /** @param {(panel: string) => void} opened */
  constructor(opened) {
    this.#opened = opened;
    for (const button of this.#buttons) button.addEventListener("click", () => this.open(button.value));
  }

  /** @param {string} name */
  open(name) {
    const chosen = this.#buttons.find((button) => button.value === name);
    if (!chosen) return;
    const side = panelOf(chosen).parentElement;
    for (const button of this.#buttons) {
      const panel = panelOf(button);
      if (panel.parentElement === side) panel.hidden = button !== chosen;
      button.ariaExpanded = String(!panel.hidden);
      button.classList.toggle("front", button === chosen);
      panel.parentElement?.classList.toggle("front", panel.parentElement === side);
    }
    this.#opened(name);
  }

  /** Returns the panels that are open, the one in front last. */
  list() {
    const rank = (/** @type {HTMLElement} */ button) => Number(button.classList.contains("front"));
    const open = this.#buttons.filter((button) => !panelOf(button).hidden);
    return open.sort((a, b) => rank(a) - rank(b)).map((button) => button.value);
  }
}

/** @param {HTMLButtonElement} button */
function panelOf(button) {
  return find(`${button.value}-panel`, HTMLElement);
}
