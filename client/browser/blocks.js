import { Tag } from "./protocol.js";
import { Reader } from "./reader.js";
import { length, moved, wrap } from "./space.js";

export const CHUNK_WIDTH = 32;
const MAX_RAY = 1024;
const AXES = /** @type {const} */ (["x", "y", "z"]);

/** @typedef {import("./space.js").Vector} Vector */

/**
 * @typedef {object} Cell
 * @property {string} name
 * @property {string} fluid
 * @property {number} rotation
 * @property {number} filler
 * @property {number} support
 * @property {number} fluidLevel
 */

/** @typedef {{start: number, end: number, cell: Cell}} Run Equal cells, at indexes of x + 32 z + 1024 y. */

/**
 * @typedef {object} Chunk
 * @property {number} x In chunks.
 * @property {number} z
 * @property {Map<number, Run[]>} sections By level, which is Y / 32. Empty cells have no run.
 * @property {number} version Rises with each change, so that a drawing of the chunk can be kept until then.
 */

/**
 * @typedef {object} Hit
 * @property {Vector} block
 * @property {Vector} normal Points out of the face that was hit, so a new block goes at block + normal.
 * @property {number} distance
 * @property {Cell} cell
 */

/** The blocks that a connection has been shown. */
export class Blocks {
  /** @type {Map<string, Chunk>} */
  #chunks = new Map();
  /** @type {import("./protocol.js").Rectangle | undefined} */
  #torus;

  /** The chunk that the records of a frame are speaking of. */
  cursor = { x: 0, z: 0 };

  chunks() {
    return this.#chunks.values();
  }

  /**
   * @param {number} x In chunks.
   * @param {number} z
   */
  chunk(x, z) {
    return this.#chunks.get(`${x},${z}`);
  }

  /**
   * Returns the cell that holds a point, unless it is empty or out of view.
   * @param {number} x
   * @param {number} y
   * @param {number} z
   * @returns {Cell | undefined}
   */
  at(x, y, z) {
    [x, y, z] = [Math.floor(x), Math.floor(y), Math.floor(z)];
    const torus = this.#torus;
    if (torus) [x, z] = [wrap(x, torus.MinX, torus.MaxX), wrap(z, torus.MinZ, torus.MaxZ)];
    const runs = this.chunk(x >> 5, z >> 5)?.sections.get(y >> 5) ?? [];
    const index = (x & 31) + 32 * (z & 31) + 1024 * (y & 31);
    for (let low = 0, high = runs.length; low < high; ) {
      const middle = (low + high) >> 1;
      if (index < runs[middle].start) high = middle;
      else if (index >= runs[middle].end) low = middle + 1;
      else return runs[middle].cell;
    }
    return undefined;
  }

  /**
   * Returns the first block on a line, such as the one that a player looks at.
   * @param {Vector} from
   * @param {Vector} direction Of any length but 0.
   * @param {number} reach In blocks, up to 1,024.
   * @param {(cell: Cell) => boolean} stops By default any block does, and no fluid.
   * @returns {Hit | undefined}
   */
  cast(from, direction, reach, stops = (cell) => cell.name !== "") {
    const way = moved({ x: 0, y: 0, z: 0 }, direction, 1 / length(direction));
    if (!(reach <= MAX_RAY && length(from) < 2 ** 31 && length(way) > 0)) {
      throw new RangeError(`a ray needs a place in the world, a direction, and a reach of at most ${MAX_RAY}`);
    }
    const block = { x: Math.floor(from.x), y: Math.floor(from.y), z: Math.floor(from.z) };
    const leaves = (/** @type {keyof Vector} */ axis) =>
      way[axis] === 0 ? Number.POSITIVE_INFINITY : (block[axis] + (way[axis] > 0 ? 1 : 0) - from[axis]) / way[axis];
    for (let distance = 0, normal = { x: 0, y: 0, z: 0 }; distance <= reach; ) {
      const cell = this.at(block.x, block.y, block.z);
      if (cell && stops(cell)) return { block, normal, distance, cell };
      const axis = AXES.reduce((first, other) => (leaves(other) < leaves(first) ? other : first));
      distance = leaves(axis);
      block[axis] += Math.sign(way[axis]);
      normal = { x: 0, y: 0, z: 0, [axis]: -Math.sign(way[axis]) };
    }
    return undefined;
  }

  /** @param {import("./space.js").Shape} world The one whose blocks come next. */
  reset({ Wrap, Bounds } = {}) {
    this.#chunks.clear();
    this.#torus = Wrap ? Bounds : undefined;
  }

  /**
   * Applies a record about chunks. In version 1 a record has no length to skip it by, so any other tag is an error.
   * @param {number} tag
   * @param {Reader} frame
   */
  apply(tag, frame) {
    const key = `${this.cursor.x},${this.cursor.z}`;
    if (tag === Tag.chunk) {
      this.cursor = { x: frame.int(), z: frame.int() };
    } else if (tag === Tag.clear) {
      this.#chunks.delete(key);
    } else if (tag === Tag.section) {
      const chunk = this.#chunks.get(key) ?? { ...this.cursor, sections: new Map(), version: 0 };
      chunk.sections.set(frame.int(), readRuns(new Reader(frame.bytes())));
      chunk.version++;
      this.#chunks.set(key, chunk);
    } else {
      throw new RangeError(`there is no record with tag ${tag}`);
    }
  }
}

/** @param {Reader} section */
function readRuns(section) {
  /** @type {Run[]} */
  const runs = [];
  /** @type {Cell[]} */
  const palette = [];
  for (let start = 0; !section.done; ) {
    const end = start + section.uint();
    const number = section.uint();
    if (number > palette.length) palette.push(readCell(section));
    if (number > 0) runs.push({ start, end, cell: palette[number - 1] });
    start = end;
  }
  return runs;
}

/**
 * @param {Reader} section
 * @returns {Cell}
 */
function readCell(section) {
  return {
    name: section.text(),
    fluid: section.text(),
    rotation: section.uint() | 0,
    filler: section.uint() | 0,
    support: section.uint() | 0,
    fluidLevel: section.uint() | 0,
  };
}
