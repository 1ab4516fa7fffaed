/** @typedef {{id?: number, uuid?: string}} Target An entity, by network id or UUID. With neither it is none. */
/** @typedef {{world: string, x: number, z: number}} Place */

/** The entity that the page is about, which the map, the panel and the stream all keep to. */
export class Selection {
  /** Its network id, or 0 while that is unknown or it is in no world. */
  id = 0;
  /** It is "" while that is unknown. */
  uuid = "";
  /** Set while the camera stays on it. */
  following = false;
  /**
   * Where it was last reported, which is known even when it is out of view.
   * @type {Place | undefined}
   */
  place;
  /**
   * Where it stood at the instant on the timeline.
   * @type {Place | undefined}
   */
  pastPlace;
  /** Is asked before another entity takes its place. */
  mayChange = async () => true;
  /** @type {(() => void)[]} */
  #listeners = [];
  /** @type {(() => void)[]} */
  #pickListeners = [];

  get empty() {
    return this.id === 0 && this.uuid === "";
  }

  /** @param {() => void} listener Hears of any change, of place too. */
  onChange(listener) {
    this.#listeners.push(listener);
  }

  /** @param {() => void} listener Hears when it becomes another entity, or none. */
  onPick(listener) {
    this.#pickListeners.push(listener);
  }

  /**
   * @param {Target} target
   * @returns {Promise<boolean>} Whether it is now the selection.
   */
  async select({ id = 0, uuid = "" }, following = false) {
    const other = uuid ? uuid !== this.uuid : id === 0 || id !== this.id;
    if (other && !(await this.mayChange())) return false;
    if (other) {
      Object.assign(this, { id, uuid, place: undefined });
      for (const listener of this.#pickListeners) listener();
    }
    this.following = following && !this.empty;
    this.#tell();
    return true;
  }

  /**
   * Takes both of its names. A player has a new network id after each login.
   * @param {number} id
   * @param {string} uuid
   */
  identify(id, uuid) {
    if (id === this.id && uuid === this.uuid) return;
    if (id !== this.id) this.place = undefined;
    Object.assign(this, { id, uuid });
    this.#tell();
  }

  /** @param {boolean} following */
  follow(following) {
    if (following === this.following || this.empty) return;
    this.following = following;
    this.#tell();
  }

  /** @param {import("./sdk.js").Followed} report */
  locate(report) {
    if (report.Id !== this.id) return;
    this.place = report.Gone ? undefined : { world: report.World, x: report.X ?? 0, z: report.Z ?? 0 };
    this.#tell();
  }

  /** @param {Place | undefined} place */
  recall(place) {
    this.pastPlace = place;
    this.#tell();
  }

  #tell() {
    for (const listener of this.#listeners) listener();
  }
}

/**
 * @param {string} name A network id or a UUID.
 * @returns {Target}
 */
export function targetOf(name) {
  return /^\d+$/.test(name) ? { id: Number(name) } : { uuid: name };
}
