import { blockNameAt } from "./blocklayer.js";
import { Camera } from "./camera.js";
import { Choice, find, onClick, setText } from "./dom.js";
import { readGestures } from "./gestures.js";
import { Names } from "./names.js";
import { bindKeys, bindShortcuts } from "./shortcuts.js";

/** @typedef {import("./gestures.js").Pixel} Pixel */
/** @typedef {import("./sdk.js").Rectangle} Rectangle */
/** @typedef {{x: number, z: number, scale: number}} Viewpoint */

/**
 * @typedef {object} MapListeners
 * @property {(world: string, area: Rectangle) => void} aim Is told what to watch.
 * @property {(world: string) => void} stray Is told when what the camera keeps to is in another world.
 */

const ZOOM_STEP = 1.5;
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
  /**
   * If set, it is offered each tap first, with how many blocks a finger may miss by, and reports whether it took it.
   * @type {((point: {x: number, z: number}, reach: number) => boolean) | undefined}
   */
  takeTap;
  #selection;
  #on;
  #names = new Names(() => this.redraw());
  /** Set until the user moves the camera, so that a resize fits the world again. */
  #fitted = true;
  #colouring = new Choice("colouring", () => this.redraw());
  /** @type {import("./selection.js").Place & {id: number} | undefined} */
  #player;
  /** Set while the camera stays on the page's own player, whatever is selected. */
  #escorting = false;
  /** @type {Pixel | undefined} */
  #hover;
  #due = false;
  #aiming = false;

  /**
   * @param {import("./selection.js").Selection} selection
   * @param {MapListeners} on
   */
  constructor(selection, on) {
    this.#selection = selection;
    this.#on = on;
    selection.onChange(() => {
      this.#escorting &&= !selection.following;
      this.redraw();
    });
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
    bindShortcuts((right, down) => this.pan(right, down));
    bindKeys({ n: () => this.selectNext(), f: () => find("follow", HTMLElement).click() });
  }

  get byLoad() {
    return this.#colouring.value === "load";
  }

  /** @param {import("./scene.js").Scene} scene A new one, or the same with more known of it. */
  show(scene) {
    const other = scene !== this.scene;
    this.scene = scene;
    if (other && !this.#tied()) this.fit();
    else this.refit();
  }

  fit() {
    this.release();
    this.#fitted = true;
    this.scene?.survey();
    this.refit();
  }

  /** Fits the world again, unless the user has moved the camera. */
  refit() {
    if (this.scene && this.#fitted && !this.#tied()) this.camera.fit(this.scene.extent());
    this.redraw();
  }

  /** Returns where the camera is, unless it is left to fit the world. */
  viewpoint() {
    const { x, z, scale } = this.camera;
    return this.#fitted ? undefined : { x, z, scale };
  }

  /** @param {Viewpoint} viewpoint */
  lookFrom({ x, z, scale }) {
    this.zoom(scale / this.camera.scale);
    Object.assign(this.camera, { x, z });
  }

  /**
   * Notes where the page's own player is. The camera goes along to another world.
   * @param {import("./selection.js").Place & {id: number} | undefined} player
   */
  placePlayer(player) {
    if (!player) this.#escorting = false;
    else if (player.world !== this.#player?.world) this.escort();
    this.#player = player;
    this.redraw();
  }

  /** Keeps the camera on the page's own player. */
  escort() {
    this.#selection.follow(false);
    this.#escorting = true;
    this.#fitted = false;
  }

  /** Stops the camera from keeping to anything. */
  release() {
    this.#selection.follow(false);
    this.#escorting = false;
  }

  #tied() {
    return this.#escorting || this.#selection.following;
  }

  /**
   * @param {number} right
   * @param {number} down
   */
  pan(right, down) {
    this.camera.pan(right, down);
    this.release();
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
  closeIn(scale = CLOSE_UP) {
    this.zoom(Math.max(scale / this.camera.scale, 1));
  }

  /** Selects the entity nearest to the centre or, if one is selected, the next further out. */
  selectNext() {
    const tracks = this.scene?.tracks.near(this.camera, Infinity) ?? [];
    const next = tracks.at((tracks.findIndex((track) => track.id === this.#selection.id) + 1) % tracks.length);
    if (next) this.#selection.select({ id: next.id });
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
    const { id, place, pastPlace } = this.#selection;
    const here = (/** @type {typeof place} */ at) => (at?.world === scene.world.Name ? at : undefined);
    this.#keepUp(scene);
    if (scene.world.Bounds) camera.keepWithin(scene.world.Bounds);
    const changing = scene.draw(pen, camera, {
      byLoad: this.byLoad,
      selected: scene.tracks.byId.get(id) ?? here(place),
      past: here(pastPlace),
      nameOf: (id) => this.#names.of(id),
      now,
    });
    if (gliding || changing) this.redraw();
    this.#describePlace();
    this.#aimSoon();
  }

  /**
   * Moves the camera to what it is tied to.
   * @param {import("./scene.js").Scene} scene
   */
  #keepUp(scene) {
    const { id, place } = this.#escorting ? { id: this.#player?.id ?? 0, place: this.#player } : this.#selection;
    if (!this.#tied()) return;
    const strayed = place && place.world !== scene.world.Name;
    const at = scene.tracks.byId.get(id) ?? place;
    if (strayed) this.#on.stray(place.world);
    else if (at) Object.assign(this.camera, { x: at.x, z: at.z });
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
      if (!this.scene) return;
      this.#on.aim(this.scene.world.Name, this.scene.ground?.isWide(area) ? nothing : area);
      setText("omission", this.scene.omission(area, this.camera.scale));
    }, AIM_MS);
  }

  /** @param {Pixel} at */
  #tap(at) {
    if (this.takeTap?.(this.camera.pointAt(at.left, at.top), (2 * REACH) / this.camera.scale)) return;
    if (this.scene?.density) this.zoom(ZOOM_STEP ** 2, at);
    else this.#selection.select({ id: this.#trackAt(at)?.id });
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
