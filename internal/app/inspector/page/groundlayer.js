import { call } from "./api.js";
import { enclose, overlap } from "./camera.js";
import { blockColour } from "./sdk.js";

/** @typedef {import("./camera.js").Camera} Camera */
/** @typedef {import("./sdk.js").Rectangle} Rectangle */

/**
 * @typedef {object} Surface A region from above, as the server gives it.
 * @property {number} Width
 * @property {number} Step
 * @property {string[]} Names
 * @property {number[]} Tops
 * @property {number[]} Grounds
 * @property {number[]} Heights
 * @property {number[]} Depths
 */

/**
 * @typedef {object} Tile One region.
 * @property {number} x
 * @property {number} z
 * @property {Rectangle} area
 * @property {{step: number, image: OffscreenCanvas, names: string[], tops: Uint32Array}} [painting]
 * @property {number} askedAt
 * @property {boolean} [loading]
 * @property {boolean} [failed]
 */

const REQUESTS_AT_ONCE = 3;
/** The most samples along a tile that the server gives, and the fewest that are worth asking for. */
const MAX_SIDE = 1024;
const MIN_SIDE = 8;
/** With at most so many tiles in view, they are read again now and then, and their regions are watched. */
const FEW_TILES = 40;
/** Each tile in view adds this to the time between two readings of one. */
const REFRESH_MS = 700;
const LIST_MS = 30_000;
/** Past this, tiles that are out of view are forgotten. */
const MAX_SAMPLES = 8_000_000;

/**
 * The terrain of a world that has a map of its own. It comes from storage a region at a time, as finely as the zoom
 * needs, and so wakes nothing.
 */
export class GroundLayer {
  /** @type {Map<string, Tile>} */
  #tiles = new Map();
  #listedAt = -Infinity;
  #world;
  #changed;

  /**
   * @param {import("./api.js").WorldStatus} world
   * @param {() => void} changed
   */
  constructor(world, changed) {
    this.#world = world;
    this.#changed = changed;
  }

  extent() {
    return enclose([...this.#tiles.values()].map((tile) => tile.area));
  }

  /**
   * Reports whether to watch an area would wake too much of the map.
   * @param {Rectangle} area
   */
  isWide(area) {
    return this.#within(area).length > FEW_TILES;
  }

  /**
   * Returns the name of the highest block or fluid at a point, or "".
   * @param {{x: number, z: number}} point
   */
  nameAt({ x, z }) {
    const width = this.#world.RegionWidth;
    const tile = this.#tiles.get(`${Math.floor(x / width)},${Math.floor(z / width)}`);
    if (!tile?.painting) return "";
    const { step, image, names, tops } = tile.painting;
    return names[tops[Math.floor((z - tile.area.MinZ) / step) * image.width + Math.floor((x - tile.area.MinX) / step)]];
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Camera} camera
   * @param {number} now
   */
  draw(pen, camera, now) {
    if (now - this.#listedAt > LIST_MS) this.#list(now);
    const shown = this.#within(camera.area());
    for (const { area, painting } of shown) {
      if (!painting) continue;
      // Whole pixels leave no seam between two tiles.
      const [left, top] = [camera.left(area.MinX), camera.top(area.MinZ)].map(Math.round);
      const [right, bottom] = [camera.left(area.MaxX), camera.top(area.MaxZ)].map(Math.round);
      pen.imageSmoothingEnabled = camera.scale * painting.step < 1;
      pen.drawImage(painting.image, left, top, Math.max(right - left, 1), Math.max(bottom - top, 1));
    }
    this.#loadSome(shown, camera, now);
  }

  /** @param {Rectangle} area */
  #within(area) {
    return [...this.#tiles.values()].filter((tile) => overlap(tile.area, area));
  }

  /** @param {number} now */
  async #list(now) {
    this.#listedAt = now;
    const reply = await call("GET", ["worlds", this.#world.Name, "map"]).catch(() => undefined);
    if (reply === undefined) this.#listedAt -= LIST_MS - REFRESH_MS;
    const width = this.#world.RegionWidth;
    for (const { X: x, Z: z } of reply ? JSON.parse(reply).Regions : []) {
      const area = { MinX: x * width, MinZ: z * width, MaxX: (x + 1) * width, MaxZ: (z + 1) * width };
      if (!this.#tiles.has(`${x},${z}`)) this.#tiles.set(`${x},${z}`, { x, z, area, askedAt: -Infinity });
    }
    this.#changed();
  }

  /**
   * @param {Tile[]} shown
   * @param {Camera} camera
   * @param {number} now
   */
  #loadSome(shown, camera, now) {
    const width = this.#world.RegionWidth;
    const wanted = Math.min(2 ** Math.floor(-Math.log2(camera.scale)), width / MIN_SIDE);
    const step = Math.max(wanted, 2 ** Math.ceil(Math.log2(width / MAX_SIDE)), 1);
    const due = (/** @type {Tile} */ tile) => {
      const old = now - tile.askedAt > REFRESH_MS * Math.min(shown.length, FEW_TILES);
      if (tile.failed) return old;
      return !tile.painting || tile.painting.step > step || (old && shown.length <= FEW_TILES);
    };
    const distance = (/** @type {Tile} */ { x, z }) =>
      Math.hypot(x + 0.5 - camera.x / width, z + 0.5 - camera.z / width);
    const room = REQUESTS_AT_ONCE - [...this.#tiles.values()].filter((tile) => tile.loading).length;
    const next = shown.filter((tile) => !tile.loading && due(tile)).sort((a, b) => distance(a) - distance(b));
    for (const tile of next.slice(0, room)) this.#load(tile, step, now);
    if (next.length > 0 && room > 0) this.#forgetSome(new Set(shown));
  }

  /**
   * @param {Tile} tile
   * @param {number} step
   * @param {number} now
   */
  async #load(tile, step, now) {
    Object.assign(tile, { loading: true, askedAt: now });
    try {
      const path = ["worlds", this.#world.Name, "map", tile.x, tile.z];
      /** @type {Surface} */
      const surface = JSON.parse(await call("GET", path, undefined, { step }));
      tile.painting = { step, image: paint(surface), names: surface.Names, tops: Uint32Array.from(surface.Tops) };
      tile.failed = false;
    } catch {
      tile.failed = true; // The page says so when it has lost its server.
    }
    tile.loading = false;
    this.#changed();
  }

  /** @param {Set<Tile>} shown */
  #forgetSome(shown) {
    let samples = 0;
    for (const tile of [...this.#tiles.values()].sort((a, b) => b.askedAt - a.askedAt)) {
      samples += tile.painting?.tops.length ?? 0;
      if (samples > MAX_SAMPLES && !shown.has(tile)) tile.painting = undefined;
    }
  }
}

/**
 * Colours each sample by its block, as if lit from the north-west. A fluid shows its bed where it is shallow.
 * @param {Surface} surface
 */
function paint({ Width, Step, Names, Tops, Grounds, Heights, Depths }) {
  const colours = Names.map(blockColour);
  const pixels = new ImageData(Width, Width);
  for (let i = 0; i < Tops.length; i++) {
    if (Tops[i] === 0) continue;
    const rise = (/** @type {number} */ from) => (Tops[from] ? Heights[i] - Heights[from] : 0);
    const slope = ((i % Width > 0 ? rise(i - 1) : 0) + rise(i - Width)) / Step;
    const light = (1 + 0.3 * Math.tanh(slope / 3)) * (1 - 0.3 * Math.tanh(Depths[i] / 30));
    const bed = Tops[i] !== Grounds[i] && Grounds[i] !== 0 ? 0.45 / (1 + Depths[i] / 2) : 0;
    for (let channel = 0; channel < 3; channel++) {
      pixels.data[4 * i + channel] =
        light * ((1 - bed) * colours[Tops[i]][channel] + bed * colours[Grounds[i]][channel]);
    }
    pixels.data[4 * i + 3] = 255;
  }
  const image = new OffscreenCanvas(Width, Width);
  image.getContext("2d")?.putImageData(pixels, 0, 0);
  return image;
}
