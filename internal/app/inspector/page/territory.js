/** @typedef {import("./api.js").Cluster} Cluster */

/**
 * @typedef {object} History
 * @property {number} movedAt When it was first seen on its node, if it was on another before.
 * @property {number} [missingSince] Set while its node does not report it.
 */

/** @typedef {import("./api.js").RegionStatus & History} Region */

/** How long a missing region is kept if its node is well, which means that it is moving or asleep, and if not. */
const MOVING_MS = 2500;
const ORPHAN_MS = 20_000;

/** The regions of one world, with enough of their past to show them change hands. */
export class Territory {
  /** @type {Map<string, Region>} */
  #regions = new Map();
  /** @type {Set<string>} */
  #answering = new Set();
  #anySilent = false;

  regions() {
    return [...this.#regions.values()];
  }

  /**
   * @param {Cluster} cluster
   * @param {string} world
   * @param {number} now
   */
  update(cluster, world, now) {
    const before = this.#regions;
    this.#regions = new Map();
    this.#answering = new Set(cluster.Nodes.filter((node) => !node.Silent).map((node) => node.Name));
    this.#anySilent = cluster.Nodes.some((node) => node.Silent);
    for (const status of cluster.Regions.filter((r) => r.World === world && r.Area.MaxX > r.Area.MinX)) {
      const old = before.get(status.Region) ?? { ...status, movedAt: -Infinity };
      const movedAt = old.Node === status.Node ? old.movedAt : now;
      const TickSeconds = (old.TickSeconds + status.TickSeconds) / 2; // One tick's time is too jumpy to colour by.
      this.#regions.set(status.Region, { ...status, TickSeconds, movedAt });
    }
    for (const [id, old] of before) {
      if (this.#regions.has(id)) continue;
      old.missingSince ??= now;
      if (now - old.missingSince < (this.orphaned(old) ? ORPHAN_MS : MOVING_MS)) this.#regions.set(id, old);
    }
  }

  /**
   * Reports whether a region is waiting for another node to take it.
   * @param {Region} region
   */
  orphaned(region) {
    return !this.#answering.has(region.Node);
  }

  /** Reports whether the last status has heard from every region that is awake. */
  complete() {
    return !this.#anySilent && !this.regions().some((region) => this.orphaned(region));
  }

  /** Returns the time that the slowest region takes for a tick. */
  slowest() {
    return this.regions().reduce((most, region) => Math.max(most, region.TickSeconds), 1e-6);
  }
}
