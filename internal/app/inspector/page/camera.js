/** @typedef {import("./sdk.js").Rectangle} Rectangle */

const MIN_SCALE = 1 / 4096;
export const MAX_SCALE = 64;
/** Pixels left round a rectangle that is fitted, which keep it clear of the map's controls. */
const MARGIN = 50;

/** Maps the world's X and Z to the canvas's x and y, in CSS pixels. */
export class Camera {
  /** The point of the world at the centre. */
  x = 0;
  z = 0;
  /** Pixels to a block. */
  scale = 1;
  width = 1;
  height = 1;

  /** @param {number} x */
  left(x) {
    return (x - this.x) * this.scale + this.width / 2;
  }

  /** @param {number} z */
  top(z) {
    return (z - this.z) * this.scale + this.height / 2;
  }

  /**
   * @param {number} left
   * @param {number} top
   */
  pointAt(left, top) {
    return { x: this.x + (left - this.width / 2) / this.scale, z: this.z + (top - this.height / 2) / this.scale };
  }

  /**
   * @param {Rectangle} area
   * @returns {[left: number, top: number, width: number, height: number]}
   */
  box({ MinX, MinZ, MaxX, MaxZ }) {
    return [this.left(MinX), this.top(MinZ), (MaxX - MinX) * this.scale, (MaxZ - MinZ) * this.scale];
  }

  /**
   * @param {number} margin Pixels to take in beyond each edge.
   * @returns {Rectangle}
   */
  area(margin = 0) {
    const [from, to] = [this.pointAt(-margin, -margin), this.pointAt(this.width + margin, this.height + margin)];
    return { MinX: from.x, MinZ: from.z, MaxX: to.x, MaxZ: to.z };
  }

  /**
   * @param {number} right
   * @param {number} down
   */
  pan(right, down) {
    this.x += right / this.scale;
    this.z += down / this.scale;
  }

  /**
   * Zooms about a pixel, which keeps its point of the world.
   * @param {number} factor
   */
  zoom(factor, left = this.width / 2, top = this.height / 2) {
    const fixed = this.pointAt(left, top);
    this.scale = Math.min(Math.max(this.scale * factor, MIN_SCALE), MAX_SCALE);
    this.pan(this.left(fixed.x) - left, this.top(fixed.z) - top);
  }

  /** @param {Rectangle} area */
  fit({ MinX, MinZ, MaxX, MaxZ }) {
    const room = (/** @type {number} */ pixels) => Math.max(pixels - 2 * MARGIN, pixels * 0.8);
    this.zoom(Math.min(room(this.width) / (MaxX - MinX), room(this.height) / (MaxZ - MinZ)) / this.scale);
    this.x = (MinX + MaxX) / 2;
    this.z = (MinZ + MaxZ) / 2;
  }

  /** @param {Rectangle} bounds */
  keepWithin({ MinX, MinZ, MaxX, MaxZ }) {
    this.x = Math.min(Math.max(this.x, MinX), MaxX);
    this.z = Math.min(Math.max(this.z, MinZ), MaxZ);
  }
}

/**
 * @param {Rectangle} a
 * @param {Rectangle} b
 */
export function overlap(a, b) {
  return a.MinX < b.MaxX && b.MinX < a.MaxX && a.MinZ < b.MaxZ && b.MinZ < a.MaxZ;
}

/**
 * @param {Rectangle} outer
 * @param {Rectangle} inner
 */
export function covers(outer, inner) {
  return outer.MinX <= inner.MinX && outer.MinZ <= inner.MinZ && outer.MaxX >= inner.MaxX && outer.MaxZ >= inner.MaxZ;
}

/**
 * Returns the rectangle round some others, if there are any.
 * @param {Rectangle[]} areas
 */
export function enclose(areas) {
  if (areas.length === 0) return undefined;
  return areas.reduce((a, b) => ({
    MinX: Math.min(a.MinX, b.MinX),
    MinZ: Math.min(a.MinZ, b.MinZ),
    MaxX: Math.max(a.MaxX, b.MaxX),
    MaxZ: Math.max(a.MaxZ, b.MaxZ),
  }));
}
