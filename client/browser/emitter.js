/**
 * Calls listeners by the name of an event.
 * @template Events An object type, from each event's name to its value.
 */
export class Emitter {
  #target = new EventTarget();
  /** @type {Set<string>} */
  #wanted = new Set();

  /**
   * Adds a listener. What it throws is an uncaught error, and harms neither other listeners nor the connection.
   * @template {keyof Events & string} Name
   * @param {Name} name
   * @param {(value: Events[Name]) => void} listener
   * @returns {() => void} Removes the listener.
   */
  on(name, listener) {
    const call = (/** @type {Event} */ event) => listener(/** @type {CustomEvent} */ (event).detail);
    this.#target.addEventListener(name, call);
    this.#wanted.add(name);
    return () => this.#target.removeEventListener(name, call);
  }

  /**
   * @protected
   * @template {keyof Events & string} Name
   * @param {Name} name
   * @param {Events[Name]} value
   * @returns {boolean} Whether anybody has listened for such events.
   */
  emit(name, value) {
    this.#target.dispatchEvent(new CustomEvent(name, { detail: value }));
    return this.#wanted.has(name);
  }
}
