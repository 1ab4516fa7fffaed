import { Tag } from "./protocol.js";
import { Reader } from "./reader.js";

export const CHUNK_WIDTH = 32;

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

/** The blocks that a connection has been shown. */
export class Blocks {
  /** @type {Map<string, Chunk>} */
  #chunks = new Map();

  /** The chunk that the records of a frame are speaking of. */
  cursor = { x: 0, z: 0 };

  chunks() {
    return this.#chunks.values();
  }

  /**
   * Returns the cell that holds a point, unless it is empty or out of view.
   * @param {number} x
   * @param {number} y
   * @param {number} z
   */
  at(x, y, z) {
    const index = (Math.floor(x) & 31) + 32 * (Math.floor(z) & 31) + 1024 * (Math.floor(y) & 31);
    const chunk = this.#chunks.get(`${Math.floor(x / CHUNK_WIDTH)},${Math.floor(z / CHUNK_WIDTH)}`);
    const runs = chunk?.sections.get(Math.floor(y / CHUNK_WIDTH));
    return runs?.find((run) => run.start <= index && index < run.end)?.cell;
  }

  reset() {
    this.#chunks.clear();
  }

  /**
   * Applies a record about chunks. A record has no length to skip it by, so any other tag is an error.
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
