import { find, make, Rows, setText } from "./dom.js";
import { count } from "./format.js";

const MAX_ROWS = 12;

const rows = new Rows(find("legend", HTMLElement), (label) => {
  const figure = make("span", { className: "count" });
  const name = make("span", { className: "label", title: label }, label);
  return { element: make("li", {}, make("i", { className: "swatch" }), name, figure), figure };
});

/**
 * Lists the commonest kinds of entity on the map, with their colours and numbers.
 * @param {import("./scene.js").Scene} scene
 */
export function showLegend(scene) {
  /** @type {Map<string, {label: string, colour: string, total: number}>} */
  const kinds = new Map();
  for (const { look } of scene.tracks.byId.values()) {
    const kind = kinds.get(look.label) ?? { ...look, total: 0 };
    kind.total++;
    kinds.set(look.label, kind);
  }
  const shown = scene.density
    ? [{ label: "Density; zoom in for more", colour: "#e24682", total: scene.density.total }]
    : [...kinds.values()].sort((a, b) => b.total - a.total).slice(0, MAX_ROWS);
  shown.sort((a, b) => a.label.localeCompare(b.label));
  rows.arrange(shown.map((kind) => kind.label)).forEach(({ element, figure }, i) => {
    element.style.setProperty("--colour", shown[i].colour);
    setText(figure, count(shown[i].total));
  });
}
