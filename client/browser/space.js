/** @typedef {{x: number, y: number, z: number}} Vector */
/** @typedef {{Wrap?: boolean, Bounds?: import("./protocol.js").Rectangle}} Shape */

/**
 * Returns what is left of x once it has been brought within half a period of 0.
 * @param {number} x
 * @param {number} period
 */
export function remainder(x, period) {
  return x - Math.round(x / period) * period;
}

/**
 * Returns the way from one point to another: the shorter one, on a torus.
 * @param {Vector} from
 * @param {Vector} to
 * @param {Shape} world
 * @returns {Vector}
 */
export function offset(from, to, { Wrap, Bounds }) {
  const way = moved(to, from, -1);
  if (Wrap && Bounds) {
    way.x = remainder(way.x, Bounds.MaxX - Bounds.MinX);
    way.z = remainder(way.z, Bounds.MaxZ - Bounds.MinZ);
  }
  return way;
}

/**
 * @param {Vector} from
 * @param {Vector} way
 * @param {number} share
 * @returns {Vector}
 */
export function moved(from, way, share) {
  return { x: from.x + way.x * share, y: from.y + way.y * share, z: from.z + way.z * share };
}

/** @param {Vector} way */
export function length({ x, y, z }) {
  return Math.hypot(x, y, z);
}

/**
 * Brings a coordinate round a torus, to lie from low up to high.
 * @param {number} x
 * @param {number} low
 * @param {number} high
 */
export function wrap(x, low, high) {
  return x - Math.floor((x - low) / (high - low)) * (high - low);
}
