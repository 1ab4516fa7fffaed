import { drawBlocks } from "./blocklayer.js";
import { DensityLayer } from "./densitylayer.js";
import { drawEntities, drawRims, drawSelection } from "./entitylayer.js";
import { drawGrid, drawScale } from "./gridlayer.js";
import { GroundLayer } from "./groundlayer.js";
import { drawRegions } from "./regionlayer.js";
import { Blocks } from "./sdk.js";
import { Territory } from "./territory.js";
import { Tracks } from "./tracks.js";

/**
 * @typedef {object} Styling
 * @property {boolean} byLoad
 * @property {{x: number, z: number}} [selected]
 * @property {(id: number) => string} nameOf
 * @property {number} now
 */

/** The server sends density while it gathers a view's entities. Waiting this long for them avoids a flash of it. */
const PATIENCE_MS = 700;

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
   * The number of entities in the last report, once there has been one.
   * @type {number | undefined}
   */
  population;
  #entitiesAt = performance.now();

  /**
   * @param {import("./api.js").WorldStatus} world
   * @param {() => void} loaded Is told when more of the ground has come.
   */
  constructor(world, loaded) {
    this.world = world;
    this.ground = world.NoTerrain ? new GroundLayer(world, loaded) : undefined;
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
    this.population = this.density?.total;
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {import("./camera.js").Camera} camera
   * @param {Styling} styling
   * @returns {boolean} Whether the next frame would differ.
   */
  draw(pen, camera, { byLoad, selected, nameOf, now }) {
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
    if (!byLoad) this.density?.draw(pen, camera);
    const painting = drawBlocks(pen, camera, this.blocks);
    const filled = byLoad || !(this.density || this.ground);
    const glowing = drawRegions(pen, camera, this.territory, { byLoad, filled, now });
    pen.restore();
    if (this.ground) drawRims(pen, camera, this.tracks.byId.values());
    drawEntities(pen, camera, this.tracks.byId.values(), nameOf);
    if (selected) drawSelection(pen, camera, selected);
    drawScale(pen, camera);
    return painting || glowing;
  }
}
