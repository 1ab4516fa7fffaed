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
 * @property {number} RegionWidth
 * @property {Rectangle} [Bounds]
 * @property {boolean} [NoTerrain]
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

/** @typedef {{Nodes: NodeStatus[], Worlds: WorldStatus[], Regions: RegionStatus[], Embedded: boolean}} Cluster */

const READ_MS = 8000;
/** The server may spend two minutes on a pause. */
const WRITE_MS = 130_000;

/** A request that the server refused, or with status 0, one that it did not answer. */
export class Problem extends Error {
  /**
   * @param {number} status
   * @param {string} detail
   */
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

/**
 * Calls the HTTP API, and returns the reply as text.
 * @param {"GET" | "POST" | "PUT" | "DELETE"} method
 * @param {(string | number)[]} path The segments after /v1.
 * @param {string} [body]
 * @param {Record<string, string | number>} [query]
 */
export async function call(method, path, body, query = {}) {
  if (path.some((segment) => segment === "." || segment === "..")) {
    // A browser resolves these however they are escaped, and the request would reach another route.
    throw new Problem(400, "a browser cannot send a name of only dots");
  }
  const search = String(new URLSearchParams(Object.entries(query).map(([name, value]) => [name, String(value)])));
  const url = `/v1/${path.map(encodeURIComponent).join("/")}${search && "?"}${search}`;
  const headers = adminToken() ? { Authorization: `Bearer ${adminToken()}` } : undefined;
  const signal = AbortSignal.timeout(method === "GET" ? READ_MS : WRITE_MS);
  const { response, text } = await fetch(url, { method, headers, body, signal, cache: "no-store" })
    .then(async (response) => ({ response, text: await response.text() }))
    .catch(() => Promise.reject(new Problem(0, "the server does not answer")));
  if (response.ok) return text;
  const explained = response.headers.get("Content-Type") === "application/problem+json";
  throw new Problem(response.status, explained ? JSON.parse(text).detail : `the reply has status ${response.status}`);
}

/**
 * @param {unknown} error
 * @param {number} status
 */
export function hasStatus(error, status) {
  return error instanceof Problem && error.status === status;
}
