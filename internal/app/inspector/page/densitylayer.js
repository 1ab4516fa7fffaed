import { overlap } from "./camera.js";
import { heat } from "./palette.js";

/** The server sends this many one by one, unless they are in too many regions. */
const FEW_ENTITIES = 4000;
const LEVELS = 64;
const SHADES = Array.from({ length: LEVELS + 1 }, (_, i) => [...heat(i / LEVELS), Math.min(70 + i * 5, 235)]);

/** A grid of counts as a picture. It costs the same to draw however many entities there are. */
export class DensityLayer {
  total = 0;
  #area;
  #image;
  #grid;

  /** @param {import("./sdk.js").Density} density */
  constructor(density) {
    const { x, z, cellWidth, columns, rows, counts } = density;
    this.#grid = density;
    this.#area = { MinX: x, MinZ: z, MaxX: x + columns * cellWidth, MaxZ: z + rows * cellWidth };
    const pixels = new ImageData(Math.max(columns, 1), Math.max(rows, 1));
    let [most, occupied] = [0, 0];
    for (const count of counts) {
      this.total += count;
      most = Math.max(most, count);
      if (count > 0) occupied++;
    }
    // An even crowd is cool, and one dense cell does not leave all the others dark.
    const mean = this.total / Math.max(occupied, 1);
    const hottest = this.sparse ? most / 2 : Math.min(Math.max(most, 5 * mean), 12 * mean);
    counts.forEach((count, i) => {
      if (count > 0) pixels.data.set(SHADES[Math.round(LEVELS * Math.min(count / hottest, 1) ** 0.75)], 4 * i);
    });
    this.#image = new OffscreenCanvas(pixels.width, pixels.height);
    this.#image.getContext("2d")?.putImageData(pixels, 0, 0);
  }

  /** Whether it stands for few entities, each of which must then catch the eye. */
  get sparse() {
    return this.total <= FEW_ENTITIES;
  }

  /**
   * Counts the entities in the cells that overlap an area.
   * @param {import("./sdk.js").Rectangle} area
   */
  within(area) {
    const { x, z, cellWidth, columns, counts } = this.#grid;
    return counts.reduce((sum, count, i) => {
      const [MinX, MinZ] = [x + (i % columns) * cellWidth, z + Math.floor(i / columns) * cellWidth];
      return count > 0 && overlap(area, { MinX, MinZ, MaxX: MinX + cellWidth, MaxZ: MinZ + cellWidth })
        ? sum + count
        : sum;
    }, 0);
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {import("./camera.js").Camera} camera
   */
  draw(pen, camera) {
    pen.imageSmoothingEnabled = !this.sparse;
    pen.drawImage(this.#image, ...camera.box(this.#area));
  }
}
