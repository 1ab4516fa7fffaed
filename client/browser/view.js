import { Blocks, CHUNK_WIDTH } from "./blocks.js";
import { Clock, Trail } from "./interpolation.js";
import { Tag } from "./protocol.js";
import { Reader } from "./reader.js";
import { readValue } from "./value.js";

/** @typedef {import("./protocol.js").Game} Game */
/** @typedef {import("./protocol.js").AnyGame} AnyGame */
/** @typedef {import("./protocol.js").World} World */

/**
 * An entity stays one object for as long as it is in view.
 * @template {Game} [G=AnyGame]
 * @typedef {object} Entity
 * @property {number} id Its network id, which no border changes.
 * @property {string} uuid
 * @property {{x: number, y: number, z: number}} position The latest that has come. View.poseOf gives one to draw.
 * @property {{pitch: number, yaw: number, roll: number}} rotation
 * @property {number} tick When it stood and looked like that.
 * @property {G["Components"]} components Those that the game declares visible, by name.
 */

/**
 * What came of one frame.
 * @template {Game} [G=AnyGame]
 * @typedef {object} News
 * @property {boolean} changed Whether the view did.
 * @property {Set<Entity<G>>} entered
 * @property {Entity<G>[]} exited
 * @property {Map<string, {x: number, z: number}>} chunks
 * @property {{name: string, tick: number, value: unknown}[]} outputs
 */

const STEPS_PER_BLOCK = 2048;
/** The bits of a pose's first byte that say which parts follow. The others hold its age. */
const Part = Object.freeze({ chunk: 1, xz: 2, y: 4, yaw: 8, tilt: 16 });
const LONG_AGE = 7;

/**
 * What a player sees.
 * @template {Game} [G=AnyGame]
 */
export class View {
  world = "";
  /**
   * That world's tick rate and bounds.
   * @type {World}
   */
  spec = { Name: "", TickRate: 1, RegionWidth: 0 };
  /** The newest tick that has come. */
  tick = 0;
  /** @type {Map<number, Entity<G>>} */
  entities = new Map();
  blocks = new Blocks();
  /**
   * The components that only this player is shown, by name.
   * @type {G["Private"]}
   */
  private = {};
  /** The sequence number of the last input whose effect is in view. */
  applied = 0;

  /** @type {Map<number, Entity<G>>} */
  #slots = new Map();
  /** @type {WeakMap<Entity<G>, Trail>} */
  #trails = new WeakMap();
  #clock = new Clock(1);

  /**
   * Returns where to draw an entity: between two of its poses, a little in the past, so that it moves smoothly.
   * @param {Entity<G>} entity
   * @param {number} now In milliseconds, on the clock of performance.now.
   * @returns {import("./interpolation.js").Pose}
   */
  poseOf(entity, now = performance.now()) {
    return this.#trails.get(entity)?.at(this.#clock.tickAt(now)) ?? entity;
  }

  /**
   * @param {Reader} frame One that has been inflated.
   * @param {readonly string[]} names Those of the Welcome.
   */
  apply(frame, names, now = performance.now()) {
    /** @type {News<G>} */
    const news = { changed: false, entered: new Set(), exited: [], chunks: new Map(), outputs: [] };
    let ticked = false;
    while (!frame.done) {
      const [tag, fields] = [frame.byte(), new Reader(frame.bytes())];
      const value = () => /** @type {never} */ (readValue(fields.bytes(), names));
      if (tag === Tag.tick) [this.tick, ticked] = [fields.uint(), true];
      else if (tag === Tag.output) news.outputs.push({ name: fields.text(), tick: fields.uint(), value: value() });
      else if (this.#change(tag, fields, value, news)) news.changed = true;
    }
    if (ticked) this.#clock.hear(this.tick, now);
    return news;
  }

  /**
   * @param {number} tag
   * @param {Reader} fields
   * @param {() => never} value Reads the next field as a value, which is taken to be of the type that is wanted.
   * @param {News<G>} news
   * @returns {boolean} Whether this SDK knows such a record.
   */
  #change(tag, fields, value, news) {
    if (tag === Tag.motion) while (!fields.done) this.#pose(this.#inSlot(fields.uint()), fields);
    else if (tag === Tag.components) this.#inSlot(fields.uint()).components = value();
    else if (tag === Tag.private) this.private = value();
    else if (tag === Tag.applied) this.applied = fields.uint();
    else if (tag === Tag.enter) news.entered.add(this.#enter(fields, value));
    else if (tag === Tag.exit) this.#exit(fields.uint(), news);
    else if (tag === Tag.reset) this.#reset(fields.text(), value(), news);
    else if (tag === Tag.section || tag === Tag.clear) {
      const at = { x: fields.int(), z: fields.int() };
      this.blocks.cursor = at;
      this.blocks.apply(tag, fields);
      news.chunks.set(`${at.x},${at.z}`, at);
    } else return false;
    return true;
  }

  /**
   * @param {string} world
   * @param {World} spec
   * @param {News<G>} news
   */
  #reset(world, spec, news) {
    for (const slot of this.#slots.keys()) this.#exit(slot, news);
    for (const { x, z } of this.blocks.chunks()) news.chunks.set(`${x},${z}`, { x, z });
    [this.world, this.spec, this.#clock] = [world, spec, new Clock(spec.TickRate)];
    this.blocks.reset(spec);
  }

  /**
   * @param {Reader} fields
   * @param {() => never} value
   */
  #enter(fields, value) {
    const slot = fields.uint();
    /** @type {Entity<G>} */
    const entity = {
      id: fields.uint(),
      uuid: fields.uuid(),
      position: { x: 0, y: 0, z: 0 },
      rotation: { pitch: 0, yaw: 0, roll: 0 },
      tick: 0,
      components: {},
    };
    this.#trails.set(entity, new Trail(this.spec));
    this.#pose(entity, fields);
    entity.components = value();
    this.#slots.set(slot, entity);
    this.entities.set(entity.id, entity);
    return entity;
  }

  /**
   * @param {number} slot
   * @param {News<G>} news
   */
  #exit(slot, news) {
    const entity = this.#inSlot(slot);
    this.#slots.delete(slot);
    this.entities.delete(entity.id);
    if (!news.entered.delete(entity)) news.exited.push(entity);
  }

  /** @param {number} slot */
  #inSlot(slot) {
    const entity = this.#slots.get(slot);
    if (!entity) throw new RangeError(`no entity is in slot ${slot}`);
    return entity;
  }

  /**
   * @param {Entity<G>} entity
   * @param {Reader} fields
   */
  #pose(entity, fields) {
    const parts = fields.byte();
    entity.tick = this.tick - (parts >> 5 === LONG_AGE ? fields.uint() : parts >> 5);
    let [{ x, y, z }, { pitch, yaw, roll }] = [entity.position, entity.rotation];
    let chunk = [Math.floor(x / CHUNK_WIDTH), Math.floor(z / CHUNK_WIDTH)];
    if (parts & Part.chunk) chunk = [fields.int(), fields.int()];
    if (parts & Part.xz) [x, z] = chunk.map((index) => index * CHUNK_WIDTH + fields.u16() / STEPS_PER_BLOCK);
    if (parts & Part.y) y = fields.f32();
    if (parts & Part.yaw) yaw = fields.f32();
    if (parts & Part.tilt) [pitch, roll] = [fields.f32(), fields.f32()];
    entity.position = { x, y, z };
    entity.rotation = { pitch, yaw, roll };
    this.#trails.get(entity)?.add(entity);
  }
}
