import { Emitter } from "./emitter.js";
import { Link } from "./link.js";
import { Outbox } from "./outbox.js";
import { encodeFrame, randomSecret } from "./protocol.js";
import { View } from "./view.js";

/** @typedef {import("./link.js").ClosedError} ClosedError */
/** @typedef {import("./protocol.js").Welcome} Welcome */

/**
 * @typedef {object} PlayerOptions
 * @property {readonly string[]} servers Nodes of one cluster, such as "https://a.game.example", tried in turn.
 * @property {string | (() => string | Promise<string>)} [token] A function is called for each connection.
 * @property {string} [guest] With no token: a secret of 16 to 128 bytes, which is the player. The default is a new one.
 * @property {string} [name] A guest's name.
 * @property {string} [admin] The admin token, or "" where none is needed. It gives the role admin.
 * @property {string} [world] Where a new player starts.
 * @property {string} [language]
 */

/**
 * @typedef {object} PlayerEvents
 * @property {import("./link.js").State} state
 * @property {Welcome} welcome After each login, the first and any that follows a broken connection.
 * @property {View} view After each change to it.
 * @property {string} said A line for this player, such as a command's reply.
 * @property {{from: string, text: string}} chat An announcement is from "".
 * @property {ClosedError} end Nothing follows.
 */

/**
 * A player in a cluster. It logs in at once, and again on another server whenever its connection breaks.
 * @extends {Emitter<PlayerEvents>}
 */
export class Player extends Emitter {
  view = new View();
  /** @type {Welcome | undefined} */
  welcome;
  #link;
  #outbox = new Outbox((frame) => this.#link.send(frame));
  #sequence = 0;
  #leaving = false;

  /** @param {PlayerOptions} options */
  constructor({ servers, token, guest = randomSecret(), name, admin, world, language }) {
    super();
    this.#link = new Link(servers, "/v1/play", {
      hello: async () => ({
        ...(token ? { Token: typeof token === "function" ? await token() : token } : { Guest: guest, Name: name }),
        Admin: admin,
        World: world,
        Language: language,
      }),
      message: (message) => this.#hear(message),
      frame: (frame) => {
        if (frame.done) return; // An empty frame only shows that the server is there.
        this.view.apply(frame);
        this.emit("view", this.view);
      },
      state: (state) => this.#changed(state),
      end: (error) => {
        this.#outbox.end(error);
        this.emit("end", error);
      },
    });
  }

  /**
   * Returns a player that has logged in. It tries for as long as no server answers, and rejects if one refuses.
   * @param {PlayerOptions} options
   * @returns {Promise<Player>}
   */
  static join(options) {
    return new Promise((resolve, reject) => {
      const player = new Player(options);
      player.on("welcome", () => resolve(player));
      player.on("end", reject);
    });
  }

  get state() {
    return this.#link.state;
  }

  /** The player's own entity, once it is in view. */
  get self() {
    return this.welcome && this.view.entities.get(this.welcome.Id);
  }

  /**
   * Sends input that is soon out of date, such as Walk, at most once. The server takes 120 frames a second.
   * @param {string} name
   * @param {unknown} value
   * @returns {number} Its sequence number, which view.applied will reach, or 0 if there was no connection.
   */
  input(name, value) {
    const frame = encodeFrame({ Type: "Input", Sequence: ++this.#sequence, Name: name, Value: value });
    return this.#link.send(frame) ? this.#sequence : 0;
  }

  /**
   * Sends input that must take effect exactly once, such as Interact. It resolves once the effect is durable.
   * @param {string} name
   * @param {unknown} value
   */
  send(name, value) {
    return this.#outbox.add({ Type: "Send", Name: name, Value: value });
  }

  /**
   * Runs a command such as "/whoami", exactly once. Its reply is a "said" event.
   * @param {string} text
   */
  command(text) {
    return this.#outbox.add({ Type: "Command", Text: text });
  }

  /** @param {string} text */
  chat(text) {
    return this.#outbox.add({ Type: "Chat", Text: text });
  }

  /**
   * Logs out. With no connection it resolves at once, and the server logs the player out after its grace period.
   * @returns {Promise<void>}
   */
  leave() {
    return new Promise((resolve) => {
      if (this.state === "closed") return resolve();
      this.on("end", () => resolve());
      this.#leaving = true;
      if (!this.#link.send(encodeFrame({ Type: "Leave" }))) this.#link.close();
    });
  }

  /** @param {import("./link.js").State} state */
  #changed(state) {
    if (state === "reconnecting" && this.#leaving) return this.#link.close();
    if (state === "connected" && this.welcome) {
      this.#outbox.sendOldest();
      this.emit("welcome", this.welcome);
    }
    this.emit("state", this.state);
  }

  /** @param {import("./protocol.js").Message} message */
  #hear(message) {
    if (message.Type === "Welcome") this.welcome = message;
    else if (message.Type === "Done") this.#outbox.answer(message);
    else if (message.Type === "Said") this.emit("said", message.Text);
    else if (message.Type === "Chat") this.emit("chat", { from: message.From ?? "", text: message.Text });
  }
}
