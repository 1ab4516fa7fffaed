import { adminToken } from "./token.js";

/** @typedef {import("./sdk.js").Rectangle} Rectangle */

/**
 * @typedef {object} NodeStatus
 * @property {string} Name
 * @property {boolean} Leader
 * @property {boolean} Draining
 * @property {boolean} [Silent]
 * @property {number} Regions
 * @property {number} Entities
 * @property {number} TickSeconds
 * @property {number} MigrationsPerSecond
 */

/**
 * @typedef {object} WorldStatus
 * @property {string} Name
 * @property {number} Tick
 * @property {number} TickRate
 * @property {boolean} Paused
 * @property {number} Entities
 * @property {number} MigrationsPerSecond
 * @property {number} RegionWidth
 * @property {Rectangle} [Bounds]
 * @property {Rectangle} [Extent]
 * @property {boolean} [NoTerrain]
 * @property {number} [DeadLetters]
 * @property {boolean} [Made]
 * @property {string} [Template]
 */

/**
 * @typedef {object} RegionStatus
 * @property {string} World
 * @property {string} Region
 * @property {string} Node
 * @property {number} Entities
 * @property {number} TickSeconds
 * @property {Rectangle} Area
 * @property {string} [Error]
 */

/**
 * @typedef {object} Cluster
 * @property {NodeStatus[]} Nodes
 * @property {WorldStatus[]} Worlds
 * @property {RegionStatus[]} Regions
 * @property {string[]} [Templates]
 * @property {boolean} Embedded
 * @property {string} [Outage]
 */

/** The type of a problem with a write that would be taken if it were not strict. */
export const STRICT = "urn:worldmesh:strict";

const READ_MS = 8000;
/** The server may spend two minutes on a pause, a listing, or a look at the past. */
const SLOW_MS = 130_000;

/** A request that the server refused, or with status 0, one that it did not answer. */
export class Problem extends Error {
  /**
   * @param {number} status
   * @param {string} detail
   */
  constructor(status, detail, type = "") {
    super(detail);
    this.status = status;
    this.type = type;
  }
}

/**
 * Calls the HTTP API, and returns the reply as text.
 * @param {"GET" | "POST" | "PUT" | "DELETE"} method
 * @param {(string | number)[]} path The segments after /v1.
 * @param {string} [body]
 * @param {Record<string, string | number>} [query]
 * @param {{slow?: boolean, key?: string}} [options] Writes that share a key take effect once.
 */
export async function call(method, path, body, query = {}, { slow = method !== "GET", key = "" } = {}) {
  if (path.some((segment) => segment === "." || segment === "..")) {
    // A browser resolves these however they are escaped, and the request would reach another route.
    throw new Problem(400, "a browser cannot send a name of only dots");
  }
  const search = String(new URLSearchParams(Object.entries(query).map(([name, value]) => [name, String(value)])));
  const url = `/v1/${path.map(encodeURIComponent).join("/")}${search && "?"}${search}`;
  const headers = new Headers(key ? { "Idempotency-Key": key } : {});
  if (adminToken()) headers.set("Authorization", `Bearer ${asBytes(adminToken())}`);
  const signal = AbortSignal.timeout(slow ? SLOW_MS : READ_MS);
  const doubt = method === "GET" ? "" : "; the change may still take effect";
  const { response, text } = await fetch(url, { method, headers, body, signal, cache: "no-store" })
    .then(async (response) => ({ response, text: await response.text() }))
    .catch(() => Promise.reject(new Problem(0, `the server does not answer${doubt}`)));
  if (response.ok) return text;
  const explained = response.headers.get("Content-Type") === "application/problem+json";
  const { detail, type } = explained
    ? JSON.parse(text)
    : { detail: `the reply has status ${response.status}`, type: "" };
  throw new Problem(response.status, response.status === 503 ? detail + doubt : detail, type);
}

/**
 * Returns the lines of a listing.
 * @param {string[]} path
 * @param {Record<string, string | number>} [query]
 */
export async function list(path, query) {
  return (await call("GET", path, undefined, query, { slow: true })).split("\n").filter((line) => line !== "");
}

/**
 * Returns the document of an entity or of a player who is offline, as it is or as it was.
 * @param {string | number} name A UUID or a network id.
 * @param {string} [at] An instant, in RFC 3339.
 */
export function lookUp(name, at) {
  const read = (/** @type {string} */ route) =>
    at ? call("GET", [route, name], undefined, { at }, { slow: true }) : call("GET", [route, name]);
  return read("entities").catch((error) => {
    if (!hasStatus(error, 404) || /^\d+$/.test(String(name))) throw error;
    return read("players").catch((second) => Promise.reject(hasStatus(second, 404) ? error : second));
  });
}

/**
 * A header is bytes, and a browser sends each character as one. The server compares UTF-8.
 * @param {string} text
 */
function asBytes(text) {
  return String.fromCharCode(...new TextEncoder().encode(text));
}

/**
 * @param {unknown} error
 * @param {number} status
 */
export function hasStatus(error, status) {
  return error instanceof Problem && error.status === status;
}
