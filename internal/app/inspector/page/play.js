import { find, make, onClick, onSubmit, setText } from "./dom.js";
import { count, reason } from "./format.js";
import { Player, randomSecret } from "./sdk.js";
import { adminToken } from "./token.js";
import { steer } from "./walk.js";

const MAX_LINES = 200;
const GUEST_KEY = "worldmesh.guest";

/** Joins the world as a player, through the SDK as any game's page would. */
export class PlayPanel {
  #line = find("line", HTMLInputElement);
  #map;
  #follow;
  /** @type {Player | undefined} */
  #player;

  /**
   * @param {import("./map.js").WorldMap} map
   * @param {(id: number) => void} follow
   */
  constructor(map, follow) {
    this.#map = map;
    this.#follow = follow;
    onSubmit(find("join", HTMLFormElement), () => this.#join(find("name", HTMLInputElement).value.trim()));
    onSubmit(find("say", HTMLFormElement), () => this.#say());
    onClick("leave", () => this.#player?.leave());
    this.#line.addEventListener("keydown", ({ key }) => key === "Escape" && map.canvas.focus());
    map.canvas.addEventListener("keydown", (event) => {
      if (!this.#player || (event.key !== "/" && event.key !== "Enter")) return;
      if (event.key === "Enter") event.preventDefault();
      else this.#line.value = ""; // The slash itself goes to whatever has the focus.
      this.#line.focus();
    });
  }

  /** @param {string} name */
  #join(name) {
    const world = this.#map.scene?.world.Name;
    const player = new Player({ servers: [location.origin], guest: guestOf(name), name, admin: adminToken(), world });
    const playing = new AbortController();
    this.#show(player);
    this.#map.canvas.focus();
    const welcomed = player.on("welcome", (welcome) => {
      welcomed();
      this.#begin(player, welcome, playing.signal);
    });
    player.on("state", () => this.#show(player));
    player.on("view", () => this.#show(player));
    player.on("said", (text) => print(text));
    player.on("chat", ({ from, text }) => print(from ? `${from}: ${text}` : text));
    player.on("end", ({ code, message }) => {
      const focused = find("play", HTMLElement).contains(document.activeElement);
      playing.abort();
      this.#show(undefined);
      print(code === 1000 ? "You have left." : message, code === 1000 ? "hint" : "bad");
      if (focused) find("name", HTMLElement).focus();
    });
  }

  /**
   * @param {Player} player
   * @param {import("./sdk.js").Welcome} welcome
   * @param {AbortSignal} signal
   */
  #begin(player, welcome, signal) {
    this.#follow(welcome.Id);
    if (!welcome.Inputs.includes("Walk")) return print("This game takes no Walk input. Press / for a command.", "hint");
    print("W A S D walks, and / starts a command.", "hint");
    steer(this.#map.canvas, signal, (direction) => {
      player.input("Walk", direction);
      if ((direction.X || direction.Z) && player.welcome) this.#follow(player.welcome.Id);
    });
  }

  #say() {
    const text = this.#line.value;
    const command = text.startsWith("/");
    this.#line.value = "";
    if (command) print(`› ${text}`, "typed");
    (command ? this.#player?.command(text) : this.#player?.chat(text))?.catch((error) => print(reason(error), "bad"));
  }

  /** @param {Player | undefined} player */
  #show(player) {
    this.#player = player;
    find("join", HTMLElement).hidden = player !== undefined;
    find("say", HTMLElement).hidden = find("leave", HTMLElement).hidden = player === undefined;
    setText("player-name", player?.welcome?.Name ?? "Play");
    const state = player?.state === "connected" ? `sees ${count(player.view.entities.size)}` : player?.state;
    setText("player-state", state ?? "");
  }
}

/**
 * Returns this tab's secret for a name, so that joining again finds the same player.
 * @param {string} name
 */
function guestOf(name) {
  const key = `${GUEST_KEY}.${name}`;
  const secret = sessionStorage.getItem(key) ?? randomSecret();
  sessionStorage.setItem(key, secret);
  return secret;
}

/**
 * @param {string} text
 * @param {"" | "hint" | "typed" | "bad"} className
 */
function print(text, className = "") {
  const log = find("log", HTMLElement);
  const last = log.lastElementChild;
  if (last instanceof HTMLElement && last.textContent === text && last.className === className) {
    last.dataset.times = String(Number(last.dataset.times ?? 1) + 1);
  } else {
    log.append(make("p", { className }, text));
  }
  if (log.childElementCount > MAX_LINES) log.firstElementChild?.remove();
  log.scrollTop = log.scrollHeight;
}
