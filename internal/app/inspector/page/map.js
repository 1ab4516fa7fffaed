import { blockNameAt } from "./blocklayer.js";
import { Camera } from "./camera.js";
import { find, onClick, setText } from "./dom.js";
import { readGestures } from "./gestures.js";
import { Names } from "./names.js";

/** @typedef {import("./gestures.js").Pixel} Pixel */
/** @typedef {import("./sdk.js").Rectangle} Rectangle */

export const ZOOM_STEP = 1.5;
/** How near to an entity a click must be, in pixels. */
const REACH = 14;
/** Pixels watched beyond each edge, so that a pan uncovers entities that are known already. */
const OVERSCAN = 64;
/** The server takes 120 frames a second, and some screens draw more often than that. */
const AIM_MS = 60;
/** The least scale at which an entity is followed. */
const CLOSE_UP = 3;

/** The canvas: where it looks, and when it is drawn. It draws only while something changes. */
export class WorldMap {
  canvas = find("map", HTMLCanvasElement);
  camera = new Camera();
  /** @type {import("./scene.js").Scene | undefined} */
  scene;
  #selection;
  #aim;
  #names = new Names(() => this.redraw());
  /** Set until the user moves the camera, so that a resize fits the world again. */
  #fitted = true;
  #byLoad = false;
  /** @type {Pixel | undefined} */
  #hover;
  #due = false;
  #aiming = false;

  /**
   * @param {import("./selection.js").Selection} selection
   * @param {(world: string, area: Rectangle) => void} aim Is told what to watch.
   */
  constructor(selection, aim) {
    this.#selection = selection;
    this.#aim = aim;
    selection.onChange(() => this.redraw());
    new ResizeObserver(() => this.#resize()).observe(this.canvas);
    readGestures(this.canvas, {
      pan: (right, down) => this.pan(right, down),
      zoom: (factor, at) => this.zoom(factor, at),
      tap: (at) => this.#tap(at),
      hover: (at) => {
        this.#hover = at;
        this.canvas.classList.toggle("pointing", at !== undefined && this.#trackAt(at) !== undefined);
        this.#describePlace();
      },
    });
    onClick("zoom-in", () => this.zoom(ZOOM_STEP));
    onClick("zoom-out", () => this.zoom(1 / ZOOM_STEP));
    onClick("fit", () => this.fit());
    find("colouring", HTMLElement).addEventListener("change", ({ target }) => {
      this.#byLoad = target instanceof HTMLInputElement && target.value === "load";
      this.redraw();
    });
  }

  /** @param {import("./scene.js").Scene} scene */
  show(scene) {
    this.scene = scene;
    if (!this.#selection.following) this.fit();
    this.redraw();
  }

  fit() {
    if (!this.scene) return;
    const { Bounds, RegionWidth: width } = this.scene.world;
    const extent = Bounds ?? this.scene.ground?.extent() ?? this.scene.territory.extent();
    this.camera.fit(extent ?? { MinX: -width, MinZ: -width, MaxX: width, MaxZ: width });
    this.#selection.follow(false);
    this.#fitted = true;
    this.redraw();
  }

  /** Fits the world again, unless the user has moved the camera. */
  refit() {
    if (this.#fitted && !this.#selection.following) this.fit();
    this.redraw();
  }

  /**
   * @param {number} right
   * @param {number} down
   */
  pan(right, down) {
    this.camera.pan(right, down);
    this.#selection.follow(false);
    this.#fitted = false;
    this.redraw();
  }

  /**
   * @param {number} factor
   * @param {Pixel} [at]
   */
  zoom(factor, at) {
    this.camera.zoom(factor, at?.left, at?.top);
    this.#fitted = false;
    this.redraw();
  }

  /** Zooms in far enough to tell one entity from the next. */
  closeIn() {
    this.zoom(Math.max(CLOSE_UP / this.camera.scale, 1));
  }

  /** Selects the entity nearest to the centre or, if one is selected, the next further out. */
  selectNext() {
    const tracks = this.scene?.tracks.near(this.camera, Infinity) ?? [];
    const next = tracks.at((tracks.findIndex((track) => track.id === this.#selection.id) + 1) % tracks.length);
    if (next) this.#selection.select(next.id);
  }

  redraw() {
    if (!this.#due) requestAnimationFrame(() => this.#draw());
    this.#due = true;
  }

  #resize() {
    Object.assign(this.camera, { width: this.canvas.clientWidth || 1, height: this.canvas.clientHeight || 1 });
    this.refit();
  }

  #draw() {
    this.#due = false;
    const { scene, camera } = this;
    const pen = this.#pen();
    if (!scene || !pen) return;
    const now = performance.now();
    const gliding = scene.tracks.advance(now);
    const { id, place, following } = this.#selection;
    const selected = scene.tracks.byId.get(id) ?? (place?.world === scene.world.Name ? place : undefined);
    if (following && selected) Object.assign(camera, { x: selected.x, z: selected.z });
    if (scene.world.Bounds) camera.keepWithin(scene.world.Bounds);
    const changing = scene.draw(pen, camera, {
      byLoad: this.#byLoad,
      selected,
      nameOf: (id) => this.#names.of(id),
      now,
    });
    if (gliding || changing) this.redraw();
    this.#describePlace();
    this.#aimSoon();
  }

  /** Returns the canvas's context, set up for its present size and the screen's pixels. */
  #pen() {
    const { canvas, camera } = this;
    const [width, height] = [camera.width, camera.height].map((size) => Math.round(size * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const pen = canvas.getContext("2d", { alpha: false });
    if (!pen) return undefined;
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.font = `600 11px ${getComputedStyle(canvas).fontFamily}`;
    return pen;
  }

  #aimSoon() {
    if (this.#aiming) return;
    this.#aiming = true;
    setTimeout(() => {
      this.#aiming = false;
      const area = this.camera.area(OVERSCAN);
      const nothing = { ...area, MaxX: area.MinX, MaxZ: area.MinZ };
      if (this.scene) this.#aim(this.scene.world.Name, this.scene.ground?.isWide(area) ? nothing : area);
    }, AIM_MS);
  }

  /** @param {Pixel} at */
  #tap(at) {
    if (this.scene?.density) this.zoom(ZOOM_STEP ** 2, at);
    else this.#selection.select(this.#trackAt(at)?.id ?? 0);
  }

  /** @param {Pixel} at */
  #trackAt({ left, top }) {
    return this.scene?.tracks.near(this.camera.pointAt(left, top), REACH / this.camera.scale).at(0);
  }

  #describePlace() {
    const point = this.#hover ? this.camera.pointAt(this.#hover.left, this.#hover.top) : this.camera;
    const scene = this.#hover && this.scene;
    const block = (scene && (blockNameAt(scene.blocks, point) || scene.ground?.nameAt(point))) ?? "";
    setText("place", `X ${Math.floor(point.x)}  Z ${Math.floor(point.z)}  ${block}`.trimEnd());
  }
}
