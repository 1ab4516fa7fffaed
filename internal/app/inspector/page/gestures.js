/** A press that moves fewer pixels than this is a tap. */
const TAP_SLOP = 5;
const PIXELS_PER_LINE = 30;

/** @typedef {{left: number, top: number}} Pixel */

/**
 * @typedef {object} Gestures
 * @property {(right: number, down: number) => void} pan
 * @property {(factor: number, at: Pixel) => void} zoom
 * @property {(at: Pixel) => void} tap
 * @property {(at: Pixel | undefined) => void} hover
 */

/**
 * Reads mouse, pen and touch on an element as drags, pinches and taps.
 * @param {HTMLElement} surface
 * @param {Gestures} on
 */
export function readGestures(surface, on) {
  /** @type {Map<number, Pixel>} */
  const pressed = new Map();
  let dragging = false;

  surface.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    surface.setPointerCapture(event.pointerId);
    pressed.set(event.pointerId, pixelOf(event));
    dragging = pressed.size > 1;
  });
  surface.addEventListener("pointermove", (event) => {
    const [from, to] = [pressed.get(event.pointerId), pixelOf(event)];
    if (!from) return on.hover(to);
    dragging ||= distance(from, to) > TAP_SLOP;
    if (!dragging) return;
    surface.classList.add("dragging");
    const other = [...pressed.values()].find((pixel) => pixel !== from);
    pressed.set(event.pointerId, to);
    on.pan((from.left - to.left) / pressed.size, (from.top - to.top) / pressed.size);
    if (!other) return;
    const middle = { left: (to.left + other.left) / 2, top: (to.top + other.top) / 2 };
    on.zoom(Math.max(distance(to, other), 1) / Math.max(distance(from, other), 1), middle);
  });
  for (const type of /** @type {const} */ (["pointerup", "pointercancel"])) {
    surface.addEventListener(type, (event) => {
      if (pressed.delete(event.pointerId) && type === "pointerup" && !dragging) on.tap(pixelOf(event));
      surface.classList.remove("dragging");
    });
  }
  surface.addEventListener("pointerleave", () => on.hover(undefined));
  surface.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : PIXELS_PER_LINE);
      // A pinch on a touchpad comes as small turns of the wheel with ctrlKey set.
      on.zoom(2 ** (-pixels / (event.ctrlKey ? 100 : 350)), pixelOf(event));
    },
    { passive: false },
  );
}

/** @param {MouseEvent} event */
function pixelOf(event) {
  return { left: event.offsetX, top: event.offsetY };
}

/**
 * @param {Pixel} a
 * @param {Pixel} b
 */
function distance(a, b) {
  return Math.hypot(a.left - b.left, a.top - b.top);
}
