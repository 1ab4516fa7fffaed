/** Repeats a task, one run at a time, and not while the tab is hidden. */
export class Poll {
  #task;
  #pause;
  #timer = 0;
  #running = false;
  #wanted = false;

  /**
   * @param {number} pause Milliseconds from the end of one run to the start of the next.
   * @param {() => Promise<void>} task
   */
  constructor(pause, task) {
    this.#pause = pause;
    this.#task = task;
    document.addEventListener("visibilitychange", () => this.now());
  }

  /** Starts a run, as soon as any that is under way has ended. */
  async now() {
    this.#wanted = true;
    if (this.#running) return;
    clearTimeout(this.#timer);
    this.#running = true;
    this.#wanted = false;
    try {
      await this.#task();
    } finally {
      this.#running = false;
      if (!document.hidden) this.#timer = setTimeout(() => this.now(), this.#wanted ? 0 : this.#pause);
    }
  }
}
