import { find, make, Rows, setText } from "./dom.js";
import { count, duration } from "./format.js";
import { loadColour, nodeColour } from "./palette.js";

const MAX_ROWS = 12;
const MAX_NODES = 8;

const rows = new Rows(find("legend", HTMLElement), makeRow);
const key = new Rows(find("key", HTMLElement), makeRow);

/** @param {string} label */
function makeRow(label) {
  const figure = make("span", { className: "count" });
  const name = make("span", { className: "label", title: label }, label);
  return { element: make("li", {}, make("i", { className: "swatch" }), name, figure), figure };
}

/**
 * Lists the commonest kinds of entity in an area, with their colours and numbers.
 * @param {import("./scene.js").Scene} scene
 * @param {import("./sdk.js").Rectangle} area
 */
export function showLegend(scene, area) {
  /** @type {Map<string, {label: string, colour: string, total: number}>} */
  const kinds = new Map();
  for (const { look, x, z } of scene.tracks.byId.values()) {
    if (x < area.MinX || x > area.MaxX || z < area.MinZ || z > area.MaxZ) continue;
    const kind = kinds.get(look.label) ?? { ...look, total: 0 };
    kind.total++;
    kinds.set(look.label, kind);
  }
  const shown = scene.density
    ? [{ label: "Entities, as density", colour: "#e24682", total: scene.density.within(area) }]
    : [...kinds.values()].sort((a, b) => b.total - a.total).slice(0, MAX_ROWS);
  shown.sort((a, b) => a.label.localeCompare(b.label));
  rows.arrange(shown.map((kind) => kind.label)).forEach(({ element, figure }, i) => {
    element.style.setProperty("--colour", shown[i].colour);
    setText(figure, count(shown[i].total));
  });
}

/**
 * Says what the colours of the regions stand for.
 * @param {import("./territory.js").Territory} territory
 * @param {boolean} byLoad
 */
export function showKey(territory, byLoad) {
  const nodes = [...new Set(territory.regions().map((region) => region.Node))].sort().slice(0, MAX_NODES);
  const slowest = territory.slowest();
  const entries = byLoad
    ? [
        ["idle", loadColour(0)],
        ["half", loadColour(0.5)],
        [`${duration(slowest)} a tick`, loadColour(1)],
      ]
    : nodes.map((node) => [node, nodeColour(node)]);
  key.arrange(entries.map(([label]) => label)).forEach(({ element }, i) => {
    element.style.setProperty("--colour", entries[i][1]);
  });
}
