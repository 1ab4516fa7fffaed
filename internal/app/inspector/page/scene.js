import { call } from "./api.js";
import { drawBlocks } from "./blocklayer.js";
import { enclose, MAX_SCALE, overlap } from "./camera.js";
import { DensityLayer } from "./densitylayer.js";
import { drawEntities, drawRims, drawSelection } from "./entitylayer.js";
import { drawGrid, drawScale } from "./gridlayer.js";
import { GroundLayer } from "./groundlayer.js";
import { drawLabels, drawRegions } from "./regionlayer.js";
import { Blocks, CHUNK_WIDTH } from "./sdk.js";
import { Territory } from "./territory.js";
import { Tracks } from "./tracks.js";

/** @typedef {import("./sdk.js").Rectangle} Rectangle */

/**
 * @typedef {object} Styling
 * @property {boolean} byLoad
 * @property {{x: number, z: number}} [selected]
 * @property {{x: number, z: number}} [past] Where the selected entity used to be.
 * @property {(id: number) => string} nameOf
 * @property {number} now
 */

/** The server sends density while it gathers a view's entities. Waiting this long for them avoids a flash of it. */
const PATIENCE_MS = 700;
/** The most regions whose entities the server sends, and the most chunks whose blocks. */
const MAX_REGIONS = 256;
const MAX_CHUNKS = 4096;

/** All that is known of the world on the map. */
export class Scene {
  territory = new Territory();
  tracks = new Tracks();
  blocks = new Blocks();
  /**
   * Set in place of tracks and blocks while there are too many entities in view.
   * @type {DensityLayer | undefined}
   */
  density;
  /**
   * The number of entities in the last report, if that listed them.
   * @type {number | undefined}
   */
  population;
  #entitiesAt = performance.now();
  /** @type {Rectangle | undefined} */
  #occupied;
  #loaded;

  /**
   * @param {import("./api.js").WorldStatus} world
   * @param {() => void} loaded Is told when more is known of the ground or the extent.
   */
  constructor(world, loaded) {
    this.world = world;
    this.ground = world.NoTerrain ? new GroundLayer(world, loaded) : undefined;
    this.#loaded = loaded;
  }

  /**
   * @param {import("./api.js").Cluster} cluster
   * @param {import("./api.js").WorldStatus} world
   */
  update(cluster, world) {
    this.world = world;
    this.territory.update(cluster, world.Name, performance.now());
    this.#occupy([]);
  }

  /** Returns the rectangle that has all of the world. With no bounds it only grows, so a map that fits it is steady. */
  extent() {
    const { Bounds, RegionWidth: width } = this.world;
    return (
      Bounds ?? this.ground?.extent() ?? this.#occupied ?? { MinX: -width, MinZ: -width, MaxX: width, MaxZ: width }
    );
  }

  /** Finds the extent afresh. Storage knows of the regions that sleep and have only blocks. */
  async survey() {
    const { Name, Bounds, RegionWidth: width } = this.world;
    if (Bounds || this.ground) return;
    this.#occupied = undefined;
    this.#occupy([]);
    /** @type {{Regions?: {X: number, Z: number}[]}} */
    const { Regions = [] } = JSON.parse(await call("GET", ["worlds", Name, "map"]).catch(() => "{}"));
    this.#occupy(
      Regions.map(({ X, Z }) => ({ MinX: X * width, MinZ: Z * width, MaxX: (X + 1) * width, MaxZ: (Z + 1) * width })),
    );
    this.#loaded();
  }

  /** @param {Rectangle[]} areas */
  #occupy(areas) {
    const active = this.world.Extent ? [this.world.Extent] : this.territory.regions().map((region) => region.Area);
    this.#occupied = enclose([...areas, ...active, ...(this.#occupied ? [this.#occupied] : [])]);
  }

  /**
   * Says what the map leaves out and why, or returns "".
   * @param {Rectangle} area What is watched.
   * @param {number} scale
   */
  omission(area, scale) {
    if (this.ground?.isWide(area)) return "Zoom in to see entities. To watch so much of the map would wake it all.";
    if (this.density && !this.density.sparse) {
      return scale < MAX_SCALE
        ? "Too many entities to draw each. Zoom in to see them, and blocks."
        : "Too many entities to draw each, even this close. A query lists them.";
    }
    if (this.population === undefined) {
      const regions = this.territory.regions().filter((region) => overlap(region.Area, area));
      return regions.length > MAX_REGIONS
        ? `Over ${MAX_REGIONS} regions. Zoom in to see entities and blocks.`
        : "Counting…";
    }
    const { MinX, MinZ, MaxX, MaxZ } = this.world.Bounds ?? area;
    const chunks =
      chunksIn(Math.max(area.MinX, MinX), Math.min(area.MaxX, MaxX)) *
      chunksIn(Math.max(area.MinZ, MinZ), Math.min(area.MaxZ, MaxZ));
    return chunks > MAX_CHUNKS && !this.ground ? "Zoom in to see blocks." : "";
  }

  /**
   * @param {import("./sdk.js").Marker[]} markers
   * @param {Blocks} blocks
   */
  showEntities(markers, blocks) {
    this.#entitiesAt = performance.now();
    this.tracks.report(markers, this.#entitiesAt);
    this.blocks = blocks;
    this.density = undefined;
    this.population = markers.length;
  }

  /** @param {import("./sdk.js").Density} density */
  showDensity(density) {
    if (performance.now() - this.#entitiesAt < PATIENCE_MS) return;
    const layer = new DensityLayer(density);
    this.tracks.byId.clear();
    this.blocks = new Blocks();
    this.density = layer.total > 0 ? layer : undefined;
    this.population = undefined;
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {import("./camera.js").Camera} camera
   * @param {Styling} styling
   * @returns {boolean} Whether the next frame would differ.
   */
  draw(pen, camera, { byLoad, selected, past, nameOf, now }) {
    pen.fillStyle = "#080b12";
    pen.fillRect(0, 0, camera.width, camera.height);
    pen.save();
    pen.beginPath();
    // A clip of whole pixels needs no mask, which is slow without a GPU.
    const [left, top, width, height] = camera.box(this.world.Bounds ?? camera.area()).map(Math.round);
    pen.rect(left, top, width, height);
    pen.fillStyle = "#0c111b";
    pen.fill();
    pen.clip();
    if (!this.density || byLoad) drawGrid(pen, camera);
    this.ground?.draw(pen, camera, now);
    if (!byLoad || this.density?.sparse) this.density?.draw(pen, camera);
    const painting = drawBlocks(pen, camera, this.blocks);
    const filled = byLoad || !(this.density || this.ground);
    const glowing = drawRegions(pen, camera, this.territory, { byLoad, filled, now });
    pen.restore();
    if (this.ground) drawRims(pen, camera, this.tracks.byId.values());
    drawEntities(pen, camera, this.tracks.byId.values(), nameOf);
    drawLabels(pen, camera, this.territory, byLoad);
    if (past) drawSelection(pen, camera, past, true);
    if (selected) drawSelection(pen, camera, selected);
    drawScale(pen, camera);
    return painting || glowing;
  }
}

/**
 * @param {number} from
 * @param {number} to
 */
function chunksIn(from, to) {
  return Math.ceil(to / CHUNK_WIDTH) - Math.floor(from / CHUNK_WIDTH);
}
