const NODE_COLOURS = ["#4c9aff", "#2dd4a7", "#c084fc", "#fb923c", "#f472b6", "#a3e635", "#22d3ee", "#facc15"];

/** @type {Map<string, number>} */
const nodeSlots = new Map();

/**
 * Gives each new node the first colour that no other has. A node keeps its colour for as long as it is listed.
 * @param {string[]} names
 */
export function colourNodes(names) {
  const listed = new Set(names);
  const taken = new Set(names.map((name) => nodeSlots.get(name)));
  for (const name of nodeSlots.keys()) if (!listed.has(name)) nodeSlots.delete(name);
  let slot = 0;
  for (const name of names.filter((name) => !nodeSlots.has(name))) {
    while (taken.has(slot)) slot++;
    nodeSlots.set(name, slot++);
  }
}

/** @param {string} name */
export function nodeColour(name) {
  const slot = nodeSlots.get(name);
  if (slot === undefined) return "#93a0b6";
  return NODE_COLOURS[slot] ?? `hsl(${(slot * 137.5) % 360} 75% 66%)`;
}

/**
 * Returns a hue that depends on the name alone.
 * @param {string} name
 */
export function hueOf(name) {
  let hue = 0;
  for (let i = 0; i < name.length; i++) hue = (hue * 31 + name.charCodeAt(i)) % 360;
  return hue;
}

const HEAT = [
  [38, 54, 140],
  [124, 58, 190],
  [226, 70, 130],
  [251, 146, 60],
  [254, 240, 160],
];

/** @param {number} level A region's time for a tick, as a share of the slowest's. */
export function loadColour(level) {
  return `rgb(${heat(level * 0.75).join(" ")})`;
}

/**
 * Returns red, green and blue for a level from 0 to 1. Lightness rises with it, so it needs no colour vision.
 * @param {number} level
 */
export function heat(level) {
  const at = Math.min(Math.max(level, 0), 1) * (HEAT.length - 1);
  const low = Math.min(Math.floor(at), HEAT.length - 2);
  return HEAT[low].map((channel, i) => Math.round(channel + (HEAT[low + 1][i] - channel) * (at - low)));
}
