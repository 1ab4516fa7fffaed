import { overlap } from "./camera.js";
import { blockColour, CHUNK_WIDTH } from "./sdk.js";

/** @typedef {import("./sdk.js").Cell} Cell */
/** @typedef {import("./sdk.js").Chunk} Chunk */

const COLUMNS = CHUNK_WIDTH * CHUNK_WIDTH;
/** Chunks painted in one frame. The rest wait for the next, so that a new view of a built-up world does not stall. */
const PAINTED_AT_ONCE = 48;

/** @type {WeakMap<Chunk, {version: number, image: OffscreenCanvas}>} */
const paintings = new WeakMap();

/**
 * Draws the highest block of each column.
 * @param {CanvasRenderingContext2D} pen
 * @param {import("./camera.js").Camera} camera
 * @param {import("./sdk.js").Blocks} blocks
 * @returns {boolean} Whether any chunk is left to paint.
 */
export function drawBlocks(pen, camera, blocks) {
  const view = camera.area();
  let stale = 0;
  pen.imageSmoothingEnabled = camera.scale < 1;
  for (const chunk of blocks.chunks()) {
    const [MinX, MinZ] = [chunk.x * CHUNK_WIDTH, chunk.z * CHUNK_WIDTH];
    const area = { MinX, MinZ, MaxX: MinX + CHUNK_WIDTH, MaxZ: MinZ + CHUNK_WIDTH };
    if (!overlap(area, view)) continue;
    if (paintings.get(chunk)?.version !== chunk.version && ++stale <= PAINTED_AT_ONCE) paint(chunk);
    const painting = paintings.get(chunk);
    if (painting) pen.drawImage(painting.image, ...camera.box(area));
  }
  return stale > PAINTED_AT_ONCE;
}

/**
 * Returns the name of the highest block at a point, or "".
 * @param {import("./sdk.js").Blocks} blocks
 * @param {{x: number, z: number}} point
 */
export function blockNameAt(blocks, { x, z }) {
  const [chunkX, chunkZ] = [Math.floor(x / CHUNK_WIDTH), Math.floor(z / CHUNK_WIDTH)];
  const chunk = [...blocks.chunks()].find((chunk) => chunk.x === chunkX && chunk.z === chunkZ);
  const cell = chunk && surface(chunk)[(Math.floor(x) & 31) + CHUNK_WIDTH * (Math.floor(z) & 31)];
  return cell ? cell.fluid || cell.name : "";
}

/** @param {Chunk} chunk */
function surface(chunk) {
  /** @type {(Cell | undefined)[]} */
  const highest = new Array(COLUMNS);
  for (const [, runs] of [...chunk.sections].sort(([a], [b]) => a - b)) {
    for (const { start, end, cell } of runs) {
      for (let i = Math.max(start, end - COLUMNS); i < end; i++) highest[i % COLUMNS] = cell;
    }
  }
  return highest;
}

/** @param {Chunk} chunk */
function paint(chunk) {
  const image = paintings.get(chunk)?.image ?? new OffscreenCanvas(CHUNK_WIDTH, CHUNK_WIDTH);
  paintings.set(chunk, { version: chunk.version, image });
  const pen = image.getContext("2d");
  if (!pen) return;
  pen.clearRect(0, 0, CHUNK_WIDTH, CHUNK_WIDTH);
  surface(chunk).forEach((cell, i) => {
    if (!cell) return;
    pen.fillStyle = colourOf(cell);
    pen.fillRect(i % CHUNK_WIDTH, Math.floor(i / CHUNK_WIDTH), 1, 1);
  });
}

/** @param {Cell} cell */
function colourOf({ name, fluid }) {
  if (name === "Life") return "#6ef3a5";
  return `rgb(${blockColour(fluid || name).join(" ")})`;
}
