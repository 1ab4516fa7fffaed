/** The entity that the page is about, which the map, the panel and the stream all keep to. */
export class Selection {
  /** Its network id, or 0 for none. */
  id = 0;
  /** Set while the camera stays on it. */
  following = false;
  /**
   * Where it was last reported, which is known even when it is out of view.
   * @type {{world: string, x: number, z: number} | undefined}
   */
  place;
  /** @type {(() => void)[]} */
  #listeners = [];

  /** @param {() => void} listener */
  onChange(listener) {
    this.#listeners.push(listener);
  }

  /** @param {number} id */
  select(id, following = false) {
    if (id !== this.id) this.place = undefined;
    this.id = id;
    this.following = following && id !== 0;
    this.#tell();
  }

  /** @param {boolean} following */
  follow(following) {
    if (following !== this.following) this.select(this.id, following);
  }

  /** @param {import("./sdk.js").Followed} report */
  locate(report) {
    if (report.Id !== this.id) return;
    this.place = report.Gone ? undefined : { world: report.World, x: report.X ?? 0, z: report.Z ?? 0 };
    this.#tell();
  }

  #tell() {
    for (const listener of this.#listeners) listener();
  }
}
