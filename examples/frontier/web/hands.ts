import { BoxGeometry, EdgesGeometry, LineBasicMaterial, LineSegments, Raycaster, Vector2, Vector3 } from "three";
import type { Entity, Hit, Player, Vector, Walker } from "worldmesh";
import type { Creatures } from "./creatures";
import type { Game } from "./game";
import { build } from "./models";
import type { Stage } from "./stage";

const REACH = 5;
/** The server refuses these more often than this many milliseconds, so a click that comes sooner is not sent. */
const COOLDOWNS: Record<string, number> = { attack: 550, shoot: 450 };

/** What the player holds, what they point at, and what they ask the server to do with the two. */
export class Hands {
  slot = 0;
  block?: Hit;
  entity?: Entity<Game>;
  #outline = new LineSegments(
    new EdgesGeometry(new BoxGeometry(1.01, 1.01, 1.01).translate(0.5, 0.5, 0.5)),
    new LineBasicMaterial({ color: "#111" }),
  );
  #held = build("");
  #ray = new Raycaster();
  #swungAt = 0;
  #readyAt: Record<string, number> = {};

  constructor(
    private stage: Stage,
    private player: Player<Game>,
    private walker: Walker,
    private creatures: Creatures,
  ) {
    stage.scene.add(this.#outline);
  }

  get slots() {
    return this.player.view.private["item.Inventory"]?.Slots ?? [];
  }

  /** The items and prices of the shop that is pointed at. */
  get wares() {
    return Object.entries(this.entity?.components.Shop?.Prices ?? {});
  }

  aim() {
    this.#ray.setFromCamera(new Vector2(), this.stage.camera);
    const { origin, direction } = this.#ray.ray;
    const block = this.player.view.blocks.cast(origin, direction, REACH, (cell) => this.walker.solid(cell));
    this.entity = this.creatures.first(this.#ray.ray, block?.distance ?? REACH);
    this.block = this.entity ? undefined : block;
    this.#outline.visible = !!this.block;
    if (this.block) this.#outline.position.copy(this.block.block);
    this.#showHeld();
  }

  choose(slot: number) {
    this.slot = Math.max(0, Math.min(slot, this.slots.length - 1));
  }

  /** A number buys from a shop, and otherwise chooses a slot. */
  press(number: number) {
    const [item, price] = this.wares[number] ?? [];
    if (item) this.#interact("buy", { target_entity: this.entity?.uuid, hit_detail: item, offer: price });
    else this.choose(number);
  }

  strike() {
    const { block, entity, slot } = this;
    this.#swungAt = performance.now();
    if (entity?.components.Health) this.#interact("attack", { target_entity: entity.uuid, target_slot: slot });
    if (block) this.#interact("break", { target_block: capitals(block.block), hit_detail: block.cell.name });
  }

  use() {
    const { block, slot } = this;
    const held = this.slots[slot]?.Id;
    if (held === "Bow") this.#interact("shoot");
    else if (held === "Apple") this.#interact("eat");
    else if (block) {
      const beside = new Vector3().copy(block.block).add(block.normal);
      this.#interact("place", { target_block: capitals(beside), target_slot: slot });
    }
  }

  enter() {
    if (this.entity?.components.Look === "Gate") this.#interact("enter", { target_entity: this.entity.uuid });
  }

  /** The server does each exactly once, even if a node dies meanwhile. If the game refuses, it says why. */
  #interact(name: string, meta: Game["Inputs"]["Interact"]["Meta"] = {}) {
    if (performance.now() < (this.#readyAt[name] ?? 0)) return;
    this.#swungAt = performance.now();
    this.#readyAt[name] = this.#swungAt + (COOLDOWNS[name] ?? 0);
    this.player.send("Interact", { Name: name, Meta: meta }).catch(reportError);
  }

  #showHeld() {
    const name = this.slots[this.slot]?.Id ?? "";
    if (name !== this.#held.name) {
      this.#held.removeFromParent();
      this.#held = build(name);
      this.#held.scale.setScalar(0.4);
      this.#held.traverse((part) => Object.assign(part, { castShadow: false }));
      this.stage.camera.add(this.#held);
    }
    const swing = Math.sin(Math.PI * Math.min((performance.now() - this.#swungAt) / 220, 1));
    this.#held.position.set(0.5 - 0.15 * swing, -0.4, -0.7);
    this.#held.rotation.set(-0.2 - swing, 0.5, 0);
  }
}

function capitals({ x, y, z }: Vector) {
  return { X: x, Y: y, Z: z };
}
