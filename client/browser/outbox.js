import { encodeFrame, randomSecret } from "./protocol.js";

const MAX_WAITING = 256;
const RETRY_MS = 500;
/** Half of the time for which the server remembers a key. Any later, a repeat might take effect again. */
const GIVE_UP_MS = 5 * 60_000;

/**
 * @typedef {object} Request
 * @property {number} id
 * @property {string} frame
 * @property {number} [firstSent]
 * @property {() => void} resolve
 * @property {(error: Error) => void} reject
 */

/** Requests that must take effect once, in order. Only the oldest is in flight, and it is repeated until answered. */
export class Outbox {
  /** @type {Request[]} */
  #waiting = [];
  #lastId = 0;
  #timer = 0;
  /** @type {Error | undefined} */
  #ended;
  #send;

  /** @param {(frame: string) => boolean} send Reports whether there was a connection. */
  constructor(send) {
    this.#send = send;
  }

  /**
   * @param {object} message
   * @returns {Promise<void>}
   */
  add(message) {
    return new Promise((resolve, reject) => {
      if (this.#ended) throw this.#ended;
      if (this.#waiting.length >= MAX_WAITING) throw new RangeError(`${MAX_WAITING} requests are waiting already`);
      const id = ++this.#lastId;
      const frame = encodeFrame({ ...message, Id: id, Key: randomSecret() }, true);
      if (this.#waiting.push({ id, frame, resolve, reject }) === 1) this.sendOldest();
    });
  }

  sendOldest() {
    clearTimeout(this.#timer);
    const oldest = this.#waiting.at(0);
    if (!oldest) return;
    if (oldest.firstSent && Date.now() - oldest.firstSent > GIVE_UP_MS) {
      this.answer({ Type: "Done", Id: oldest.id, Error: "no answer came: it may or may not have taken effect" });
    } else if (this.#send(oldest.frame)) {
      oldest.firstSent ??= Date.now();
    }
  }

  /** @param {import("./protocol.js").Done} done */
  answer(done) {
    const oldest = this.#waiting.at(0);
    if (oldest?.id !== done.Id) return;
    if (done.Retry) {
      this.#timer = setTimeout(() => this.sendOldest(), RETRY_MS);
      return;
    }
    this.#waiting.shift();
    if (done.Error) oldest.reject(new Error(done.Error));
    else oldest.resolve();
    this.sendOldest();
  }

  /** @param {Error} error */
  end(error) {
    this.#ended = error;
    for (const request of this.#waiting.splice(0)) request.reject(error);
  }
}
