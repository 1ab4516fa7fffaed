import { find } from "./dom.js";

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
 * Binds the keys that the page of a cluster and that of a run both have.
 * @param {(right: number, down: number) => void} pan
 */
export function bindShortcuts(pan) {
  const press = (/** @type {string} */ id) => () => find(id, HTMLButtonElement).click();
  bindKeys({
    arrowleft: () => pan(-PAN_PIXELS, 0),
    arrowright: () => pan(PAN_PIXELS, 0),
    arrowup: () => pan(0, -PAN_PIXELS),
    arrowdown: () => pan(0, PAN_PIXELS),
    "+": press("zoom-in"),
    "=": press("zoom-in"),
    "-": press("zoom-out"),
    0: press("fit"),
    escape: press("deselect"),
    " ": ({ repeat }) => repeat || press("pause")(),
    ".": press("step"),
  });
  keepFocusOn(find("map", HTMLElement));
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
