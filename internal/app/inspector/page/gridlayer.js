import { CHUNK_WIDTH } from "./sdk.js";

/** @typedef {import("./camera.js").Camera} Camera */

/**
 * Draws the borders of chunks and of blocks, each once there is room for them.
 * @param {CanvasRenderingContext2D} pen
 * @param {Camera} camera
 */
export function drawGrid(pen, camera) {
  const view = camera.area();
  pen.fillStyle = "#ffffff09";
  for (const step of [CHUNK_WIDTH, 1].filter((step) => step * camera.scale >= 14)) {
    for (let x = Math.ceil(view.MinX / step) * step; x < view.MaxX; x += step) {
      pen.fillRect(Math.round(camera.left(x)), 0, 1, camera.height);
    }
    for (let z = Math.ceil(view.MinZ / step) * step; z < view.MaxZ; z += step) {
      pen.fillRect(0, Math.round(camera.top(z)), camera.width, 1);
    }
  }
}

/**
 * Draws a bar of a round number of blocks, in the lower right corner.
 * @param {CanvasRenderingContext2D} pen
 * @param {Camera} camera
 */
export function drawScale(pen, camera) {
  const blocks = 2 ** Math.floor(Math.log2(110 / camera.scale));
  const [right, bottom, width] = [camera.width - 14, camera.height - 13, Math.round(blocks * camera.scale)];
  pen.fillStyle = "#93a0b6";
  pen.fillRect(right - width, bottom, width, 1);
  pen.fillRect(right - width, bottom - 4, 1, 4);
  pen.fillRect(right - 1, bottom - 4, 1, 4);
  pen.textAlign = "right";
  pen.fillText(blocks === 1 ? "1 block" : `${blocks} blocks`, right - 4, bottom - 7);
}
