import { encodeFrame } from "./protocol.js";
import { Reader } from "./reader.js";

/** The close code for a token that is missing, wrong or expired, or a login that the game refused. */
export const REFUSED = 4001;

const NORMAL = 1000;
const BROKEN = 1006;
const MALFORMED = 4000;
/** The code for giving up on a server. It is not NORMAL, which would log the player out. */
const ABANDONED = 4900;
/** After these, another connection would end in the same way. */
const FINAL = new Set([NORMAL, 1009, MALFORMED, REFUSED, 4002, 4003, 4004]);

const SILENCE_MS = 10_000;
const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 3000;

/** What makes connections, on a platform that has no WebSocket of its own. */
export const sockets = { WebSocket: globalThis.WebSocket };

/** @typedef {"connecting" | "connected" | "reconnecting" | "closed"} State */

/** Why a connection has ended for good. */
export class ClosedError extends Error {
  /**
   * @param {number} code A close code of the protocol.
   * @param {string} reason
   */
  constructor(code, reason) {
    super(reason || `the connection was closed with code ${code}`);
    this.name = "ClosedError";
    this.code = code;
  }
}

/**
 * @typedef {object} Handlers
 * @property {() => object | Promise<object>} hello Gives the keys of each connection's first frame.
 * @property {(message: import("./protocol.js").Message) => void} message
 * @property {(frame: Uint8Array<ArrayBuffer>) => Promise<Uint8Array>} [inflate]
 * @property {(frame: Reader) => void} frame
 * @property {(state: State) => void} state
 * @property {(reason: string) => void} deferred
 * @property {(error: ClosedError) => void} end
 */

/** One WebSocket at a time, to whichever of several servers answers. */
export class Link {
  /** @type {State} */
  state = "connecting";
  #urls;
  #handlers;
  /** @type {WebSocket | undefined} */
  #socket;
  #turn = 0;
  #failures = 0;
  /** Runs out when the server has been silent for too long or, between sockets, when the next is due. */
  #timer = 0;

  /**
   * @param {readonly string[]} servers
   * @param {string} route
   * @param {Handlers} handlers
   */
  constructor(servers, route, handlers) {
    if (servers.length === 0) throw new TypeError("servers must list at least one URL");
    this.#urls = servers.map((server) => socketURL(server, route));
    this.#handlers = handlers;
    this.#dial();
  }

  /**
   * @param {string} frame
   * @returns {boolean} Whether there was a connection to send it on.
   */
  send(frame) {
    if (this.state !== "connected") return false;
    this.#socket?.send(frame);
    return true;
  }

  close() {
    this.#end(new ClosedError(NORMAL, "the connection was closed by this page"));
  }

  #dial() {
    const socket = new (globalThis.WebSocket ?? sockets.WebSocket)(this.#urls[this.#turn++ % this.#urls.length]);
    // Inflating takes a while, and nothing that came later may overtake it.
    let queue = Promise.resolve();
    socket.binaryType = "arraybuffer";
    socket.onopen = () => this.#greet(socket);
    socket.onerror = () => queue.then(() => this.#closed(socket, BROKEN, "")); // In Node.js, no close may follow.
    socket.onmessage = ({ data }) => {
      queue = queue.then(() => this.#receive(socket, data));
    };
    socket.onclose = ({ code, reason }) => queue.then(() => this.#closed(socket, code, reason));
    this.#socket = socket;
    this.#after(SILENCE_MS, () => this.#retry());
  }

  /** @param {WebSocket} socket */
  async #greet(socket) {
    try {
      const hello = encodeFrame({ Type: "Hello", ...(await this.#handlers.hello()) });
      if (socket === this.#socket) socket.send(hello);
    } catch (error) {
      if (socket !== this.#socket) return;
      if (this.state === "reconnecting")
        this.#retry(); // Whatever gives tokens may be out of reach too.
      else this.#end(new ClosedError(REFUSED, `cannot log in: ${error}`));
    }
  }

  /**
   * @param {WebSocket} socket
   * @param {string | ArrayBuffer} data
   */
  async #receive(socket, data) {
    if (socket !== this.#socket) return;
    this.#after(SILENCE_MS, () => this.#retry());
    try {
      if (typeof data !== "string") {
        const frame = (await this.#handlers.inflate?.(new Uint8Array(data))) ?? new Uint8Array(data);
        if (socket === this.#socket) this.#handlers.frame(new Reader(frame));
        return;
      }
      const message = JSON.parse(data);
      const welcomed = message.Type === "Welcome";
      this.#handlers.message(message);
      if (welcomed) {
        this.#failures = 0;
        this.#enter("connected");
      }
    } catch (error) {
      this.#end(new ClosedError(MALFORMED, `the server sent a frame that cannot be read: ${error}`));
    }
  }

  /**
   * @param {WebSocket} socket
   * @param {number} code
   * @param {string} reason
   */
  #closed(socket, code, reason) {
    if (socket !== this.#socket) return;
    if (FINAL.has(code)) return this.#end(new ClosedError(code, reason));
    this.#retry();
    if (reason) this.#handlers.deferred(reason);
  }

  /** The pause grows with each round of the servers, and is random so that a node's clients do not return at once. */
  #retry() {
    this.#drop(ABANDONED);
    const rounds = Math.floor(this.#failures++ / this.#urls.length);
    const pause = Math.min(FIRST_PAUSE_MS * 2 ** rounds, LONGEST_PAUSE_MS);
    this.#after(pause * (0.5 + Math.random() / 2), () => this.#dial());
    if (this.state === "connected") this.#enter("reconnecting");
  }

  /** @param {ClosedError} error */
  #end(error) {
    if (this.state === "closed") return;
    clearTimeout(this.#timer);
    this.#drop(NORMAL);
    this.#enter("closed");
    this.#handlers.end(error);
  }

  /** @param {number} code */
  #drop(code) {
    if (!this.#socket) return;
    this.#socket.onopen = this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket.close(code);
    this.#socket = undefined;
  }

  /**
   * @param {number} ms
   * @param {() => void} act
   */
  #after(ms, act) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(act, ms);
  }

  /** @param {State} state */
  #enter(state) {
    if (this.state === "closed") return;
    this.state = state;
    this.#handlers.state(state);
  }
}

/**
 * @param {string} server
 * @param {string} route
 */
function socketURL(server, route) {
  if (!/^(http|ws)s?:\/\//.test(server)) throw new TypeError(`a server must be an http or https URL, got "${server}"`);
  const url = new URL(server.replace(/^http/, "ws"));
  return url.origin + url.pathname.replace(/\/$/, "") + route;
}
