import { find } from "./dom.js";
import { ZOOM_STEP } from "./map.js";

const PAN_PIXELS = 80;

/**
 * Gives the map its keys. They work only while it has the focus, so they never take a key from a field.
 * @param {import("./map.js").WorldMap} map
 * @param {import("./selection.js").Selection} selection
 */
export function bindShortcuts(map, selection) {
  const press = (/** @type {string} */ id) => () => find(id, HTMLButtonElement).click();
  const keys = new Map([
    ["arrowleft", () => map.pan(-PAN_PIXELS, 0)],
    ["arrowright", () => map.pan(PAN_PIXELS, 0)],
    ["arrowup", () => map.pan(0, -PAN_PIXELS)],
    ["arrowdown", () => map.pan(0, PAN_PIXELS)],
    ["+", () => map.zoom(ZOOM_STEP)],
    ["=", () => map.zoom(ZOOM_STEP)],
    ["-", () => map.zoom(1 / ZOOM_STEP)],
    ["0", () => map.fit()],
    ["n", () => map.selectNext()],
    ["f", press("follow")],
    ["escape", () => selection.select(0)],
    [" ", press("pause")],
    [".", press("step")],
  ]);
  map.canvas.addEventListener("keydown", (event) => {
    const act = keys.get(event.key.toLowerCase());
    if (!act || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    act();
  });
}
