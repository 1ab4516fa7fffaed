import { Emitter } from "./emitter.js";
import { compressions, inflateFrame } from "./inflate.js";
import { Link } from "./link.js";
import { Outbox } from "./outbox.js";
import { encodeFrame, randomSecret } from "./protocol.js";
import { View } from "./view.js";

/** @typedef {import("./link.js").ClosedError} ClosedError */
/** @typedef {import("./protocol.js").Welcome} Welcome */
/** @typedef {import("./protocol.js").Game} Game */
/** @typedef {import("./protocol.js").AnyGame} AnyGame */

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
 * A message from the game. Its tick is the one in which it was sent, in the world of its sender.
 * @template Outputs
 * @typedef {{[Name in keyof Outputs]: {name: Name, tick: number, value: Outputs[Name]}}[keyof Outputs]} Output
 */

/**
 * @template {Game} [G=AnyGame]
 * @typedef {object} PlayerEvents
 * @property {import("./link.js").State} state
 * @property {string} deferred Why a server has closed or turned away a connection that will be tried again.
 * @property {Welcome} welcome After each login, the first and any that follows a broken connection.
 * @property {import("./view.js").Entity<G>} exit A new world or a new connection has every entity exit, and some enter.
 * @property {import("./view.js").Entity<G>} enter
 * @property {{x: number, z: number}} chunk Its blocks have come, changed or gone.
 * @property {View<G>} view After each change to it, and after the three events above.
 * @property {Output<G["Outputs"]>} output
 * @property {{sequence: number, reason: string}} refused An input. With no listener, it goes to the console.
 * @property {string} said A line for this player, such as a command's reply.
 * @property {{from: string, text: string}} chat An announcement is from "".
 * @property {ClosedError} end Nothing follows.
 */

/**
 * A player in a cluster. It logs in at once, and again on another server whenever its connection breaks.
 * @template {Game} [G=AnyGame]
 * @extends {Emitter<PlayerEvents<G>>}
 */
export class Player extends Emitter {
  /** @type {View<G>} */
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
        Version: 2,
        Compression: compressions(),
        ...(token ? { Token: typeof token === "function" ? await token() : token } : { Guest: guest, Name: name }),
        Admin: admin,
        World: world,
        Language: language,
      }),
      message: (message) => this.#hear(message),
      inflate: inflateFrame,
      frame: (frame) => this.#see(frame),
      state: (state) => this.#changed(state),
      deferred: (reason) => this.emit("deferred", reason),
      end: (error) => {
        this.#outbox.end(error);
        this.emit("end", error);
      },
    });
  }

  /**
   * Returns a player that has logged in. It tries for as long as no server answers, and rejects if one refuses.
   * @template {Game} [G=AnyGame]
   * @param {PlayerOptions} options
   * @returns {Promise<Player<G>>}
   */
  static join(options) {
    return new Promise((resolve, reject) => {
      /** @type {Player<G>} */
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
   * Adds a listener for one kind of output.
   * @template {keyof G["Outputs"] & string} Name
   * @param {Name} name
   * @param {(value: G["Outputs"][Name], tick: number) => void} listener
   * @returns {() => void} Removes the listener.
   */
  onOutput(name, listener) {
    return this.on("output", (output) => {
      if (output.name === name) listener(/** @type {G["Outputs"][Name]} */ (output.value), output.tick);
    });
  }

  /**
   * Sends input that is soon out of date, such as Walk, at most once. The server takes 120 frames a second.
   * @template {keyof G["Inputs"] & string} Name
   * @param {Name} name
   * @param {G["Inputs"][Name]} value
   * @returns {number} Its sequence number, which view.applied will reach, or 0 if there was no connection.
   */
  input(name, value) {
    const frame = encodeFrame({ Type: "Input", Sequence: ++this.#sequence, Name: name, Value: value });
    return this.#link.send(frame) ? this.#sequence : 0;
  }

  /**
   * Sends input that must take effect exactly once, such as Interact. It resolves once the effect is durable.
   * @template {keyof G["Inputs"] & string} Name
   * @param {Name} name
   * @param {G["Inputs"][Name]} value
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

  /** @param {import("./reader.js").Reader} frame */
  #see(frame) {
    const news = this.view.apply(frame, this.welcome?.Names ?? []);
    for (const entity of news.exited) this.emit("exit", entity);
    for (const entity of news.entered) this.emit("enter", entity);
    for (const at of news.chunks.values()) this.emit("chunk", at);
    if (news.changed) this.emit("view", this.view);
    for (const output of news.outputs) this.emit("output", /** @type {Output<G["Outputs"]>} */ (output));
  }

  /** @param {import("./protocol.js").Refused} refusal */
  #refused({ Sequence: sequence = 0, Error: reason }) {
    if (!this.emit("refused", { sequence, reason })) console.error(`worldmesh: an input was refused: ${reason}`);
  }

  /** @param {import("./protocol.js").Message} message */
  #hear(message) {
    if (message.Type === "Welcome") this.welcome = message;
    else if (message.Type === "Done") this.#outbox.answer(message);
    else if (message.Type === "Refused") this.#refused(message);
    else if (message.Type === "Said") this.emit("said", message.Text);
    else if (message.Type === "Chat") this.emit("chat", { from: message.From ?? "", text: message.Text });
  }
}
