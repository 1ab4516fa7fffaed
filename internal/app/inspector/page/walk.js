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

/** A walk lapses after a second, and any one input may be lost. */
const REPEAT_MS = 250;

/**
 * Turns the keys that are held on an element into a direction, until the signal aborts.
 * @param {HTMLElement} surface
 * @param {AbortSignal} signal
 * @param {(direction: {X: number, Z: number}) => void} walk
 */
export function steer(surface, signal, walk) {
  /** @type {Set<string>} */
  const held = new Set();
  let timer = 0;
  const send = () => {
    const steps = [...DIRECTIONS].filter(([code]) => held.has(code)).map(([, step]) => step);
    walk(steps.reduce((sum, step) => ({ X: sum.X + step.X, Z: sum.Z + step.Z }), { X: 0, Z: 0 }));
    clearTimeout(timer);
    if (held.size > 0) timer = setTimeout(send, REPEAT_MS);
  };
  const press = (/** @type {KeyboardEvent} */ event) => {
    if (!DIRECTIONS.has(event.code) || event.shiftKey || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    if (held.has(event.code)) return;
    held.add(event.code);
    send();
  };
  const stop = () => {
    if (held.size === 0) return;
    held.clear();
    send();
  };
  // Capturing puts these keys before the map's own.
  surface.addEventListener("keydown", press, { signal, capture: true });
  surface.addEventListener("keyup", ({ code }) => held.delete(code) && send(), { signal });
  surface.addEventListener("blur", stop, { signal });
  signal.addEventListener("abort", () => clearTimeout(timer));
}
