/**
 * What the page's address holds, after its #.
 * @typedef {object} Address
 * @property {string} [world]
 * @property {import("./map.js").Viewpoint} [view] Absent while the map fits the world.
 * @property {string} [entity] A UUID or a network id.
 * @property {boolean} [follow]
 * @property {string[]} panels Those that are open, the one in front last.
 */

/**
 * @param {string} url
 * @returns {Address}
 */
export function readAddress(url) {
  const parts = new URLSearchParams(new URL(url).hash.slice(1));
  const [x, z, scale] = ["x", "z", "zoom"].map((name) => Number(parts.get(name)));
  return {
    world: parts.get("world") ?? undefined,
    view: scale > 0 && Number.isFinite(x + z + scale) ? { x, z, scale } : undefined,
    entity: parts.get("entity") ?? undefined,
    follow: parts.has("follow"),
    panels: parts.getAll("panel"),
  };
}

/**
 * Replaces the address, so that Back leaves the page and does not retrace each move.
 * @param {Address} address
 */
export function writeAddress({ world = "", view, entity, follow, panels }) {
  const parts = new URLSearchParams({ world });
  if (view && !follow) for (const axis of /** @type {const} */ (["x", "z"])) parts.set(axis, view[axis].toFixed(1));
  if (view) parts.set("zoom", String(Number(view.scale.toPrecision(4))));
  if (entity) parts.set("entity", entity);
  if (entity && follow) parts.set("follow", "1");
  for (const panel of panels) parts.append("panel", panel);
  if (location.hash !== `#${parts}`) history.replaceState(null, "", `#${parts}`);
}
