import { Camera } from "./camera.js";
import { find, onClick, setText } from "./dom.js";
import { readGestures } from "./gestures.js";
import { drawScale } from "./gridlayer.js";
import { css } from "./runlayers.js";
import { bindShortcuts } from "./shortcuts.js";

/** @typedef {import("./runlayers.js").Painted} Painted */
/** @typedef {import("./sdk.js").Rectangle} Rectangle */
/** @typedef {(pen: CanvasRenderingContext2D, camera: Camera) => void} Drawing */

const ZOOM_STEP = 1.5;
/** How near to an entity a click must be, in pixels. */
const REACH = 14;

/** The canvas of a run, which shows the last picture wherever the camera has since gone. */
export class RunMap {
  /** @type {Rectangle | undefined} */
  bounds;
  #canvas = find("map", HTMLCanvasElement);
  #camera = new Camera();
  #changed;
  /** @type {Drawing[]} */
  #drawings = [];
  /** @type {Rectangle | undefined} All that there is to see. */
  #extent;
  /** Set until the user moves the camera. Meanwhile it keeps everything in view. */
  #fitted = true;
  /** @type {{X: number, Z: number} | undefined} */
  #marked;

  /**
   * @param {() => void} changed Is called when the view has.
   * @param {(point: {x: number, z: number}, within: number) => void} pick
   */
  constructor(changed, pick) {
    const camera = this.#camera;
    this.#changed = changed;
    new ResizeObserver(() => {
      Object.assign(camera, { width: this.#canvas.clientWidth || 1, height: this.#canvas.clientHeight || 1 });
      this.#move(() => {}, this.#fitted);
    }).observe(this.#canvas);
    /** @type {(right: number, down: number) => void} */
    const pan = (right, down) => this.#move(() => camera.pan(right, down));
    /** @type {(factor: number, at?: import("./gestures.js").Pixel) => void} */
    const zoom = (factor, at) => this.#move(() => camera.zoom(factor, at?.left, at?.top));
    readGestures(this.#canvas, {
      pan,
      zoom,
      tap: ({ left, top }) => pick(camera.pointAt(left, top), Math.max(REACH / camera.scale, Math.SQRT1_2)),
      hover: (at) => this.#describe(at ? camera.pointAt(at.left, at.top) : camera),
    });
    onClick("zoom-in", () => zoom(ZOOM_STEP));
    onClick("zoom-out", () => zoom(1 / ZOOM_STEP));
    onClick("fit", () => this.#move(() => {}, true));
    bindShortcuts(pan);
  }

  /** @returns {Record<string, number>} The parameters of a picture. */
  view() {
    const { MinX, MinZ, MaxX, MaxZ } = this.#camera.area(REACH);
    return { minX: MinX, minZ: MinZ, maxX: MaxX, maxZ: MaxZ, scale: this.#camera.scale * devicePixelRatio };
  }

  /** @param {Painted[]} layers */
  show(layers) {
    this.#drawings = layers.flatMap((layer) => [rasterOf(layer), dotsOf(layer)]);
    const areas = this.bounds ? [this.bounds] : [this.#extent, ...layers.map(({ Extent }) => Extent)];
    const [before, extent] = [JSON.stringify(this.#extent), union(areas.filter((area) => area !== undefined))];
    this.#extent = extent;
    if (this.#fitted && JSON.stringify(extent) !== before) this.#move(() => {}, true);
    else this.#draw();
  }

  /** @param {{X: number, Z: number} | undefined} position */
  mark(position) {
    this.#marked = position;
    this.#draw();
  }

  /** @param {() => void} move */
  #move(move, fitted = false) {
    move();
    this.#fitted = fitted;
    if (this.#extent && fitted) this.#camera.fit(this.#extent);
    if (this.#extent) this.#camera.keepWithin(this.#extent);
    this.#describe(this.#camera);
    this.#draw();
    this.#changed();
  }

  /** @param {{x: number, z: number}} point */
  #describe({ x, z }) {
    setText("place", `X ${Math.floor(x)}  Z ${Math.floor(z)}`);
  }

  #draw() {
    const [canvas, camera] = [this.#canvas, this.#camera];
    const [width, height] = [camera.width, camera.height].map((size) => Math.round(size * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const pen = canvas.getContext("2d", { alpha: false });
    if (!pen) return;
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.font = `600 11px ${getComputedStyle(canvas).fontFamily}`;
    pen.fillStyle = "#080b12";
    pen.fillRect(0, 0, camera.width, camera.height);
    pen.fillStyle = "#101623";
    if (this.bounds) pen.fillRect(...camera.box(this.bounds));
    for (const draw of this.#drawings) draw(pen, camera);
    if (this.#marked) {
      pen.beginPath();
      pen.arc(camera.left(this.#marked.X), camera.top(this.#marked.Z), Math.max(9, camera.scale), 0, 2 * Math.PI);
      Object.assign(pen, { strokeStyle: "#fff", lineWidth: 2 }).stroke();
    }
    drawScale(pen, camera);
  }
}

/**
 * @param {Rectangle[]} areas
 * @returns {Rectangle | undefined}
 */
function union(areas) {
  if (areas.length === 0) return undefined;
  const all = (/** @type {keyof Rectangle} */ edge) => areas.map((area) => area[edge]);
  const [MinX, MinZ] = [Math.min(...all("MinX")), Math.min(...all("MinZ"))];
  return { MinX, MinZ, MaxX: Math.max(...all("MaxX")), MaxZ: Math.max(...all("MaxZ")) };
}

/**
 * @param {Painted} layer
 * @returns {Drawing}
 */
function rasterOf({ Raster, colours, dimmed }) {
  if (!Raster) return () => {};
  const { X, Z, Step, Width, Depth } = Raster;
  const opaque = new Uint32Array(Uint8Array.from(colours.flatMap((colour) => [...colour, 255])).buffer).fill(0, 0, 1);
  const [shades, pixels] = [atob(Raster.Shades), new ImageData(Width, Depth)];
  const words = new Uint32Array(pixels.data.buffer);
  for (let i = 0; i < shades.length; i++) words[i] = opaque[shades.charCodeAt(i)];
  const image = new OffscreenCanvas(Width, Depth);
  image.getContext("2d")?.putImageData(pixels, 0, 0);
  return (pen, camera) => {
    // With no smoothing, each pixel has the colour of one cell, and is never a blend of several.
    // It is drawn as a pattern, since Firefox smooths any image that drawImage shrinks.
    const pattern = pen.createPattern(image, "repeat");
    const box = camera.box({ MinX: X, MinZ: Z, MaxX: X + Width * Step, MaxZ: Z + Depth * Step });
    // An edge within a pixel would be blended.
    const [left, top, width, height] = box.map((size, i) => (i < 2 ? Math.round(size) : Math.ceil(size)));
    pattern?.setTransform({ a: width / Width, d: height / Depth, e: left, f: top });
    Object.assign(pen, { imageSmoothingEnabled: false, globalAlpha: dimmed ? 0.5 : 1, fillStyle: pattern });
    pen.fillRect(left, top, width, height);
    pen.globalAlpha = 1;
  };
}

/**
 * @param {Painted} layer
 * @returns {Drawing}
 */
function dotsOf({ Dots, colours }) {
  if (!Dots) return () => {};
  const [shades, styles] = [atob(Dots.Shades), colours.map(css)];
  return (pen, camera) => {
    const side = Math.round(Math.min(Math.max(camera.scale * 0.7, 3), 10));
    Dots.X.forEach((x, i) => {
      pen.fillStyle = styles[shades.charCodeAt(i)];
      pen.fillRect(Math.round(camera.left(x) - side / 2), Math.round(camera.top(Dots.Z[i]) - side / 2), side, side);
    });
  };
}
