export const VERSION = 1;

/** The server closes a connection that sends it a larger frame. */
export const MAX_FRAME_BYTES = 8192;

/** The first byte of each record in a binary frame. */
export const Tag = Object.freeze({
  reset: 1,
  chunk: 2,
  enter: 3,
  move: 4,
  turn: 5,
  components: 6,
  exit: 7,
  private: 8,
  applied: 9,
  section: 10,
  clear: 11,
  entities: 12,
  density: 13,
});

/** @typedef {{MinX: number, MinZ: number, MaxX: number, MaxZ: number}} Rectangle */

/** @typedef {{Name: string, TickRate: number, RegionWidth: number, Wrap?: boolean, Bounds?: Rectangle}} World */

/**
 * @typedef {object} Welcome
 * @property {"Welcome"} Type
 * @property {string} Node The node that holds this connection.
 * @property {World[]} Worlds
 * @property {number} Id The player's network id.
 * @property {string} UUID
 * @property {string} Name
 * @property {number} ViewChunks How many chunks the player sees, each way from their own.
 * @property {string[]} Inputs The names that the game takes as input.
 */

/** @typedef {{Type: "Done", Id: number, Error?: string, Retry?: boolean}} Done */
/** @typedef {{Type: "Said", Text: string}} Said */
/** @typedef {{Type: "Chat", From?: string, Text: string}} Chat */
/** @typedef {{Type: "Followed", Id: number, Gone?: boolean, World: string, X: number, Y: number, Z: number}} Followed */
/** @typedef {Welcome | Done | Said | Chat | Followed} Message */

/**
 * Reads JSON. An integer that a number cannot hold becomes a bigint, in browsers that show a reviver its source.
 * @param {string} text
 * @returns {Record<string, unknown>}
 */
export function parseComponents(text) {
  if (!/\d{16}/.test(text)) return JSON.parse(text || "{}");
  return JSON.parse(text, (_, value, /** @type {{source?: string}} */ { source = "" } = {}) =>
    /^-?\d+$/.test(source) && !Number.isSafeInteger(value) ? BigInt(source) : value,
  );
}

/**
 * Writes a frame for the server.
 * @param {object} message
 * @throws {RangeError} if the server would refuse it for its size.
 */
export function encodeFrame(message) {
  const text = JSON.stringify(message);
  const size = new TextEncoder().encode(text).length;
  if (size > MAX_FRAME_BYTES) throw new RangeError(`${size} bytes is too long: the limit is ${MAX_FRAME_BYTES}`);
  return text;
}

/** @param {Uint8Array} bytes */
export function hex(bytes) {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** Returns 128 random bits as text. Unlike crypto.randomUUID, it works on a page that came over plain HTTP. */
export function randomSecret() {
  return hex(crypto.getRandomValues(new Uint8Array(16)));
}
