import { heat } from "./palette.js";

const LEVELS = 64;
const SHADES = Array.from({ length: LEVELS + 1 }, (_, i) => [...heat(i / LEVELS), Math.min(70 + i * 5, 235)]);

/** A grid of counts as a picture. It costs the same to draw however many entities there are. */
export class DensityLayer {
  total = 0;
  #area;
  #image;

  /** @param {import("./sdk.js").Density} density */
  constructor({ x, z, cellWidth, columns, rows, counts }) {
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
    const hottest = Math.min(Math.max(most, 5 * mean), 12 * mean);
    counts.forEach((count, i) => {
      if (count > 0) pixels.data.set(SHADES[Math.round(LEVELS * Math.min(count / hottest, 1) ** 0.75)], 4 * i);
    });
    this.#image = new OffscreenCanvas(pixels.width, pixels.height);
    this.#image.getContext("2d")?.putImageData(pixels, 0, 0);
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {import("./camera.js").Camera} camera
   */
  draw(pen, camera) {
    pen.imageSmoothingEnabled = true;
    pen.drawImage(this.#image, ...camera.box(this.#area));
  }
}
