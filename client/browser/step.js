// One step of a walking player, as game/physics takes it. The arithmetic keeps the server's order, so that it gives the
// same bits; client/testdata/steps.json holds it to that.

import { wrap } from "./space.js";

/** @typedef {{X: number, Y: number, Z: number}} Vec3 */
/** @typedef {{X: number, Z: number, Jump?: boolean}} Move In thousandths of full speed, along the world's axes. */
/** @typedef {{name: string, fluid: string} | undefined} Cell */
/** @typedef {{at(x: number, y: number, z: number): Cell}} Ground */

/**
 * @typedef {object} Body
 * @property {number} Width
 * @property {number} Height
 * @property {number} Step
 * @property {number} Weight
 * @property {number} Buoyancy
 * @property {boolean} OnGround
 * @property {boolean} InFluid
 */

/**
 * The private component physics.Stance.
 * @typedef {object} Stance
 * @property {number} Done The number of the last step that was taken.
 * @property {number} Waiting How many more moves the server holds.
 * @property {Vec3} Position
 * @property {Vec3} Velocity
 * @property {Body} Body
 * @property {{Speed: number, JumpHeight: number, Acceleration: number, AirAcceleration: number}} Gait
 * @property {number} TickRate
 * @property {number} Gravity
 * @property {number} Drag
 * @property {number} Reach
 * @property {string[] | null} Passable
 * @property {string[] | null} Except
 * @property {string[] | null} Fluid
 * @property {import("./protocol.js").Rectangle} Bounds
 * @property {boolean} Wrap
 */

export const FULL_SPEED = 1000;
/** How far a box may overlap a cell and still only touch it. */
const SKIN = 1e-6;
const SWIM_SPEED = 4;
/** The furthest that one step goes up or down. */
const MAX_DROP = 64;
/** Beyond this height, up or down, every cell is solid. */
const MAX_HEIGHT = 999_999_000;

/**
 * @param {Stance} before
 * @param {Move} move
 * @param {Ground} ground
 * @returns {Stance}
 */
export function step(before, move, ground) {
  const s = { ...before, Velocity: { ...before.Velocity }, Body: { ...before.Body } };
  const box = new Box(s, ground, s.Position);
  const dt = 1 / s.TickRate;
  steer(s, move, dt);
  advance(s, box, dt);
  const confine = (/** @type {number} */ x, /** @type {number} */ low, /** @type {number} */ high) =>
    Math.min(Math.max(s.Wrap ? wrap(x, low, high) : x, low), high - SKIN);
  const { MinX, MaxX, MinZ, MaxZ } = s.Bounds;
  s.Position = { X: confine(box.at.X, MinX, MaxX), Y: box.at.Y, Z: confine(box.at.Z, MinZ, MaxZ) };
  return s;
}

/**
 * @param {Stance} stance
 * @param {Cell} cell
 */
export function isSolid({ Passable, Except, Fluid }, cell) {
  return !!cell?.name && (!matches(Passable, cell.name) || matches(Except, cell.name)) && !matches(Fluid, cell.name);
}

/**
 * @param {string[] | null} patterns
 * @param {string} name
 */
function matches(patterns, name) {
  return !!patterns?.some((pattern) => {
    const anyStart = pattern.startsWith("*");
    const rest = anyStart ? pattern.slice(1) : pattern;
    if (!rest.endsWith("*")) return anyStart ? name.endsWith(rest) : name === rest;
    return anyStart ? name.includes(rest.slice(0, -1)) : name.startsWith(rest.slice(0, -1));
  });
}

/**
 * @param {number} x
 * @param {number} z
 */
function across(x, z) {
  return Math.sqrt(x * x + z * z); // Math.hypot rounds in its own way.
}

/**
 * @param {Stance} s
 * @param {Move} move
 * @param {number} dt
 */
function steer({ Velocity: v, Body: body, Gait: gait, Gravity }, move, dt) {
  const scale = gait.Speed / Math.max(across(move.X, move.Z), FULL_SPEED);
  const [x, z] = [move.X * scale, move.Z * scale];
  const most = (body.OnGround || body.InFluid ? gait.Acceleration : gait.AirAcceleration) * dt;
  const gap = across(x - v.X, z - v.Z);
  [v.X, v.Z] = gap > most ? [v.X + (x - v.X) * (most / gap), v.Z + (z - v.Z) * (most / gap)] : [x, z];
  if (move.Jump && body.InFluid) v.Y = Math.max(v.Y, SWIM_SPEED);
  else if (move.Jump && body.OnGround) v.Y = Math.sqrt(Math.max(2 * Gravity * body.Weight * gait.JumpHeight, 0));
}

/**
 * @param {Stance} s
 * @param {Box} box
 * @param {number} dt
 */
function advance({ Velocity: v, Body: body, Gravity, Drag, Reach }, box, dt) {
  const { buried, wet } = box.probe();
  body.InFluid = wet;
  if (buried) {
    box.escape();
    v.X = v.Y = v.Z = 0;
    return;
  }
  let fall = Gravity * body.Weight * dt;
  if (wet) {
    const left = 1 / (1 + Drag * dt);
    [fall, v.X, v.Y, v.Z] = [fall * (1 - body.Buoyancy), v.X * left, v.Y * left, v.Z * left];
  }
  const meanY = v.Y - fall / 2;
  v.Y -= fall;
  const [x, y, z] = [v.X * dt, meanY * dt, v.Z * dt];
  const over = Math.max(Math.abs(x) / Reach, Math.abs(z) / Reach, Math.abs(y) / MAX_DROP, 1);
  const hit = box.move({ X: x / over, Y: y / over, Z: z / over }, body.OnGround || wet ? body.Step : 0);
  [v.X, v.Y, v.Z] = [hit.X ? 0 : v.X, hit.Y ? 0 : v.Y, hit.Z ? 0 : v.Z];
  body.OnGround = hit.Y && meanY < 0;
}

/** A body on its way through the blocks, one axis at a time. */
class Box {
  /** @type {Stance} */
  #stance;
  /** @type {Ground} */
  #ground;

  /**
   * @param {Stance} stance
   * @param {Ground} ground
   * @param {Vec3} at The middle of its base.
   */
  constructor(stance, ground, at) {
    [this.#stance, this.#ground] = [stance, ground];
    this.at = { ...at };
  }

  /** Looks at the cells on the upright line through the box's middle. */
  probe() {
    const { X, Y, Z } = this.at;
    let [buried, wet] = [false, false];
    for (let y = Math.floor(Y + SKIN); y <= Math.floor(Y + this.#stance.Body.Height - SKIN); y++) {
      const cell = this.#ground.at(Math.floor(X), y, Math.floor(Z));
      buried ||= isSolid(this.#stance, cell);
      wet ||= !!cell?.fluid || (!!cell?.name && matches(this.#stance.Fluid, cell.name));
    }
    return { buried, wet };
  }

  /** Lifts a buried box onto the block that its feet are in, if there is room. */
  escape() {
    const lifted = new Box(this.#stance, this.#ground, { ...this.at, Y: Math.floor(this.at.Y + SKIN) + 1 });
    if (!lifted.probe().buried) this.at = lifted.at;
  }

  /**
   * Goes as far along a way as it can, up a ledge if that gets it further, and says along which axes it was stopped.
   * @param {Vec3} way
   * @param {number} ledge
   */
  move(way, ledge) {
    const Y = this.#slide("Y", way.Y);
    const from = { ...this.at };
    const hit = { X: this.#slide("X", way.X), Z: this.#slide("Z", way.Z), Y };
    if (ledge === 0 || (!hit.X && !hit.Z)) return hit;
    const climber = new Box(this.#stance, this.#ground, from);
    climber.#slide("Y", ledge);
    const above = {
      X: climber.#slide("X", way.X),
      Z: climber.#slide("Z", way.Z),
      Y: climber.#slide("Y", from.Y - climber.at.Y),
    };
    const gone = (/** @type {Box} */ { at }) => across(at.X - from.X, at.Z - from.Z);
    if (!above.Y || gone(climber) <= gone(this) + SKIN) return hit;
    this.at = climber.at;
    return above;
  }

  /**
   * Moves up to the first solid layer of cells past the one that it is in, and reports whether there was one.
   * @param {keyof Vec3} axis
   * @param {number} by
   */
  #slide(axis, by) {
    const [{ X, Y, Z }, { Width, Height }, at] = [this.at, this.#stance.Body, this.at[axis]];
    const half = Width / 2 - SKIN;
    const low = { X: Math.floor(X - half), Y: Math.floor(Y + SKIN), Z: Math.floor(Z - half) };
    const high = { X: Math.floor(X + half), Y: Math.floor(Y + Height - SKIN), Z: Math.floor(Z + half) };
    const [below, above] = axis === "Y" ? [0, Height] : [Width / 2, Width / 2];
    const inside = axis === "Y" ? (by > 0 ? high : low).Y : Math.floor(at);
    const entered = (/** @type {number} */ layer) => (by > 0 ? layer < at + above + by : layer + 1 > at - below + by);
    for (let layer = inside + Math.sign(by); by !== 0 && entered(layer); layer += Math.sign(by)) {
      low[axis] = high[axis] = layer;
      if (!this.#anySolid(low, high)) continue;
      this.at[axis] = by > 0 ? Math.max(at, layer - above) : Math.min(at, layer + 1 + below);
      return true;
    }
    this.at[axis] = at + by;
    return false;
  }

  /**
   * @param {Vec3} low
   * @param {Vec3} high
   */
  #anySolid(low, high) {
    for (let y = low.Y; y <= high.Y; y++) {
      for (let z = low.Z; z <= high.Z; z++) {
        for (let x = low.X; x <= high.X; x++) {
          if (Math.abs(y) > MAX_HEIGHT || isSolid(this.#stance, this.#ground.at(x, y, z))) return true;
        }
      }
    }
    return false;
  }
}
