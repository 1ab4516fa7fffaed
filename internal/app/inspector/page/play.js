import { Actions } from "./actions.js";
import { clearReplies, hear, reply } from "./chat.js";
import { find, onClick, onSubmit, setText } from "./dom.js";
import { count, reason } from "./format.js";
import { findPlayers } from "./players.js";
import { Player, randomSecret } from "./sdk.js";
import { bindKeys } from "./shortcuts.js";
import { adminToken } from "./token.js";
import { steer } from "./walk.js";

const GUEST_KEY = "worldmesh.guest";
/** Pixels to a block, at which one can be hit with a finger. */
const PLAYING_SCALE = 16;

/** Joins the world as a player, through the SDK as any game's page would. */
export class PlayPanel {
  #line = find("line", HTMLInputElement);
  #map;
  #reveal;
  /** @type {Player | undefined} */
  #player;

  /**
   * @param {import("./map.js").WorldMap} map
   * @param {() => void} reveal Brings the panel into sight.
   */
  constructor(map, reveal) {
    this.#map = map;
    this.#reveal = reveal;
    onSubmit(find("join", HTMLFormElement), () => this.#join(find("name", HTMLInputElement).value.trim()));
    onSubmit(find("say", HTMLFormElement), () => this.#say());
    onClick("leave", () => this.#player?.leave());
  }

  /** @param {string} name */
  #join(name) {
    clearReplies();
    if (name === "") return reply("Type a name to play under.", "bad");
    const world = this.#map.scene?.world.Name;
    const player = new Player({ servers: [location.origin], guest: guestOf(name), name, admin: adminToken(), world });
    const playing = new AbortController();
    this.#show(player);
    this.#bindKeys(playing.signal);
    this.#map.canvas.focus();
    const welcomed = player.on("welcome", (welcome) => {
      welcomed();
      this.#begin(player, welcome, playing.signal);
    });
    player.on("state", () => this.#show(player));
    player.on("view", () => this.#show(player));
    player.on("said", (text) => reply(text));
    player.on("chat", hear);
    player.on("deferred", (why) => reply(`${why}. Trying again…`, "bad"));
    player.on("refused", ({ reason }) => reply(reason, "bad"));
    player.on("end", ({ code, message }) => {
      playing.abort();
      this.#show(undefined);
      clearReplies();
      reply(code === 1000 ? "You have left." : `You are out of the game: ${message}`, code === 1000 ? "hint" : "bad");
    });
  }

  /** @param {AbortSignal} signal */
  #bindKeys(signal) {
    const type = (start = "") => {
      this.#reveal();
      this.#line.value ||= start;
      this.#line.focus();
    };
    // A player's hand must not stop the world for everybody. The buttons still do.
    bindKeys({ "/": () => type("/"), enter: () => type(), " ": () => {}, ".": () => {} }, signal);
  }

  /**
   * @param {Player} player
   * @param {import("./sdk.js").Welcome} welcome
   * @param {AbortSignal} signal
   */
  #begin(player, welcome, signal) {
    const [walks, acts] = ["Walk", "Interact"].map((input) => welcome.Inputs.includes(input));
    this.#map.closeIn(PLAYING_SCALE);
    this.#map.escort();
    find("stick", HTMLElement).hidden = !walks;
    find("actions", HTMLElement).hidden = !acts;
    reply(walks ? "Walk with W A S D, or the stick." : "This game takes no Walk input.", "hint");
    if (acts) reply("Choose Attack, Break or Place, then click the map. Walk up to a shop to buy.", "hint");
    if (acts) new Actions(player, this.#map, signal);
    if (walks) {
      steer(find("stick", HTMLElement), signal, (direction) => {
        player.input("Walk", direction);
        if (direction.X || direction.Z) this.#map.escort();
      });
    }
    warnOfNamesakes(welcome);
  }

  #say() {
    const text = this.#line.value.trim();
    const command = text.startsWith("/");
    this.#line.value = "";
    this.#map.canvas.focus();
    if (text === "") return;
    if (command) clearReplies(text);
    (command ? this.#player?.command(text) : this.#player?.chat(text))?.catch((error) => {
      this.#line.value ||= text;
      clearReplies();
      reply(`Not sent: ${reason(error)}`, "bad");
    });
  }

  /** @param {Player | undefined} player */
  #show(player) {
    this.#player = player;
    find("join", HTMLElement).hidden = player !== undefined;
    find("say", HTMLElement).hidden = find("leave", HTMLElement).hidden = player === undefined;
    find("controls", HTMLElement).hidden = player?.welcome === undefined;
    find("controls", HTMLElement).classList.toggle("stale", player?.state !== "connected");
    setText("player-name", player?.welcome?.Name ?? "Play");
    const state = player?.state === "connected" ? `sees ${count(player.view.entities.size)}` : player?.state;
    setText("player-state", state ?? "");
    const self = player?.self;
    if (!player) this.#map.placePlayer(undefined);
    else if (self) this.#map.placePlayer({ id: self.id, world: player.view.world, ...self.position });
  }
}

/**
 * Returns this browser's secret for a name, so that joining again finds the same player.
 * @param {string} name
 */
function guestOf(name) {
  const key = `${GUEST_KEY}.${name}`;
  const secret = localStorage.getItem(key) ?? randomSecret();
  localStorage.setItem(key, secret);
  return secret;
}

/**
 * A guest is their secret and not their name, so the same name in another browser is another player.
 * @param {import("./sdk.js").Welcome} welcome
 */
async function warnOfNamesakes({ Name, UUID }) {
  const namesakes = await findPlayers((path) => `lower(${path}) == lower(${JSON.stringify(Name)})`).catch(() => []);
  if (!namesakes.some(({ uuid }) => uuid !== UUID)) return;
  reply(
    `Another player is also called ${Name}. A name is the same player only in the browser that first used it.`,
    "bad",
  );
}
