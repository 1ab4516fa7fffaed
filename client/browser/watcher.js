import { Blocks } from "./blocks.js";
import { Emitter } from "./emitter.js";
import { Link } from "./link.js";
import { encodeFrame, Tag } from "./protocol.js";

/** @typedef {import("./reader.js").Reader} Reader */
/** @typedef {import("./protocol.js").Followed} Followed */

/**
 * An entity on the map. Its kind is the names of its components, joined by commas.
 * @typedef {{id: number, kind: string, x: number, y: number, z: number}} Marker
 */

/**
 * @typedef {object} Density
 * @property {number} x The corner of the first cell.
 * @property {number} z
 * @property {number} cellWidth In blocks.
 * @property {number} columns
 * @property {number} rows
 * @property {Uint32Array} counts The entities in each cell, row by row.
 */

/**
 * @typedef {object} WatcherEvents
 * @property {import("./link.js").State} state
 * @property {string} deferred Why a server has closed or turned away a connection that will be tried again.
 * @property {Marker[]} entities All that are in the rectangle.
 * @property {Density} density In place of entities, when there are too many.
 * @property {Followed} followed
 * @property {import("./link.js").ClosedError} end Nothing follows.
 */

/**
 * An admin's view of any rectangle of any world. It outlasts broken connections.
 * @extends {Emitter<WatcherEvents>}
 */
export class Watcher extends Emitter {
  /** The world that the last frame was of. */
  world = "";
  blocks = new Blocks();
  #link;
  /**
   * The last frame of each type, to tell a new connection.
   * @type {Map<string, string>}
   */
  #wishes = new Map();

  /** @param {{servers: readonly string[], admin?: string}} options */
  constructor({ servers, admin = "" }) {
    super();
    this.#link = new Link(servers, "/v1/watch", {
      hello: () => ({ Version: 1, Admin: admin }),
      message: (message) => {
        if (message.Type === "Followed") this.emit("followed", message);
      },
      frame: (frame) => this.#apply(frame),
      state: (state) => {
        for (const frame of this.#wishes.values()) this.#link.send(frame);
        this.emit("state", state);
      },
      deferred: (reason) => this.emit("deferred", reason),
      end: (error) => this.emit("end", error),
    });
  }

  get state() {
    return this.#link.state;
  }

  /**
   * @param {string} world
   * @param {import("./protocol.js").Rectangle} rectangle
   */
  show(world, rectangle, blocks = true) {
    this.#wish("View", { World: world, ...rectangle, Blocks: blocks });
  }

  /** @param {number} id The network id of an entity to report the place of, wherever it goes. 0 stops that. */
  follow(id) {
    this.#wish("Follow", { Id: id });
  }

  close() {
    this.#link.close();
  }

  /**
   * @param {string} type
   * @param {object} keys
   */
  #wish(type, keys) {
    const frame = encodeFrame({ Type: type, ...keys });
    if (frame !== this.#wishes.get(type)) this.#link.send(frame);
    this.#wishes.set(type, frame);
  }

  /** @param {Reader} frame */
  #apply(frame) {
    while (!frame.done) {
      const tag = frame.byte();
      if (tag === Tag.reset) {
        this.world = frame.text();
        this.blocks.reset();
      } else if (tag === Tag.entities) {
        this.emit("entities", readMarkers(frame));
      } else if (tag === Tag.density) {
        this.emit("density", readDensity(frame));
      } else {
        this.blocks.apply(tag, frame);
      }
    }
  }
}

/**
 * @param {Reader} frame
 * @returns {Marker[]}
 */
function readMarkers(frame) {
  const [x, z] = [frame.int(), frame.int()];
  const kinds = Array.from({ length: frame.uint() }, () => frame.text());
  return Array.from({ length: frame.uint() }, () => ({
    id: frame.uint(),
    kind: kinds[frame.uint()],
    x: x + frame.f32(),
    y: frame.f32(),
    z: z + frame.f32(),
  }));
}

/**
 * @param {Reader} frame
 * @returns {Density}
 */
function readDensity(frame) {
  const grid = { x: frame.int(), z: frame.int(), cellWidth: frame.uint(), columns: frame.uint(), rows: frame.uint() };
  return { ...grid, counts: new Uint32Array(grid.columns * grid.rows).map(() => frame.uint()) };
}
