import type { Player } from "worldmesh";
import type { Game } from "./game";
import type { Hands } from "./hands";
import { materialOf } from "./palette";

const SLOTS_SHOWN = 9;
const LINES_SHOWN = 8;

export function element<T extends HTMLElement>(id: string) {
  return document.getElementById(id) as T;
}

/** Players choose names and words, so those are only ever text. */
function make(tag: string, className: string, ...children: (string | Node)[]) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function setText(id: string, text: string) {
  if (element(id).textContent !== text) element(id).textContent = text;
}

/** All that is written over the world. */
export class Hud {
  #slots = "";
  #health = 0;

  constructor(
    private player: Player<Game>,
    private hands: Hands,
  ) {
    player.on("said", (text) => this.#log(text, "told"));
    player.on("chat", ({ from, text }) => this.#log(from ? `${from}: ${text}` : text, ""));
    player.on("end", (error) => setText("place", `Disconnected: ${error.message}`));
    player.onOutput("GuildLine", ({ Guild, From, Text }) => this.#log(`[${Guild}] ${From}: ${Text}`, "guild"));
    player.onOutput("Leaderboard", (board) => {
      const rows = board.map(({ Name, Renown }) => make("li", "", make("span", "", Name), ` ${Renown}`));
      element("leaders").replaceChildren(...rows);
    });
    window.onerror = (message) => this.#log(String(message), "told");
    element("kill").onclick = () => this.#killNode().catch(reportError);
  }

  update() {
    const { view, self, welcome, state } = this.player;
    if (state === "reconnecting") setText("place", "Reconnecting…");
    if (state !== "connected" || !self) return;
    const { x, y, z } = self.position;
    const world = view.spec.Template || view.world;
    setText("place", `${world} · ${[x, y, z].map(Math.floor).join(", ")} · ${welcome?.Node}`);
    setText("coins", `${view.private.Wallet?.Coins ?? 0} coins`);
    setText("hint", this.#hint());
    const { Value = 0, Max = 1 } = self.components.Health ?? {};
    if (Value !== this.#health) Object.assign(element("health"), { max: Max, value: Value });
    if (Value < this.#health) element("world").animate({ filter: ["sepia(1) hue-rotate(-50deg)", "none"] }, 300);
    this.#health = Value;
    this.#showSlots();
  }

  #hint() {
    const { entity, wares } = this.hands;
    if (wares.length > 0) return wares.map(([item, price], i) => `Press ${i + 1}: ${item} for ${price}`).join("\n");
    if (entity?.components.Look === "Gate") return "Press E to pass the gate";
    const { Look, PlayerRef, Health } = entity?.components ?? {};
    return Health ? `${PlayerRef?.Username ?? Look} · ${Math.ceil(Health.Value)}` : "";
  }

  #showSlots() {
    const { slots, slot: held } = this.hands;
    const state = JSON.stringify([slots, held]);
    if (state === this.#slots) return;
    this.#slots = state;
    const first = Math.max(held + 1 - SLOTS_SHOWN, 0);
    const shown = Array.from({ length: SLOTS_SHOWN }, (_, i) => {
      const { Id = "", Quantity = 0 } = slots[first + i] ?? {};
      const slot = make("li", first + i === held ? "held" : "", Quantity > 1 ? `${Id} ${Quantity}` : Id);
      slot.dataset.item = Id;
      if (Id) slot.style.setProperty("--colour", materialOf(Id).colour.getStyle());
      return slot;
    });
    element("slots").replaceChildren(...shown);
  }

  #log(text: string, kind: string) {
    const log = element("log");
    log.append(make("p", kind, text));
    if (log.children.length > LINES_SHOWN) log.firstChild?.remove();
  }

  /** These are admin routes, which are open only on a server that listens on loopback with no token. */
  async #killNode() {
    const call = async (method: string, path: string) => {
      const reply = await fetch(path, { method });
      if (!reply.ok) throw new Error(`${method} ${path}: ${await reply.text()}`);
    };
    const node = this.player.welcome?.Node;
    await call("DELETE", `/v1/nodes/${node}`);
    this.#log(`${node} is dead. The others take its regions, and a new node starts.`, "told");
    await call("POST", "/v1/nodes");
  }
}
