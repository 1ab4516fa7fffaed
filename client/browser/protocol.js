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
  tick: 14,
  motion: 15,
  output: 16,
  deflated: 17,
});

/** @typedef {{MinX: number, MinZ: number, MaxX: number, MaxZ: number}} Rectangle */

/**
 * @typedef {object} World
 * @property {string} Name
 * @property {number} TickRate
 * @property {number} RegionWidth
 * @property {boolean} [Wrap]
 * @property {Rectangle} [Bounds]
 * @property {string} [Template] The one that the world is an instance of.
 */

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
 * @property {string[]} Outputs
 * @property {string[]} Names What the integer keys in components and outputs stand for.
 */

/**
 * The types of a game's values by their names, as `worldmesh gen --lang ts` writes them.
 * @typedef {{Components: object, Private: object, Inputs: object, Outputs: object}} Game
 */

/** @typedef {Record<keyof Game, Record<string, unknown>>} AnyGame */

/** @typedef {{Type: "Done", Id: number, Error?: string, Retry?: boolean}} Done */
/** @typedef {{Type: "Refused", Sequence?: number, Error: string}} Refused */
/** @typedef {{Type: "Said", Text: string}} Said */
/** @typedef {{Type: "Chat", From?: string, Text: string}} Chat */
/** @typedef {{Type: "Followed", Id: number, Gone?: boolean, World: string, X: number, Y: number, Z: number}} Followed */
/** @typedef {Welcome | Done | Refused | Said | Chat | Followed} Message */

/**
 * Writes a frame for the server.
 * @param {object} message
 * @param {boolean} exact Refuses a number that is not finite: it would go as null, and be read as the default.
 * @throws {RangeError} for that, or if the server would refuse it for its size.
 */
export function encodeFrame(message, exact = false) {
  const text = stringify(message, exact);
  const size = new TextEncoder().encode(text).length;
  if (size > MAX_FRAME_BYTES) throw new RangeError(`${size} bytes is too long: the limit is ${MAX_FRAME_BYTES}`);
  return text;
}

/** Stands before the digits of a bigint. No text can start with it by chance. */
const BIGINT = randomSecret();

/**
 * Is JSON.stringify, but writes a bigint as a number.
 * @param {object} message
 * @param {boolean} exact
 */
function stringify(message, exact) {
  const text = JSON.stringify(message, (key, value) => {
    if (exact && typeof value === "number" && !Number.isFinite(value)) {
      throw new RangeError(`${key} must be a finite number, got ${value}`);
    }
    return typeof value === "bigint" ? BIGINT + value : value;
  });
  return text.includes(BIGINT) ? text.replace(new RegExp(`"${BIGINT}(-?\\d+)"`, "g"), "$1") : text;
}

/** @param {Uint8Array} bytes */
export function hex(bytes) {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** Returns 128 random bits as text. Unlike crypto.randomUUID, it works on a page that came over plain HTTP. */
export function randomSecret() {
  return hex(crypto.getRandomValues(new Uint8Array(16)));
}
