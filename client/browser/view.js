import { Blocks, CHUNK_WIDTH } from "./blocks.js";
import { parseComponents, Tag } from "./protocol.js";

/** @typedef {import("./reader.js").Reader} Reader */

/**
 * An entity stays one object for as long as it is in view.
 * @typedef {object} Entity
 * @property {number} id Its network id, which no border changes.
 * @property {string} uuid
 * @property {{x: number, y: number, z: number}} position
 * @property {{pitch: number, yaw: number, roll: number}} rotation
 * @property {Record<string, unknown>} components Those that the game declares visible, by name.
 */

const STEPS_PER_BLOCK = 2048;

/** What a player sees. */
export class View {
  world = "";
  /** @type {Map<number, Entity>} */
  entities = new Map();
  blocks = new Blocks();
  /**
   * The components that only this player is shown, by name.
   * @type {Record<string, unknown>}
   */
  private = {};
  /** The sequence number of the last input whose effect is in view. */
  applied = 0;

  /** @param {Reader} frame */
  apply(frame) {
    while (!frame.done) this.#record(frame.byte(), frame);
  }

  /**
   * @param {number} tag
   * @param {Reader} frame
   */
  #record(tag, frame) {
    switch (tag) {
      case Tag.reset:
        this.world = frame.text();
        this.entities.clear();
        this.blocks.reset();
        break;
      case Tag.enter:
        this.#enter(frame);
        break;
      case Tag.move:
        this.#named(frame).position = this.#position(frame);
        break;
      case Tag.turn:
        this.#named(frame).rotation = readRotation(frame);
        break;
      case Tag.components:
        this.#named(frame).components = parseComponents(frame.text());
        break;
      case Tag.exit:
        this.entities.delete(frame.uint());
        break;
      case Tag.private:
        this.private = parseComponents(frame.text());
        break;
      case Tag.applied:
        this.applied = frame.uint();
        break;
      default:
        this.blocks.apply(tag, frame);
    }
  }

  /** @param {Reader} frame */
  #enter(frame) {
    const id = frame.uint();
    this.entities.set(id, {
      id,
      uuid: frame.uuid(),
      position: this.#position(frame),
      rotation: readRotation(frame),
      components: parseComponents(frame.text()),
    });
  }

  /** @param {Reader} frame */
  #named(frame) {
    const id = frame.uint();
    const entity = this.entities.get(id);
    if (!entity) throw new RangeError(`entity ${id} is not in view`);
    return entity;
  }

  /** @param {Reader} frame */
  #position(frame) {
    const chunk = this.blocks.cursor;
    return {
      x: chunk.x * CHUNK_WIDTH + frame.u16() / STEPS_PER_BLOCK,
      y: frame.f32(),
      z: chunk.z * CHUNK_WIDTH + frame.u16() / STEPS_PER_BLOCK,
    };
  }
}

/** @param {Reader} frame */
function readRotation(frame) {
  return { pitch: frame.f32(), yaw: frame.f32(), roll: frame.f32() };
}
