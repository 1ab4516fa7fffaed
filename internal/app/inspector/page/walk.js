import { isShortcut } from "./shortcuts.js";

/** @typedef {{X: number, Z: number}} Direction */

/** Keys by their place on the keyboard, so that the four are a cluster in any layout. */
const DIRECTIONS = new Map([
  ["KeyW", { X: 0, Z: -1 }],
  ["KeyA", { X: -1, Z: 0 }],
  ["KeyS", { X: 0, Z: 1 }],
  ["KeyD", { X: 1, Z: 0 }],
  ["ArrowUp", { X: 0, Z: -1 }],
  ["ArrowLeft", { X: -1, Z: 0 }],
  ["ArrowDown", { X: 0, Z: 1 }],
  ["ArrowRight", { X: 1, Z: 0 }],
]);
const STILL = { X: 0, Z: 0 };

/** A walk lapses after a second, and any one input may be lost. */
const REPEAT_MS = 250;
/** A finger reports more moves in a second than the server takes frames. */
const STICK_MS = 50;

/**
 * Turns the keys that are held, and a stick for a finger, into a direction, until the signal aborts.
 * @param {HTMLElement} stick
 * @param {AbortSignal} signal
 * @param {(direction: Direction) => void} walk
 */
export function steer(stick, signal, walk) {
  /** @type {Map<string, Direction>} */
  const held = new Map();
  let timer = 0;
  const send = () => {
    walk([...held.values()].reduce((sum, step) => ({ X: sum.X + step.X, Z: sum.Z + step.Z }), STILL));
    clearTimeout(timer);
    if (held.size > 0) timer = setTimeout(send, held.has("stick") ? STICK_MS : REPEAT_MS);
  };
  const hold = (/** @type {string} */ control, /** @type {Direction | undefined} */ direction) => {
    const before = held.size;
    if (direction) held.set(control, direction);
    else held.delete(control);
    if (held.size !== before) send();
  };
  const press = (/** @type {KeyboardEvent} */ event) => {
    if (!DIRECTIONS.has(event.code) || event.shiftKey || !isShortcut(event)) return;
    event.preventDefault();
    hold(event.code, DIRECTIONS.get(event.code));
  };
  const releaseKeys = () => {
    for (const code of DIRECTIONS.keys()) hold(code, undefined);
  };
  // Capturing puts these keys before the map's own.
  document.addEventListener("keydown", press, { signal, capture: true });
  document.addEventListener("keyup", ({ code }) => hold(code, undefined), { signal });
  addEventListener("blur", releaseKeys, { signal });
  readStick(stick, signal, (direction) => hold("stick", direction));
  signal.addEventListener("abort", () => clearTimeout(timer));
}

/**
 * @param {HTMLElement} stick
 * @param {AbortSignal} signal
 * @param {(direction: Direction | undefined) => void} lean
 */
function readStick(stick, signal, lean) {
  const show = (/** @type {Direction | undefined} */ direction) => {
    stick.style.setProperty("--x", String(direction?.X ?? 0));
    stick.style.setProperty("--z", String(direction?.Z ?? 0));
    lean(direction);
  };
  const move = (/** @type {PointerEvent} */ event) => {
    if (event.type === "pointerdown") stick.setPointerCapture(event.pointerId);
    if (!stick.hasPointerCapture(event.pointerId)) return;
    const { x, y, width } = stick.getBoundingClientRect();
    const [right, down] = [event.clientX - x - width / 2, event.clientY - y - width / 2];
    const full = Math.max(Math.hypot(right, down), width / 3);
    show({ X: right / full, Z: down / full });
  };
  for (const type of /** @type {const} */ (["pointerdown", "pointermove"]))
    stick.addEventListener(type, move, { signal });
  for (const type of ["pointerup", "pointercancel"]) stick.addEventListener(type, () => show(undefined), { signal });
}
