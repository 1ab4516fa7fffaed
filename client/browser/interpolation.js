import { length, moved, offset, remainder } from "./space.js";

/** @typedef {import("./protocol.js").World} World */
/** @typedef {{position: import("./space.js").Vector, rotation: {pitch: number, yaw: number, roll: number}}} Pose */

/** The usual time from one pose of a moving entity to its next, in seconds, with some to spare. */
const PACE = 0.15;
/** The most that jitter adds to the delay, in seconds. */
const MAX_MARGIN = 0.35;
/** Each frame counts for this share in the running means. */
const GAIN = 1 / 16;
/** An entity that has gone further, in blocks, from one pose to the next has jumped, and is not drawn on the way. */
const JUMP = 16;

/** Says which tick to draw: one that is old enough for the poses on both sides of it to have come. */
export class Clock {
  #rate;
  #latest = 0;
  #drawn = 0;
  /** The mean of how far the ticks that come are ahead of this machine's clock, and of its error, in seconds. */
  #lead = Number.POSITIVE_INFINITY;
  #jitter = 0;

  /** @param {number} tickRate */
  constructor(tickRate) {
    this.#rate = tickRate;
  }

  /**
   * @param {number} tick
   * @param {number} now In milliseconds.
   */
  hear(tick, now) {
    const lead = tick / this.#rate - now / 1000;
    const error = lead - this.#lead;
    this.#latest = tick;
    if (Math.abs(error) > 1) {
      this.#lead = lead; // The world has been paused or taken back, or this is the first frame.
    } else {
      this.#lead += error * GAIN;
      this.#jitter += (Math.abs(error) - this.#jitter) * GAIN;
    }
  }

  /**
   * Returns a tick with a fraction. It goes back only if the world does.
   * @param {number} now
   */
  tickAt(now) {
    const delay = Math.max(PACE, 2 / this.#rate) + Math.min(2 * this.#jitter, MAX_MARGIN);
    this.#drawn = Math.min(this.#latest, Math.max(this.#drawn, (now / 1000 + this.#lead - delay) * this.#rate));
    return this.#drawn;
  }
}

/** The poses that one entity has had in the last second. */
export class Trail {
  /** @type {(Pose & {tick: number})[]} */
  #poses = [];
  #world;

  /** @param {World} world */
  constructor(world) {
    this.#world = world;
  }

  /** @param {Pose & {tick: number}} pose */
  add({ position, rotation, tick }) {
    const poses = this.#poses;
    while (poses.length > 0 && poses[poses.length - 1].tick >= tick) poses.pop();
    // Nothing is sent of one that stands still, so after a long gap it has only just set off.
    const [last, setOff] = [poses.at(-1), tick - Math.ceil(PACE * this.#world.TickRate)];
    if (last && last.tick < setOff) poses.push({ ...last, tick: setOff });
    poses.push({ position, rotation, tick });
    while (poses.length > 2 && poses[1].tick < tick - this.#world.TickRate) poses.shift();
  }

  /**
   * @param {number} tick
   * @returns {Pose}
   */
  at(tick) {
    const next = this.#poses.findIndex((pose) => pose.tick > tick);
    if (next <= 0) return this.#poses[next === 0 ? 0 : this.#poses.length - 1];
    const [from, to] = [this.#poses[next - 1], this.#poses[next]];
    const way = offset(from.position, to.position, this.#world);
    if (length(way) > JUMP) return from;
    const share = (tick - from.tick) / (to.tick - from.tick);
    const turn = (/** @type {keyof Pose["rotation"]} */ angle) =>
      from.rotation[angle] + remainder(to.rotation[angle] - from.rotation[angle], 2 * Math.PI) * share;
    return {
      position: moved(from.position, way, share),
      rotation: { pitch: turn("pitch"), yaw: turn("yaw"), roll: turn("roll") },
    };
  }
}
