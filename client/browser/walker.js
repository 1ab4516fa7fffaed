import { length, moved, offset, remainder } from "./space.js";
import { FULL_SPEED, isSolid, step } from "./step.js";

/** @typedef {import("./space.js").Vector} Vector */
/** @typedef {import("./step.js").Move} Move */
/** @typedef {import("./step.js").Stance} Stance */

/**
 * What the player is asking for. Anything that is left out is 0, or false.
 * @typedef {object} Controls
 * @property {number} [forward] From -1 to 1, the way that yaw faces.
 * @property {number} [right]
 * @property {boolean} [jump] In a fluid it swims up.
 * @property {number} [yaw] In radians. At 0 the player faces -Z, and more turns them left.
 * @property {number} [pitch] More looks up.
 */

const INPUT = "physics.Steps";
const STANCE = "physics.Stance";
/** The server holds no more moves than this. */
const MAX_PENDING = 64;
/** News is sent at most every SEND_MS, and what the server has not answered is sent again every REPEAT_MS. */
const SEND_MS = 25;
const REPEAT_MS = 200;
/** A server that holds more seconds of moves than this has fallen behind, so the walker slows down for it. */
const BACKLOG = 0.25;
/** A correction of up to SNAP blocks fades, to a third in FADE seconds. A larger one shows at once. */
const SNAP = 3;
const FADE = 0.1;
const ZERO = Object.freeze({ x: 0, y: 0, z: 0 });

/**
 * Moves a player in a game that has the plugin physics.Walking. It takes each step at once, as the server will, and
 * takes them again from what the server then says. A player has at most one.
 */
export class Walker {
  /**
   * Where to draw the player's feet, as of the last update. It is undefined until the server has said where they are.
   * @type {Vector | undefined}
   */
  position;
  /** @type {Vector} */
  velocity = ZERO;
  onGround = false;
  inFluid = false;
  /** How often the server has had the player elsewhere than was predicted, as after a blow or a teleport. */
  corrections = 0;

  #player;
  /**
   * The player after the pending moves.
   * @type {Stance | undefined}
   */
  #stance;
  /**
   * The moves whose steps the server has yet to report. They follow the one with the number #done.
   * @type {Move[]}
   */
  #pending = [];
  #done = 0;
  /** How much of the next step's time has passed, from 0 to 1. */
  #share = 0;
  /** Keeps a jump that was asked for until a step takes it. */
  #jump = false;
  /**
   * What is left to fade of the corrections.
   * @type {Vector}
   */
  #error = ZERO;
  #updated = Number.POSITIVE_INFINITY;
  #sent = { at: Number.NEGATIVE_INFINITY, sequence: 0, last: 0, yaw: Number.NaN, pitch: Number.NaN };

  /** @param {import("./player.js").Player<any>} player */
  constructor(player) {
    this.#player = player;
    player.on("view", () => this.#reconcile());
    this.#reconcile();
  }

  /**
   * Call it once for each frame that is drawn, with or without a key down.
   * @param {Controls} controls
   * @param {number} now In milliseconds.
   */
  update({ forward = 0, right = 0, jump = false, yaw = 0, pitch = 0 } = {}, now = performance.now()) {
    if (![forward, right, yaw, pitch, now].every(Number.isFinite)) {
      throw new RangeError(
        `controls must be finite numbers, got ${Object.entries({ forward, right, yaw, pitch, now })}`,
      );
    }
    const seconds = Math.min(Math.max((now - this.#updated) / 1000, 0), 1); // The server waits for no longer.
    this.#updated = now;
    if (!this.#stance) {
      if (this.#player.welcome?.Inputs.includes(INPUT) !== false) return;
      throw new Error(`the game takes no ${INPUT}: add physics.Walking to its plugins`);
    }
    const [stance, next] = this.#walk(this.#stance, heading(forward, right, yaw), jump, seconds);
    const from = vector(stance.Position);
    this.#error = moved(ZERO, this.#error, Math.exp(-seconds / FADE));
    this.position = moved(moved(from, offset(from, vector(next.Position), stance), this.#share), this.#error, 1);
    [this.velocity, this.onGround, this.inFluid] = [vector(next.Velocity), next.Body.OnGround, next.Body.InFluid];
    this.#send(remainder(yaw, 2 * Math.PI), Math.min(Math.max(pitch, -Math.PI / 2), Math.PI / 2), now);
  }

  /**
   * Reports whether a cell stops the player, by their world's rules.
   * @param {import("./step.js").Cell} cell
   */
  solid(cell) {
    return this.#stance ? isSolid(this.#stance, cell) : !!cell?.name;
  }

  /**
   * Takes the steps whose time has passed, and returns the stances before and after the one that is under way. That one
   * is taken afresh in each frame, which is why a key shows in the very next.
   * @param {Stance} stance
   * @param {Move} way
   * @param {boolean} jump
   * @param {number} seconds
   */
  #walk(stance, way, jump, seconds) {
    const backlog = Math.max(stance.Waiting / stance.TickRate - BACKLOG, 0);
    this.#share += (seconds * stance.TickRate) / (1 + 2 * backlog);
    for (this.#jump ||= jump; ; this.#share--, this.#jump = jump) {
      const move = this.#jump ? { ...way, Jump: true } : way;
      const next = step(stance, move, this.#player.view.blocks);
      if (!move.X && !move.Z && !move.Jump && same(stance, next)) this.#share = 0; // At rest, no step is sent.
      if (this.#share < 1 || this.#pending.length >= MAX_PENDING) {
        [this.#stance, this.#share] = [stance, Math.min(this.#share, 1)];
        return [stance, next];
      }
      this.#pending.push(move);
      stance = next;
    }
  }

  /**
   * @param {number} yaw
   * @param {number} pitch
   * @param {number} now
   */
  #send(yaw, pitch, now) {
    const [sent, last] = [this.#sent, this.#done + this.#pending.length];
    const news = last !== sent.last || yaw !== sent.yaw || pitch !== sent.pitch;
    const unanswered = this.#pending.length > 0 || this.#player.view.applied < sent.sequence;
    if (news ? now - sent.at < SEND_MS : !unanswered || now - sent.at < REPEAT_MS) return;
    const sequence = this.#player.input(INPUT, { First: this.#done + 1, Moves: this.#pending, Yaw: yaw, Pitch: pitch });
    if (sequence > 0) this.#sent = { at: now, sequence, last, yaw, pitch };
  }

  /** Takes the pending steps again, from the server's word and through the latest blocks. */
  #reconcile() {
    const { view, self } = this.#player;
    const told = /** @type {Record<string, Stance | undefined>} */ (view.private)[STANCE];
    const before = this.#stance;
    if (!self) return;
    if (!told?.TickRate) {
      this.#stance = undefined;
      return;
    }
    this.#pending.splice(0, Math.max(told.Done - this.#done, 0));
    this.#done = Math.max(this.#done, told.Done); // A crash loses the server's count, and it then takes up ours.
    // A stance is made at each tick, so for a moment after a teleport only the pose, which is rounded, has the place.
    const { x, y, z } = self.position;
    const jumped = length(offset(self.position, vector(told.Position), told)) > 0.01 + Math.abs(y) * 1e-6;
    const start = jumped ? { ...told, Position: { X: x, Y: y, Z: z } } : told;
    this.#stance = this.#pending.reduce((stance, move) => step(stance, move, view.blocks), start);
    const error = before ? offset(vector(this.#stance.Position), vector(before.Position), told) : ZERO;
    if (length(error) === 0) return;
    this.corrections++;
    this.#error = moved(this.#error, error, 1);
    if (length(this.#error) > SNAP) this.#error = ZERO;
  }
}

/**
 * @param {number} forward
 * @param {number} right
 * @param {number} yaw
 * @returns {Move}
 */
function heading(forward, right, yaw) {
  const [sin, cos, scale] = [Math.sin(yaw), Math.cos(yaw), FULL_SPEED / Math.max(Math.hypot(forward, right), 1)];
  const whole = (/** @type {number} */ share) => Math.round(share * scale) | 0; // The server never reads a -0.
  return { X: whole(right * cos - forward * sin), Z: whole(-right * sin - forward * cos) };
}

/** @param {import("./step.js").Vec3} v */
function vector({ X, Y, Z }) {
  return { x: X, y: Y, z: Z };
}

/**
 * @param {Stance} a
 * @param {Stance} b
 */
function same(a, b) {
  const state = (/** @type {Stance} */ { Position: p, Velocity: v, Body }) => [
    p.X,
    p.Y,
    p.Z,
    v.X,
    v.Y,
    v.Z,
    Body.OnGround,
    Body.InFluid,
  ];
  const other = state(b);
  return state(a).every((value, i) => value === other[i]);
}
