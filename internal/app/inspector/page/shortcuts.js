import { find } from "./dom.js";
import { ZOOM_STEP } from "./map.js";

const PAN_PIXELS = 80;

/**
 * Reports whether a key is the page's, and not that of a field, a dialog, a button or the browser.
 * @param {KeyboardEvent} event
 */
export function isShortcut({ target, key, defaultPrevented, ctrlKey, metaKey, altKey }) {
  if (defaultPrevented || ctrlKey || metaKey || altKey || !(target instanceof Element)) return false;
  if (target.matches("input, textarea, select") || document.querySelector("dialog[open]")) return false;
  return !(target.matches("button, summary") && (key === " " || key === "Enter"));
}

/**
 * Binds keys, by their names in lower case. Those with a signal come before the others, until it aborts.
 * @param {Record<string, (event: KeyboardEvent) => unknown>} keys
 * @param {AbortSignal} [signal]
 */
export function bindKeys(keys, signal) {
  const press = (/** @type {KeyboardEvent} */ event) => {
    if (!isShortcut(event) || !Object.hasOwn(keys, event.key.toLowerCase())) return;
    event.preventDefault();
    keys[event.key.toLowerCase()](event);
  };
  document.addEventListener("keydown", press, { signal, capture: signal !== undefined });
}

/**
 * @param {import("./map.js").WorldMap} map
 * @param {import("./selection.js").Selection} selection
 * @param {import("./clock.js").Clock} clock
 */
export function bindShortcuts(map, selection, clock) {
  bindKeys({
    arrowleft: () => map.pan(-PAN_PIXELS, 0),
    arrowright: () => map.pan(PAN_PIXELS, 0),
    arrowup: () => map.pan(0, -PAN_PIXELS),
    arrowdown: () => map.pan(0, PAN_PIXELS),
    "+": () => map.zoom(ZOOM_STEP),
    "=": () => map.zoom(ZOOM_STEP),
    "-": () => map.zoom(1 / ZOOM_STEP),
    0: () => map.fit(),
    n: () => map.selectNext(),
    f: () => find("follow", HTMLElement).click(),
    escape: () => selection.select({}),
    " ": ({ repeat }) => repeat || clock.toggle(),
    ".": () => clock.step(),
  });
  keepFocusOn(map.canvas);
}

/**
 * A button that is clicked would keep the focus, and the next Space would press it again. So only Tab gives it that.
 * @param {HTMLElement} map
 */
function keepFocusOn(map) {
  let pointing = false;
  const within = (/** @type {Event} */ { target }, /** @type {string} */ selector) =>
    target instanceof Element && target.closest(selector) !== null && !target.closest("dialog");
  document.addEventListener("mousedown", (event) => {
    pointing = true;
    if (!within(event, "button, summary")) return;
    event.preventDefault();
    map.focus();
  });
  document.addEventListener("change", (event) => pointing && within(event, "select, [type=checkbox]") && map.focus());
  document.addEventListener("keydown", (event) => {
    pointing = false;
    if (event.key === "Escape" && !event.defaultPrevented && within(event, "input, textarea, select")) map.focus();
  });
}
