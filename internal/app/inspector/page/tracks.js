import { lookOf } from "./kinds.js";

/**
 * @typedef {object} Track
 * @property {number} id
 * @property {import("./kinds.js").Look} look
 * @property {number} x Where it is drawn.
 * @property {number} z
 * @property {number} toX Where it was last reported.
 * @property {number} toZ
 * @property {number} headingX A unit vector.
 * @property {number} headingZ
 */

/** A longer move between two reports, in blocks, is a teleport or the seam of a torus, and is not glided over. */
const JUMP = 24;
/** A glide outlasts the 100 ms between reports, so that a late one does not make everything stop. */
const GLIDE_MS = 140;

/** The entities in view, gliding from one report to the next. */
export class Tracks {
  /** @type {Map<number, Track>} */
  byId = new Map();
  #now = 0;
  #arrival = 0;

  /**
   * @param {import("./sdk.js").Marker[]} markers
   * @param {number} now
   */
  report(markers, now) {
    this.advance(now);
    const before = this.byId;
    this.byId = new Map();
    for (const { id, kind, x, z } of markers) {
      const look = lookOf(kind);
      const track = before.get(id) ?? { id, look, x, z, toX: x, toZ: z, headingX: 1, headingZ: 0 };
      const step = Math.hypot(x - track.toX, z - track.toZ);
      if (step > JUMP) {
        Object.assign(track, { x, z });
      } else if (step > 0.01) {
        track.headingX = (x - track.toX) / step;
        track.headingZ = (z - track.toZ) / step;
      }
      if (step > 0) this.#arrival = now + GLIDE_MS;
      this.byId.set(id, Object.assign(track, { look, toX: x, toZ: z }));
    }
  }

  /**
   * @param {number} now
   * @returns {boolean} Whether any has still to arrive.
   */
  advance(now) {
    const remaining = this.#arrival - this.#now;
    const share = remaining > 0 ? Math.min((now - this.#now) / remaining, 1) : 1;
    this.#now = now;
    for (const track of this.byId.values()) {
      track.x += (track.toX - track.x) * share;
      track.z += (track.toZ - track.z) * share;
    }
    return now < this.#arrival;
  }

  /**
   * Returns the tracks within a radius of a point, the nearest first.
   * @param {{x: number, z: number}} point
   * @param {number} radius
   */
  near({ x, z }, radius) {
    const distance = (/** @type {Track} */ track) => Math.hypot(track.x - x, track.z - z);
    return [...this.byId.values()].filter((t) => distance(t) <= radius).sort((a, b) => distance(a) - distance(b));
  }
}
