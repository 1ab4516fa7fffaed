import { overlap } from "./camera.js";
import { count, duration } from "./format.js";
import { loadColour, nodeColour } from "./palette.js";

/** @typedef {import("./camera.js").Camera} Camera */
/** @typedef {import("./territory.js").Region} Region */
/** @typedef {import("./territory.js").Territory} Territory */

/** How long a region glows after it changes node. */
const GLOW_MS = 1500;
const TROUBLE = "#ff8a8a";
/** The narrowest region, in pixels, that has room for a label. */
const LABELLED = 36;
const LINE = 16;
/** The map's buttons cover this much of its top. */
const CONTROLS_HEIGHT = 44;

/**
 * Draws each region as a tile. By load, the hottest colour is that of the world's slowest region.
 * @param {CanvasRenderingContext2D} pen
 * @param {Camera} camera
 * @param {Territory} territory
 * @param {{byLoad: boolean, filled: boolean, now: number}} options
 * @returns {boolean} Whether any is glowing.
 */
export function drawRegions(pen, camera, territory, { byLoad, filled, now }) {
  const regions = territory.regions();
  const slowest = territory.slowest();
  const view = camera.area();
  let glowing = false;
  for (const region of regions.filter((region) => overlap(region.Area, view))) {
    const trouble = troubleOf(territory, region);
    const glow = Math.max(1 - (now - region.movedAt) / GLOW_MS, 0);
    const level = region.TickSeconds / slowest;
    const colour = trouble ? TROUBLE : byLoad ? loadColour(level) : nodeColour(region.Node);
    const tint = byLoad && !trouble ? 0.24 + level * 0.16 : 0.14;
    const box = camera.box(region.Area);
    drawTile(pen, box, colour, (filled ? tint : 0) + glow * 0.4, trouble !== "");
    glowing ||= glow > 0;
  }
  pen.globalAlpha = 1;
  return glowing;
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {number[]} box
 * @param {string} colour
 * @param {number} tint
 * @param {boolean} dashed
 */
function drawTile(pen, [left, top, width, height], colour, tint, dashed) {
  const gap = Math.min(1.5, width / 40);
  pen.beginPath();
  pen.roundRect(left + gap, top + gap, Math.max(width - 2 * gap, 1), Math.max(height - 2 * gap, 1), gap * 3);
  pen.fillStyle = pen.strokeStyle = colour;
  pen.globalAlpha = tint;
  if (tint > 0) pen.fill();
  pen.globalAlpha = dashed || tint === 0 ? 0.95 : 0.55;
  pen.lineWidth = 1;
  pen.setLineDash(dashed ? [6, 5] : []);
  pen.stroke();
  pen.setLineDash([]);
}

/**
 * Names each region's node, and gives its entities or its load, in the corner of the part of it that is in sight.
 * @param {CanvasRenderingContext2D} pen
 * @param {Camera} camera
 * @param {Territory} territory
 * @param {boolean} byLoad
 */
export function drawLabels(pen, camera, territory, byLoad) {
  // A dark rim keeps a label legible over a flock, and hides less of it than a box would.
  Object.assign(pen, { textAlign: "left", strokeStyle: "#080b12", lineWidth: 3, lineJoin: "round" });
  for (const region of territory.regions()) {
    const [x, y, side] = camera.box(region.Area);
    const [left, top] = [Math.max(x, 0) + 4, Math.max(y, CONTROLS_HEIGHT) + 4];
    const [width, height] = [Math.min(x + side, camera.width) - left - 4, Math.min(y + side, camera.height) - top];
    if (width < LABELLED || height < LINE) continue;
    const trouble = troubleOf(territory, region);
    const figure = byLoad ? duration(region.TickSeconds) : count(region.Entities);
    const joined = trouble || `${region.Node} · ${figure}`;
    const lines = trouble || pen.measureText(joined).width + 8 <= width ? [joined] : [region.Node, figure];
    for (const [i, line] of lines.slice(0, Math.floor(height / LINE)).entries()) {
      const text = shorten(pen, line, width - 8);
      pen.strokeText(text, left + 4, top + i * LINE + 12);
      pen.fillStyle = trouble ? TROUBLE : nodeColour(region.Node);
      pen.fillText(text, left + 4, top + i * LINE + 12);
    }
  }
}

/**
 * @param {Territory} territory
 * @param {Region} region
 */
function troubleOf(territory, region) {
  return region.Error ?? (territory.orphaned(region) ? "recovering" : "");
}

/**
 * Cuts the middle out of a text that is too wide, since the names of nodes differ at their ends.
 * @param {CanvasRenderingContext2D} pen
 * @param {string} text
 * @param {number} width
 */
function shorten(pen, text, width) {
  const fitting = Math.floor((text.length * width) / pen.measureText(text).width);
  if (fitting >= text.length) return text;
  const half = Math.max(Math.floor((fitting - 1) / 2), 1);
  return `${text.slice(0, half)}…${text.slice(-half)}`;
}
