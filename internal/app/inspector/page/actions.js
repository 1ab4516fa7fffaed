import { clearReplies, reply } from "./chat.js";
import { button, Choice, find, Rows, setText } from "./dom.js";
import { count, reason } from "./format.js";
import { CHUNK_WIDTH } from "./sdk.js";
import { bindKeys } from "./shortcuts.js";

/** @typedef {import("./sdk.js").Entity} Entity */
/** @typedef {{x: number, z: number}} Point */
/** @typedef {{Id: string, Quantity: number}} Stack */
/** @typedef {{Health?: {Value: number, Max: number}, Shop?: {Prices?: Record<string, number | bigint>}}} Visible */
/** @typedef {{Wallet?: {Coins: number | bigint}, "item.Inventory"?: {Slots?: Stack[]}}} Belongings */

/** How far the stock game lets a player build and buy, in blocks. */
const RANGE = 8;

const mode = new Choice("mode");

/** The stock game's interactions, and the controls over the map from which a player chooses one. */
export class Actions {
  #player;
  #map;
  #slots = new Rows(emptied("inventory"), (key) => ({ element: button("", "", () => this.#wield(Number(key))) }));
  #wares = new Rows(emptied("wares"), (key) => ({ element: button("", "", () => this.#buy(...JSON.parse(key))) }));
  #slot = 0;
  /** The network id of the last entity that was attacked. */
  #foe = 0;

  /**
   * @param {import("./sdk.js").Player} player
   * @param {import("./map.js").WorldMap} map
   * @param {AbortSignal} signal
   */
  constructor(player, map, signal) {
    this.#player = player;
    this.#map = map;
    mode.choose("look");
    map.takeTap = (point, reach) => this.#tap(point, reach);
    signal.addEventListener("abort", () => Object.assign(map, { takeTap: undefined }));
    player.on("view", () => this.#show());
    const modes = mode.values().map((value, i) => [String(i + 1), () => mode.choose(value)]);
    const attack = (/** @type {KeyboardEvent} */ { repeat }) =>
      repeat || (player.self && this.#attack(player.self.position, Infinity));
    bindKeys({ ...Object.fromEntries(modes), e: attack }, signal);
  }

  /**
   * @param {Point} point
   * @param {number} reach How near to the point an entity must be, in blocks.
   * @returns {boolean} Whether the tap was an action.
   */
  #tap(point, reach) {
    const self = this.#player.self;
    if (!self || this.#map.scene?.world.Name !== this.#player.view.world) return false;
    if (mode.value === "attack") this.#attack(point, reach);
    if (mode.value === "break") this.#break(point, self.position.y);
    if (mode.value === "place") this.#place(point, self.position.y);
    return mode.value !== "look";
  }

  /**
   * @param {Point} point
   * @param {number} reach
   */
  #attack(point, reach) {
    const foe = this.#near(point, reach).find((entity) => visible(entity).Health);
    if (!foe) return refuse("There is nothing to hit there.");
    this.#foe = foe.id;
    this.#interact("attack", { target_entity: foe.uuid, target_slot: this.#slot });
  }

  /**
   * Breaks the highest block of a column that is not out of range above the player.
   * @param {Point} point
   * @param {number} height The player's.
   */
  #break({ x, z }, height) {
    const from = { x, y: height + RANGE - 1, z };
    const hit = this.#player.view.blocks.cast(from, { x: 0, y: -1, z: 0 }, 4 * CHUNK_WIDTH);
    if (!hit) return refuse("There is no block there.");
    const { block, cell } = hit;
    if (height - block.y > RANGE) return refuse(`That ${cell.name} is ${count(height - block.y)} blocks below you.`);
    this.#interact("break", { target_block: { X: block.x, Y: block.y, Z: block.z }, hit_detail: cell.name });
  }

  /**
   * Places a block in the first free cell of a column, from the player's feet up.
   * @param {Point} point
   * @param {number} height
   */
  #place({ x, z }, height) {
    let y = Math.floor(height);
    while (y < height + RANGE && this.#player.view.blocks.at(x, y, z)?.name) y++;
    this.#interact("place", { target_block: { X: Math.floor(x), Y: y, Z: Math.floor(z) }, target_slot: this.#slot });
  }

  #buy(shop = "", item = "", price = "") {
    this.#interact("buy", { target_entity: shop, hit_detail: item, offer: Number(price) });
  }

  /** @param {number} slot */
  #wield(slot) {
    this.#slot = slot;
    this.#show();
  }

  /**
   * @param {string} name
   * @param {object} context
   */
  #interact(name, context) {
    clearReplies();
    this.#player.send("Interact", { Name: name, Meta: context }).catch((error) => reply(reason(error), "bad"));
  }

  /**
   * Returns the other entities within a radius of a point, the nearest first.
   * @param {Point} point
   * @param {number} radius
   */
  #near({ x, z }, radius) {
    const distance = (/** @type {Entity} */ { position }) => Math.hypot(position.x - x, position.z - z);
    const others = [...this.#player.view.entities.values()].filter((entity) => entity !== this.#player.self);
    return others.filter((entity) => distance(entity) <= radius).sort((a, b) => distance(a) - distance(b));
  }

  #show() {
    const { self, view } = this.#player;
    if (!self) return;
    const { Wallet, "item.Inventory": inventory } = /** @type {Belongings} */ (view.private);
    const [health, foe] = [self, view.entities.get(this.#foe)].map((entity) => entity && visible(entity).Health);
    const vitals = [
      health && `Health ${count(health.Value)}`,
      Wallet && `Coins ${count(Wallet.Coins)}`,
      foe && `Foe ${count(foe.Value)} of ${count(foe.Max)}`,
    ];
    setText("vitals", vitals.filter(Boolean).join(" · "));
    this.#showInventory(inventory?.Slots ?? []);
    this.#showWares(this.#near(self.position, RANGE).find((entity) => visible(entity).Shop));
  }

  /** @param {Stack[]} stacks */
  #showInventory(stacks) {
    this.#slot = Math.max(Math.min(this.#slot, stacks.length - 1), 0);
    for (const [i, { element }] of this.#slots.arrange(stacks.map((_, i) => String(i))).entries()) {
      setText(element, `${stacks[i].Id} ×${stacks[i].Quantity}`);
      element.ariaPressed = String(i === this.#slot);
    }
  }

  /** @param {Entity | undefined} shop */
  #showWares(shop) {
    const prices = Object.entries((shop && visible(shop).Shop?.Prices) ?? {});
    const keys = prices.map(([item, price]) => JSON.stringify([shop?.uuid, item, String(price)]));
    for (const [i, { element }] of this.#wares.arrange(keys).entries()) {
      setText(element, `Buy ${prices[i][0]} for ${count(prices[i][1])}`);
    }
  }
}

/** @param {Entity} entity */
function visible(entity) {
  return /** @type {Visible} */ (entity.components);
}

/** @param {string} why */
function refuse(why) {
  clearReplies();
  reply(why);
}

/**
 * Returns an element without what the last player left in it.
 * @param {string} id
 */
function emptied(id) {
  const element = find(id, HTMLElement);
  element.replaceChildren();
  return element;
}
