import { overlap } from "./camera.js";
import { count, duration } from "./format.js";
import { heat, nodeColour } from "./palette.js";

/** @typedef {import("./camera.js").Camera} Camera */
/** @typedef {import("./territory.js").Region} Region */
/** @typedef {import("./territory.js").Territory} Territory */

/** How long a region glows after it changes node. */
const GLOW_MS = 1500;
const TROUBLE = "#ff8a8a";
/** The narrowest region, in pixels, that has room for a label. */
const LABELLED = 110;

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
  const slowest = regions.reduce((most, region) => Math.max(most, region.TickSeconds), 1e-6);
  const view = camera.area();
  let glowing = false;
  for (const region of regions.filter((region) => overlap(region.Area, view))) {
    const trouble = region.Error ?? (territory.orphaned(region) ? "recovering" : "");
    const glow = Math.max(1 - (now - region.movedAt) / GLOW_MS, 0);
    const level = region.TickSeconds / slowest;
    const colour = trouble ? TROUBLE : byLoad ? `rgb(${heat(level * 0.75).join(" ")})` : nodeColour(region.Node);
    const tint = byLoad && !trouble ? 0.24 + level * 0.16 : 0.14;
    const box = camera.box(region.Area);
    drawTile(pen, box, colour, (filled ? tint : 0) + glow * 0.4, trouble !== "");
    if (box[2] >= LABELLED) {
      const figure = byLoad ? duration(region.TickSeconds) : count(region.Entities);
      drawLabel(pen, box, byLoad && !trouble ? "#e4e9f2" : colour, trouble || region.Node, trouble ? "" : figure);
    }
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
 * @param {CanvasRenderingContext2D} pen
 * @param {number[]} box
 * @param {string} colour
 * @param {string} name
 * @param {string} figure
 */
function drawLabel(pen, [left, top, width], colour, name, figure) {
  const letters = Math.floor((width - 20) / 6.5) - figure.length;
  pen.fillStyle = colour;
  pen.globalAlpha = 0.95;
  pen.textAlign = "left";
  pen.fillText(name.length > letters ? `${name.slice(0, letters - 1)}…` : name, left + 10, top + 19);
  pen.globalAlpha = 0.7;
  pen.textAlign = "right";
  pen.fillText(figure, left + width - 10, top + 19);
}
